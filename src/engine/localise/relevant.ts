// Peers report ten times as many checks as a diagnosis needs. This keeps those that bear on this node's own failures.
import type { Evidence, Observed, PathModel } from '../evidence.ts';
import { EVIDENCE } from '../thresholds.ts';

const kindOf = (check: Observed): ReturnType<Required<PathModel>['comparedWith']> =>
  check.definition.comparedWith ? check.definition.comparedWith(check) : { kind: check.path };

/** Many networks pass no pings at all. */
const isBlockedPing = ({ protocol, canRaiseFinding, neverPassed, attempts }: Observed): boolean =>
  protocol === 'icmp' && !canRaiseFinding && neverPassed === true && attempts.length > 0;

export function relevantChecks({ observations, inventory }: Evidence, now: number): Observed[] {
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
    const compared = check.canRaiseFinding && kindOf(check);
    if (!compared) continue;
    const counts = failures.get(compared.kind) ?? [0, 0];
    counts[compared.secondChoice ? 1 : 0] += check.attempts.filter(
      ({ at, reason }) => reason && now - at <= EVIDENCE.windowMs,
    ).length;
    failures.set(compared.kind, counts);
  }
  const isWanted = (check: Observed): boolean => {
    const compared = kindOf(check);
    const [first, second] = (compared && failures.get(compared.kind)) ?? [0, 0];
    return compared?.secondChoice ? second > EVIDENCE.ownFaultFactor * first : first + second > 0;
  };
  return [...own, ...usable.filter((check) => check.source !== inventory.node && isWanted(check))];
}
