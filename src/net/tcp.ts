import { connect, type Socket } from 'node:net';
import type { Endpoint } from '../model/address.ts';
import type { Outcome } from '../model/check.ts';
import { attempt, type RunningProbe } from './attempt.ts';
import type { ProbeContext } from './context.ts';
import { failure } from './failure.ts';

export type TcpDeadlines = Pick<ProbeContext, 'connectTimeout' | 'replyTimeout' | 'patienceMs'>;

/** Shared by all sockets: reading into it skips Node's streams and their allocations. */
const inbox = Buffer.allocUnsafeSlow(16_384);

/** A reset leaves no TIME_WAIT socket, and its conntrack entry goes in 10 s instead of 120. */
export function abort(socket: Socket): void {
  if (socket.connecting || socket.destroyed) socket.destroy();
  else socket.resetAndDestroy();
}

export function awaitConnect(current: RunningProbe, { connectTimeout, patienceMs }: TcpDeadlines): void {
  current.failAfter(connectTimeout, patienceMs, () =>
    failure('timeout', `no answer to the connect within ${connectTimeout} ms`),
  );
}

export function probeConnect({ address, port }: Endpoint, context: TcpDeadlines): Promise<Outcome> {
  return attempt((current) => {
    awaitConnect(current, context);
    const socket = connect({ host: address, port }, () => current.succeed());
    current.holds(() => abort(socket));
    socket.on('error', current.error);
  });
}

/**
 * Connects and sends `request`. `read` gets all the bytes that it has not yet consumed, valid only during the call,
 * and returns how many it has now. It must end the attempt before they grow without bound.
 */
export function exchangeTcp(
  current: RunningProbe,
  { address, port }: Endpoint,
  context: TcpDeadlines,
  request: Buffer,
  read: (bytes: Buffer) => number,
): void {
  let unread: Buffer | undefined;
  const callback = (size: number): boolean => {
    const bytes = unread ? Buffer.concat([unread, inbox.subarray(0, size)]) : inbox.subarray(0, size);
    current.guard(() => {
      const consumed = read(bytes);
      unread = current.ended || consumed === bytes.length ? undefined : Buffer.from(bytes.subarray(consumed));
    });
    return true;
  };
  awaitConnect(current, context);
  // Half open, since libuv cannot reset a socket that Node has begun to shut down.
  const socket = connect({ host: address, port, allowHalfOpen: true, onread: { buffer: inbox, callback } }, () => {
    current.connected();
    current.failAfter(context.replyTimeout, context.patienceMs, () =>
      failure('no_reply', `connected, but no ${unread ? 'whole ' : ''}reply within ${context.replyTimeout} ms`),
    );
    socket.write(request);
  });
  current.holds(() => abort(socket));
  socket.on('error', current.error);
  socket.on('end', () =>
    current.fail(failure('reset', `connected, but closed ${unread ? 'in mid-reply' : 'with no reply'}`)),
  );
}
