import type { Endpoint } from '../../model/address.ts';
import { BULK_BYTES, type Identity, type Outcome } from '../../model/check.ts';
import { attempt } from '../../net/attempt.ts';
import type { ProbeContext } from '../../net/context.ts';
import { MAX_MESSAGE_BYTES } from '../../net/echo-message.ts';
import { probeEchoTcp } from '../../net/echo.ts';
import { failure } from '../../net/failure.ts';
import { openStream, unlessPeerFailed } from './stream.ts';
import { abort } from '../../net/tcp.ts';

/** For each way. Slow start takes four round trips, and the rest allows for a few lost packets. */
const DEADLINE = { reply: 1.5, roundTrips: 10 };
const KIB = 1024;
/** The kernel hands so many segments to the card as one packet. Repeating a lost one takes it longer than `promptMs`. */
const BURST = { segments: 3, promptMs: 100, usualMtu: 1500 };

/** Broken offload, the usual cause, already delays a burst, which costs a thirtieth. After a late one the transfer decides. */
export async function probeBurstFirst(peer: Endpoint, expect: Identity, context: ProbeContext): Promise<Outcome> {
  const size = Math.min(BURST.segments * (context.mtuFor(peer) ?? BURST.usualMtu), MAX_MESSAGE_BYTES);
  const burst = await probeEchoTcp(peer, { expect }, context, size);
  const isPrompt = burst.ok && burst.durationMs < 2 * (burst.connectMs ?? 0) + BURST.promptMs;
  return isPrompt ? { ...burst, untimed: true } : probeBulk(peer, expect, context);
}

/** Sends `BULK_BYTES` to a peer, and gets as many back. */
export async function probeBulk(peer: Endpoint, expect: Identity, context: ProbeContext): Promise<Outcome> {
  const stream = await openStream(peer, expect, { kind: 'bulk' }, context);
  if (!stream.ok) return stream;
  const { socket, roundTripMs } = stream;
  const deadlineMs = Math.round(DEADLINE.reply * context.replyTimeout + DEADLINE.roundTrips * roundTripMs);
  const outcome = await attempt((current) => {
    let received = 0;
    const progress = (): string =>
      received === 0
        ? `sending ${BULK_BYTES / KIB} KiB`
        : `receiving ${BULK_BYTES / KIB} KiB, after ${Math.floor(received / KIB)} KiB`;
    const stalled = (): void =>
      current.fail(failure('no_reply', `a small echo passed, but time ran out (${deadlineMs} ms) in ${progress()}`));
    const broken = (): void => current.fail(failure('reset', `the connection was reset in ${progress()}`));
    current.holds(() => abort(socket));
    current.after(deadlineMs, stalled);
    socket.on('error', broken).on('end', broken);
    socket.on('data', ({ length }: Buffer) => {
      if (received === 0) current.after(deadlineMs, stalled);
      received += length;
      if (received >= BULK_BYTES) current.succeed();
    });
    socket.write(Buffer.alloc(BULK_BYTES));
  });
  return outcome.ok ? { ...outcome, untimed: true } : unlessPeerFailed(outcome, stream, peer, expect, context);
}
