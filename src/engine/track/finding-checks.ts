// The checks that a finding rests on, and what they show while diagnosis does not have it.
import type { Observation } from '../../model/observation.ts';
import type { Observed } from '../evidence.ts';
import type { Registry } from '../path-registry.ts';

type Keyed = Pick<Observation, 'path' | 'target' | 'node' | 'protocol' | 'family' | 'address' | 'toPod' | 'role'>;

/** Unlike an observation's `key`, it stays the same when the agent at either end is replaced. */
export const lastingKey = (
  variant: string,
  { path, target, node, protocol, family, address, toPod, role }: Keyed,
): string => [variant, path, node, protocol, family, toPod ? '' : address, role, target].join('|');

export function partsOfKey(key: string): { variant: string; path: string; node: string; target: string } {
  const [variant = '', path = '', node = '', ...rest] = key.split('|');
  return { variant, path, node, target: rest.at(-1) ?? '' };
}

export interface CheckState {
  /** Each agent that had such checks has results of them again, or the user has removed them. */
  isInSight: boolean;
  /** One of them is planned, and has no result yet. */
  isAwaited: boolean;
  failsNow: boolean;
  lastFailureAt: number;
}

/** `all` holds this node's checks by lasting key. With `slowCounts`, a slow probe is as bad as a failed one. */
export function stateOf(
  keys: string[],
  all: Map<string, Observed>,
  slowCounts: boolean,
  registry: Registry,
): CheckState {
  const checks = keys.flatMap((key) => all.get(key) ?? []);
  const tried = checks.filter(({ attempts }) => attempts.length > 0);
  const lastFailureOf = ({ attempts }: Observed): number =>
    attempts.findLast(({ reason, slow }) => reason ?? (slowCounts && slow))?.at ?? -Infinity;
  const isSeen = ({ variant, path }: { variant: string; path: string }): boolean =>
    checks.some((check) => check.variant === variant) ||
    (registry.path(path)?.userDefined === true && [...all.values()].some((check) => check.variant === variant));
  const isAwaited = tried.length < checks.length;
  return {
    isInSight: keys.length > 0 && !isAwaited && keys.map(partsOfKey).every(isSeen),
    isAwaited,
    failsNow: tried.some((check) => lastFailureOf(check) === check.attempts.at(-1)?.at),
    lastFailureAt: Math.max(...tried.map(lastFailureOf)),
  };
}
