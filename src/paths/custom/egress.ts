import type { Evidence } from '../../engine/evidence.ts';
import { isAt, type Fault } from '../../engine/fault.ts';
import { BLOCKED, FAILURE, failureKind } from '../../engine/localise/failure-kinds.ts';
import type { CheckElsewhere } from '../../model/readings.ts';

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
