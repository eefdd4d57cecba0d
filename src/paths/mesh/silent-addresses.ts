import { ownObservations, type Evidence, type Observed } from '../../engine/evidence.ts';
import type { Fault } from '../../engine/fault.ts';
import { isSilence, isTcpEcho, worksSince } from '../../engine/observations.ts';
import { FURTHER } from '../../engine/thresholds.ts';
import { groupBy } from '../../util/groups.ts';

export interface SilentAddress {
  node: string;
  address: string;
}

/** Where a node address is silent even to pings, one connect to the kubelet tells a firewall from a dead node. */
export function silentAddresses(faults: Fault[], evidence: Evidence): SilentAddress[] | undefined {
  const own = ownObservations(evidence);
  if (evidence.variant === 'pod' && own.some(({ variant }) => variant === 'host')) return undefined;
  const answersPings = ({ address }: Observed, since: number): boolean =>
    own.some((ping) => ping.protocol === 'icmp' && ping.address === address && worksSince(ping, since));
  const silent = faults
    .filter(({ partial }) => !partial)
    .flatMap(({ failing, since }) => failing.filter((check) => !answersPings(check, since)))
    .filter(
      (check) =>
        check.variant === evidence.variant && isTcpEcho(check) && !check.toPod && isSilence(check.failure?.reason),
    );
  if (silent.length === 0) return undefined;
  return groupBy(silent, ({ address }) => address)
    .map(([{ node = '', address }]) => ({ node, address }))
    .sort((a, b) => (a.address < b.address ? -1 : 1))
    .slice(0, FURTHER.mostNodes);
}
