import type { Observation } from '../model/observation.ts';
import { byPeer } from './blame.ts';
import type { Evidence } from './evidence.ts';
import { isDown, onsetAge, wasTurnedAway, wentUnanswered, workedSince } from './select.ts';

export interface Split {
  bad: string[];
  good: string[];
  /** Some peer has neither failed for long enough nor worked since the others began to fail. */
  unsure: boolean;
  failing: Observation[];
}

/** Sorts peers into those with a check that `fails` and those that `pass`. */
export function splitPeers(
  evidence: Evidence,
  checks: Observation[],
  fails: (o: Observation) => boolean,
  passes: (o: Observation, failing: Observation[]) => boolean,
): Split {
  const peers = [...byPeer(evidence, checks)];
  const failing = peers.flatMap(([, own]) => own.filter(fails));
  const bad = peers.filter(([, own]) => own.some(fails)).map(([node]) => node);
  const good = peers
    .filter(([node, own]) => !bad.includes(node) && own.some((o) => passes(o, failing)))
    .map(([node]) => node);
  return { bad, good, failing, unsure: bad.length > 0 && bad.length + good.length < peers.length };
}

export const isSilent = (o: Observation): boolean => o.protocol === 'tcp' && isDown(o) && wentUnanswered(o);

/** Packets get there and back, whether or not a program answers. */
export const isReached = (o: Observation, failing: Observation[]): boolean =>
  workedSince(o, failing) || (!wentUnanswered(o) && o.reason !== undefined && o.failureAge < onsetAge(failing));

/** Anything else at the same address that shows a living kernel: ICMP, UDP, or another port. */
export function signsOfLife({ observations }: Evidence, silent: Observation): Observation[] {
  return observations.filter(
    (o) =>
      o.address === silent.address &&
      o.variant === silent.variant &&
      o !== silent &&
      (workedSince(o, [silent]) || (o.role === 'kubelet' && wasTurnedAway(o))),
  );
}

export const on = (nodes: string[], observations: Observation[]): Observation[] =>
  observations.filter(({ node }) => nodes.includes(node ?? ''));
