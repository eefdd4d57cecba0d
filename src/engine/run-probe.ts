import { isIP } from 'node:net';
import type { Outcome } from '../model/check.ts';
import type { Reason } from '../model/terms.ts';
import type { ProbeContext } from '../net/context.ts';
import { failure, failureOf } from '../net/failure.ts';
import { resolveName } from '../net/resolve.ts';
import { listOf } from '../util/text.ts';
import type { Check } from './check.ts';

/** The network kept the probe out. Every other reason but `other` takes a connection or an answer. */
const KEPT_OUT = new Set<Reason>(['timeout', 'refused', 'unreachable', 'blocked']);
/** Each may take a whole connect timeout. */
const MOST_ADDRESSES_IN_TURN = 8;
const REACHED = 'the target was reached, and must not be';

/** All that a probe needs to know. */
export type ProbeTarget = Pick<
  Check,
  'definition' | 'probe' | 'address' | 'port' | 'protocol' | 'family' | 'mustFail' | 'timeoutMs'
>;

const send = (
  { definition, probe, port, protocol }: ProbeTarget,
  address: string,
  context: ProbeContext,
): Promise<Outcome> | Outcome => definition.probe({ address, port, protocol }, probe, context);

function inverted(outcome: Outcome): Outcome {
  if (outcome.ok) return failure('unexpected_success', REACHED);
  if (outcome.discard || outcome.reason === 'other') return outcome;
  if (KEPT_OUT.has(outcome.reason))
    return { ok: true, durationMs: 0, untimed: true, ...(outcome.reason === 'refused' && { refused: true }) };
  return failure('unexpected_success', `${REACHED} (${outcome.message})`);
}

function withOwnDeadline({ timeoutMs }: ProbeTarget, context: ProbeContext): ProbeContext {
  if (timeoutMs === undefined) return context;
  return { ...context, connectTimeout: timeoutMs, replyTimeout: timeoutMs, httpTimeout: timeoutMs };
}

const wasKeptOut = (outcome: Outcome): boolean => !outcome.ok && !outcome.discard && KEPT_OUT.has(outcome.reason);

const naming = (address: string, outcome: Outcome): Outcome =>
  outcome.ok ? outcome : { ...outcome, message: `${outcome.message}, at ${address}` };

/** As a client does: the first address that lets it in gives the result. */
async function sendInTurn(target: ProbeTarget, addresses: string[], context: ProbeContext): Promise<Outcome> {
  const failures: Outcome[] = [];
  for (const address of addresses.slice(0, MOST_ADDRESSES_IN_TURN)) {
    const outcome = await send(target, address, context);
    if (!wasKeptOut(outcome)) return naming(address, outcome);
    failures.push(outcome);
  }
  return naming(listOf(addresses.slice(0, failures.length)), failures[0]!);
}

/** A target is out of reach only if each of its addresses is. */
async function forbidAll(target: ProbeTarget, addresses: string[], context: ProbeContext): Promise<Outcome> {
  const outcomes = await Promise.all(
    addresses.map(async (address) => naming(address, inverted(await send(target, address, context)))),
  );
  const failures = outcomes.filter((outcome) => !outcome.ok);
  // One refusal leaves the block unproven, wherever DNS puts that address.
  const refused = outcomes.find((outcome) => outcome.ok && outcome.refused);
  return failures.find(({ reason }) => reason === 'unexpected_success') ?? failures[0] ?? refused ?? outcomes[0]!;
}

/** Never rejects, ends within its deadlines, and leaves no socket or timer behind once a failure's `late` has ended too. */
export async function runProbe(target: ProbeTarget, shared: ProbeContext): Promise<Outcome> {
  const context = withOwnDeadline(target, shared);
  try {
    let { address } = target;
    if (!isIP(address)) {
      const addresses = await resolveName(address, target.family, context.nameSettings(), context.httpTimeout);
      // Not inverted: a name that does not resolve says nothing of whether its host can be reached.
      if (!Array.isArray(addresses)) return addresses;
      // Otherwise only the first is tried, so that a failure there is not made good by another.
      if (addresses.length > 1 && target.definition.userDefined)
        return await (target.mustFail ? forbidAll : sendInTurn)(target, addresses, context);
      address = addresses[0]!;
    }
    const outcome = await send(target, address, context);
    return target.mustFail ? inverted(outcome) : outcome;
  } catch (error) {
    return failureOf(error);
  }
}
