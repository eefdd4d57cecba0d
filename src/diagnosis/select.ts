import { groupBy } from '../util/groups.ts';
import { isTroubled, type Observation } from '../model/observation.ts';
import type { Variant } from '../model/terms.ts';
import { isLossy, leastLossRate, lossRate, tally } from './statistics.ts';

// The vocabulary that rules are written in.

const among = (observation: Observation, ...reasons: string[]): boolean => reasons.includes(observation.reason ?? '');

export const isDown = ({ state }: Observation): boolean => state === 'down';
/** The packets did not get there, or back. */
export const wentUnanswered = (o: Observation): boolean => among(o, 'timeout', 'unreachable', 'blocked');
/** A kernel answered, and no program did. */
export const wasTurnedAway = (o: Observation): boolean => among(o, 'refused', 'reset', 'no_reply');
/** The failure is of a kind that a broken network can cause. */
export const wasLost = (o: Observation): boolean => wentUnanswered(o) || among(o, 'no_reply', 'reset', 'too_big');

export const isEcho = (o: Observation): boolean => (o.path === 'node_ip' || o.path === 'pod') && o.matters;
export const isMesh = (o: Observation): boolean => o.path === 'node_ip' || o.path === 'pod' || o.path === 'mtu';
export const isApiServer = (o: Observation): boolean => o.path === 'api_endpoint' && o.role !== 'redirect';
export const isClusterDns = (o: Pick<Observation, 'path' | 'role'>): boolean => o.path === 'dns' && o.role !== 'user';
export const isReplica = (o: Pick<Observation, 'path'>): boolean => o.path === 'dns_endpoint';
/** It goes straight to a server that the API's or DNS's VIP forwards to. */
export const isBackendOf = (vip: Observation, o: Pick<Observation, 'path' | 'role' | 'family'>): boolean =>
  o.family === vip.family &&
  ((vip.path === 'service_vip' && o.role === 'in_service') || (vip.path === 'dns' && isReplica(o)));
/** Its target is a pod's address. */
export const targetsPod = (o: Observation): boolean =>
  o.path === 'pod' || isReplica(o) || (o.path === 'mtu' && o.target.startsWith('pod/'));
/** It leaves from a pod, or ends in one. */
export const crossesPodNetwork = (o: Observation): boolean =>
  o.variant === 'pod' || targetsPod(o) || o.path === 'dns' || o.path === 'service';

export const from = (variant: Variant, observations: Observation[]): Observation[] =>
  observations.filter((o) => o.variant === variant);

/** The preferred variant's view; the other's only when that is all there is. */
export function viewFrom(preferred: Variant, all: Observation[], some: Observation[] = all): Observation[] {
  return all.some((o) => o.variant === preferred) ? from(preferred, some) : some;
}

/** Since the latest of these began to fail. */
export const onsetAge = (failing: Observation[]): number =>
  Math.min(...failing.filter(isTroubled).map(({ troubleAge }) => troubleAge));

/** A contrast needs a success from after the failure began: an older one proves nothing. */
export const workedSince = (observation: Observation, failing: Observation[]): boolean =>
  observation.state !== 'down' && observation.okAge < onsetAge(failing);

/** At least one has worked since, and none is failing or losing. */
export const areSound = (checks: Observation[], failing: Observation[]): boolean =>
  checks.some((o) => workedSince(o, failing)) &&
  checks.every((o) => !isDown(o) && o.streak < 2) &&
  leastLossRate(tally(checks)) < 0.02;

/**
 * Whether these checks fail for a reason of their own: outright, or in part and far more than this node's
 * packets are lost anyway.
 */
export function failOnTheirOwn(checks: Observation[], open: Observation[]): boolean {
  if (checks.some(isDown)) return true;
  const counts = tally(checks);
  if (!isLossy(counts)) return false;
  const peers = groupBy(open.filter(isEcho), (o) => `${o.node}|${o.family}`).map(tally);
  return leastLossRate(counts) > 2 * Math.max(0.02, ...peers.filter(({ lost }) => lost >= 2).map(lossRate));
}
