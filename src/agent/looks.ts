// When each of this node's agents last looked. Peers that suspect the node wait for that, since it may know a better cause.
import type { Observed } from '../engine/evidence.ts';
import { isFailing, isTcpEcho } from '../engine/observations.ts';
import { groupBy } from '../util/groups.ts';

/** Whether a check fails that diagnosis has not yet seen, or not yet placed. */
export const hasOpenFailure = (checks: Observed[], understood: Set<string>): boolean =>
  checks.some(
    (check) => check.canRaiseFinding && !check.definition.secondary && isFailing(check) && !understood.has(check.key),
  );

/** The time since which one agent has tried other nodes and their pods, in each family. Undefined without any probe. */
export function lastLook(checks: Observed[]): number | undefined {
  const tried = checks.filter(({ attempts }) => attempts.length > 0);
  if (tried.length === 0) return undefined;
  const echoes = tried.filter((check) => isTcpEcho(check) && check.node !== check.source);
  const ways = groupBy(echoes, ({ path, family }) => `${path} ${family}`);
  const latest = (way: Observed[]): number => Math.max(...way.map(({ attempts }) => attempts.at(-1)?.at ?? 0));
  return Math.min(latest(tried), ...ways.map(latest));
}
