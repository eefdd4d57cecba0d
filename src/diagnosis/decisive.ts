import type { Check } from '../model/check.ts';
import type { Observation } from '../model/observation.ts';
import type { Protocol, Variant } from '../model/terms.ts';
import { from, isBackendOf, isClusterDns, isDown, onsetAge, workedSince } from './select.ts';

type Kind = (o: Pick<Observation, 'path' | 'role'>) => boolean;
type IsDecisive = (check: Check, own: Observation | undefined) => boolean;

const SHARED: { isVip: Kind; cheapest: Protocol }[] = [
  { isVip: ({ path }) => path === 'service_vip', cheapest: 'tcp' },
  { isVip: isClusterDns, cheapest: 'udp' },
];

/**
 * At thousands of nodes an agent has about four extra probes for a failing VIP, so their order matters: the VIP from
 * its own side, two more to confirm a failure, and then a backend. This picks the first and the last.
 */
export function decisiveProbes(variant: Variant, observations: Observation[], troubled: Observation[]): IsDecisive {
  const steps = SHARED.flatMap(({ isVip, cheapest }): IsDecisive[] => {
    const failing = troubled.filter(isVip);
    if (failing.length === 0) return [];
    const down = from(variant, failing).filter(isDown);
    if (down.length === 0)
      return [(check, own) => isVip(check) && check.protocol === cheapest && !(own && workedSince(own, failing))];

    const standsBehind = (o: Check | Observation): boolean => down.some((vip) => isBackendOf(vip, o));
    const isTried = from(variant, observations).some(
      (o) => standsBehind(o) && Math.min(o.okAge, o.failureAge) < onsetAge(down),
    );
    return isTried ? [] : [(check) => standsBehind(check) && check.protocol === cheapest];
  });
  return (check, own) => steps.some((step) => step(check, own));
}
