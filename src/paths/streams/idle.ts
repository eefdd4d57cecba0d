import type { Socket } from 'node:net';
import type { Endpoint } from '../../model/address.ts';
import type { Failure, Identity, Outcome } from '../../model/check.ts';
import { attempt } from '../../net/attempt.ts';
import type { ProbeContext } from '../../net/context.ts';
import { failure, inconclusive } from '../../net/failure.ts';
import { abort } from '../../net/tcp.ts';
import { openStream, unlessPeerFailed } from './stream.ts';

export interface IdleProbe {
  kind: 'idle';
  expect: Identity;
  seconds: number;
}

/** In multiples of `replyTimeout`. TCP repeats the byte several times within it, so loss does not fail the probe. */
const REPLY_TIMEOUTS = 5;
/** A connection outlives its check when the peers change, so their number needs a limit of its own. */
const MOST_HELD = 32;
/** The responder waits only a little longer than it was asked to. */
const MOST_OVERSLEEP_MS = 5000;
let held = 0;

/** Gives a failure if the connection ends meanwhile. */
function stayIdle(socket: Socket, seconds: number): Promise<Failure | undefined> {
  const startedAt = performance.now();
  const elapsedMs = (): number => performance.now() - startedAt;
  return new Promise((resolve) => {
    const end = (outcome?: Failure): void => {
      clearTimeout(timer);
      resolve(outcome);
    };
    const timer = setTimeout(() => {
      const overslept = elapsedMs() > seconds * 1000 + MOST_OVERSLEEP_MS;
      end(overslept ? { ...failure('other', 'this agent was paused'), discard: 'stall' } : undefined);
    }, seconds * 1000);
    timer.unref();
    socket.unref();
    socket.on('error', () => end(failure('reset', `reset after ${Math.round(elapsedMs() / 1000)} s of silence`)));
    // A firewall drops or resets. An orderly close is the peer's own.
    socket.on('end', () => end(inconclusive(failure('reset', 'the peer closed the connection'))));
  });
}

function useAgain(socket: Socket, seconds: number, { replyTimeout }: ProbeContext): Promise<Outcome> {
  return attempt((current) => {
    const when = `on its first use after ${seconds} s of silence`;
    current.after(REPLY_TIMEOUTS * replyTimeout, () => current.fail(failure('no_reply', `no answer ${when}`)));
    socket.on('data', () => current.succeed());
    socket.on('error', () => current.fail(failure('reset', `reset ${when}`)));
    socket.write(Buffer.alloc(1));
  });
}

/** Opens a connection with no keep-alive, leaves it idle, and uses it again. */
export async function probeIdle(
  peer: Endpoint,
  { expect, seconds }: IdleProbe,
  context: ProbeContext,
): Promise<Outcome> {
  if (held >= MOST_HELD) return inconclusive(failure('other', 'too many connections are held already'));
  held++;
  try {
    const stream = await openStream(peer, expect, { kind: 'idle', seconds }, context);
    if (!stream.ok) return stream;
    const outcome = (await stayIdle(stream.socket, seconds)) ?? (await useAgain(stream.socket, seconds, context));
    abort(stream.socket);
    if (outcome.ok) return { ...outcome, untimed: true };
    return outcome.discard ? outcome : await unlessPeerFailed(outcome, stream, peer, expect, context);
  } finally {
    held--;
  }
}
