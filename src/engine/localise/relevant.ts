// Peers report ten times as many checks as a diagnosis needs. This keeps those that bear on this node's own failures.
import type { Observation } from '../../model/observation.ts';
import { isSecondary } from '../../model/terms.ts';
import type { Evidence } from '../evidence.ts';
import { isEcho } from '../observations.ts';
import { EVIDENCE } from '../thresholds.ts';

/** The kind of target, and then the ways to probe it, from the one that says most. */
function kindOf(check: Observation): { target: string; rank: number } {
  const { path, protocol, family } = check;
  if (path === 'mtu') return { target: `mtu ${family}`, rank: 0 };
  if (isEcho(check)) return { target: `echo ${family}`, rank: protocol === 'tcp' ? 0 : 1 };
  if (path === 'dns' || path === 'dns_endpoint') return { target: 'dns', rank: protocol === 'udp' ? 0 : 1 };
  if (path === 'custom') return { target: `custom ${check.target}`, rank: 0 };
  if (isSecondary(path)) return { target: path, rank: 0 };
  return { target: 'api', rank: protocol === 'tcp' ? 0 : 1 };
}

/** Many networks pass no pings at all. */
const isBlockedPing = ({ protocol, canRaiseFinding, neverPassed, attempts }: Observation): boolean =>
  protocol === 'icmp' && !canRaiseFinding && neverPassed === true && attempts.length > 0;

export function relevantChecks({ observations, inventory }: Evidence, now: number): Observation[] {
  const deleted = new Set(
    inventory.nodes.filter(({ name, deleted }) => deleted && name !== inventory.node).map(({ name }) => name),
  );
  // Probes from a fixed source port are no fresh flows, so their failures are not independent.
  const usable = observations.filter(
    (check) => check.role !== 'flow' && !isBlockedPing(check) && !deleted.has(check.node ?? ''),
  );
  const own = usable.filter(({ source }) => source === inventory.node);

  const failures = new Map<string, [number, number]>();
  for (const check of own) {
    if (!check.canRaiseFinding || (check.path === 'mtu' && check.failure?.reason !== 'too_big')) continue;
    const { target, rank } = kindOf(check);
    const counts = failures.get(target) ?? [0, 0];
    counts[rank === 0 ? 0 : 1] += check.attempts.filter(
      ({ at, reason }) => reason && now - at <= EVIDENCE.windowMs,
    ).length;
    failures.set(target, counts);
  }
  const isWanted = (check: Observation): boolean => {
    const { target, rank } = kindOf(check);
    const [first, second] = failures.get(target) ?? [0, 0];
    // The second way is needed only where it fails by itself, as UDP behind a firewall does.
    return rank === 0 ? first + second > 0 : second > EVIDENCE.ownFaultFactor * first;
  };
  return [...own, ...usable.filter((check) => check.source !== inventory.node && isWanted(check))];
}
