// A target whose own NetworkPolicy keeps the agent out is not broken, as long as that policy is enforced.
import type { ApiQuestions } from '../../model/inventory.ts';
import type { Check, Gate } from '../check.ts';
import { POLICY_LAG_MS } from '../thresholds.ts';
import type { Series } from './series.ts';
import { keyForAll, type Successes } from './successes.ts';

const passesKey = ({ target, from, lockout }: Gate): string =>
  keyForAll(`${from} passes the policy of ${target} of ${lockout?.since}`);

/** From a node, a Service's address may have led to one of that node's own pods, which proves nothing. */
const meetsThePolicy = ({ gate, node, definition }: Check): boolean =>
  gate?.from === 'pod' || (node !== undefined && !definition.secondary);

/** Takes a success that began `at` this monotonic time. */
export function notePass(check: Check, at: number, successes: Successes): void {
  if (!check.gate?.lockout || !meetsThePolicy(check)) return;
  const passedAt = Date.now() - (performance.now() - at);
  if (passedAt - check.gate.lockout.since > POLICY_LAG_MS) successes.add(passesKey(check.gate));
}

export const isLockedOut = ({ gate }: Check, successes: Successes): boolean =>
  gate?.lockout !== undefined && !successes.workedAnywhere(passesKey(gate));

/** Such a success does not end a lockout. */
export const passedByChance = ({ check, excluded }: Series, successes: Successes): boolean =>
  excluded?.reason === 'target_policy' && !meetsThePolicy(check) && isLockedOut(check, successes);

/** Its failures began after the policies were last read. */
export const awaitsPolicies = ({ check, failingSince }: Series): boolean =>
  check.gate !== undefined && check.gate.readAt < failingSince;

export function failingTargets(all: Iterable<Series>): ApiQuestions['failingTargets'] {
  const latest = new Map<string, number>();
  for (const series of all) {
    const { check, failing, excluded, failingSince } = series;
    if (check.gate && (failing || excluded?.reason === 'target_policy' || awaitsPolicies(series)))
      latest.set(check.gate.target, Math.max(failingSince, latest.get(check.gate.target) ?? 0));
  }
  return [...latest].map(([target, since]) => ({ target, since }));
}
