import { roundTrip, transferMs } from './network.ts';
import { troubleAt } from './programs.ts';

// The exchanges that probes are made of. Each gives `{ outcome, ms }`, with the reason and the duration that the real
// one would. A failure has `late` too: the same for a probe that goes on listening after its deadline.

const PATIENCE_MS = 5000;
const SYN_RETRIES_MS = [1020, 3050];
const MESSAGES = {
  refused: 'connection refused',
  reset: 'connection reset',
  unreachable: 'no route to host',
  blocked: 'blocked by the local kernel (a firewall rule, or a full conntrack table)',
};

export const passed = (ms, connectMs) => ({ ms, outcome: { ok: true, durationMs: ms, connectMs } });
export const failed = (ms, reason, message = MESSAGES[reason], details) => ({
  ms,
  outcome: details ? { ok: false, reason, message, details } : { ok: false, reason, message },
});
export const inconclusive = ({ ms, outcome }) => ({ ms, outcome: { ...outcome, discard: 'inconclusive' } });

const NEVER = failed(PATIENCE_MS, 'timeout', 'no answer');
const overdue = (failure, late) => ({ ...failure, late: late && late.ms < 2 * PATIENCE_MS ? late : NEVER });

export function latencyOf(world, flow) {
  const { client, server, crosses } = flow;
  let ms = 0.2 * world.random.next();
  for (const fault of world.faults) ms += fault.delays?.(flow) || 0;
  if (!crosses) return 0.1 + ms;
  return (client.node.zone === server?.node?.zone ? 0.4 : 1.2) + ms;
}

/** The time that the program at the far end takes. */
export function lagOf(world, flow) {
  let ms = 0;
  for (const fault of world.faults) ms += fault.lags?.(flow) || 0;
  return ms;
}

function answer(trouble, ms, connectMs) {
  return trouble
    ? failed(trouble.afterMs ?? ms, trouble.reason, trouble.message, trouble.details)
    : passed(ms, connectMs);
}

/** `rest(connectMs, trouble)` gives the result of all that follows the handshake. */
function afterHandshake(world, flow, { connectTimeout }, rest) {
  const trouble = troubleAt(world, flow);
  const lost = roundTrip(world, flow);
  if (lost !== 'timeout' && (lost || trouble === 'closed')) return failed(latencyOf(world, flow), lost ?? 'refused');
  const roundTripMs = latencyOf(world, flow);
  if (!lost && roundTripMs <= connectTimeout) return rest(roundTripMs, trouble);
  const sentAt = lost ? SYN_RETRIES_MS.find(() => !roundTrip(world, flow)) : 0;
  const late = sentAt === undefined || trouble === 'closed' ? undefined : rest(sentAt + roundTripMs, trouble);
  const timeout = failed(connectTimeout, 'timeout', `no answer to the connect within ${connectTimeout} ms`);
  return overdue(timeout, late?.late ?? late);
}

export const connect = (world, flow, settings) => afterHandshake(world, flow, settings, (ms) => passed(ms));

export function overTcp(world, flow, settings, { requestSize, replySize = requestSize, deadline, roundTrips = 1 }) {
  return afterHandshake(world, flow, settings, (connectMs, trouble) => {
    const ms =
      transferMs(world, flow, requestSize, replySize) + roundTrips * latencyOf(world, flow) + lagOf(world, flow);
    const result = trouble === 'silent' ? undefined : answer(trouble, connectMs + ms, connectMs);
    if (result && ms <= deadline) return result;
    return overdue(failed(connectMs + deadline, 'no_reply', `connected, but no reply within ${deadline} ms`), result);
  });
}

/** Only a connected socket hears of ICMP errors, and the DNS probe's is not connected. */
export function overUdp(world, flow, { replyTimeout }, size, connected) {
  const trouble = troubleAt(world, flow);
  const lost = roundTrip(world, flow, size) ?? (trouble === 'closed' ? 'refused' : undefined);
  const ms = latencyOf(world, flow) + lagOf(world, flow);
  const result = !lost && trouble !== 'silent' ? answer(trouble, ms) : undefined;
  if (result && ms <= replyTimeout) return result;
  if (lost === 'blocked' || (connected && lost && lost !== 'timeout')) return failed(latencyOf(world, flow), lost);
  const details = connected ? { sourcePort: flow.sourcePort } : undefined;
  return overdue(failed(replyTimeout, 'timeout', `no reply within ${replyTimeout} ms`, details), result);
}

export function ping(world, flow, { replyTimeout }) {
  const lost = roundTrip(world, flow);
  const ms = latencyOf(world, flow);
  if (lost && lost !== 'timeout') return failed(ms, lost);
  if (!lost && ms <= replyTimeout) return passed(ms);
  return overdue(failed(replyTimeout, 'timeout', `no reply within ${replyTimeout} ms`), lost ? undefined : passed(ms));
}
