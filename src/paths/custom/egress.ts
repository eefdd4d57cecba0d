import type { Evidence } from '../../engine/evidence.ts';
import { isAt, type Fault } from '../../engine/fault.ts';
import { BLOCKED, FAILURE, failureKind } from '../../engine/localise/failure-kinds.ts';
import type { CheckElsewhere } from '../../model/readings.ts';

/** By then a prober has tried again, and has been asked. */
const PROBERS_ANSWER_MS = 30_000;
/** Any node's next probe has come by then, even on a tight budget. */
export const RAREST_PROBE_MS = 600_000;

/** How a check fails whose pods cannot get out. */
export const EGRESS_FAILURES = BLOCKED | FAILURE.noReply;

/** In a large cluster the localiser has no other node's results, and cannot tell this node's pods from all pods. */
export const mayBeOwnEgress = (fault: Fault, { inventory }: Evidence): boolean =>
  inventory.groups !== undefined &&
  isAt(fault, 'egress', 'user_target') &&
  !fault.partial &&
  fault.failing.every(
    (check) =>
      check.path === 'custom' &&
      check.variant === 'pod' &&
      check.source === inventory.node &&
      failureKind(check.failure?.reason ?? 'other', check) & EGRESS_FAILURES,
  );

/** What the check's probers have said. Undefined until they have. */
export const wordOfProbers = ({ failing: [{ target }] }: Fault, { readings }: Evidence): CheckElsewhere | undefined =>
  readings?.checksElsewhere?.find(({ check }) => check === target);

/** Until their word comes, the check's own name would be a guess. */
export function holdForProbers(fault: Fault, evidence: Evidence): number | undefined {
  if (!mayBeOwnEgress(fault, evidence)) return undefined;
  const word = wordOfProbers(fault, evidence);
  if (!word) return PROBERS_ANSWER_MS;
  return word.isAwaited ? RAREST_PROBE_MS : undefined;
}
