import type { Cause } from '../../../engine/explain/cause.ts';
import { applicationCause } from '../findings.ts';

/** An Ingress or a route fails for a reason of its application's own. */
export default {
  ...applicationCause('ingress_failing'),
  // The controller's own lost connections show the same policy.
  includes: ({ owner }, { cause, subject }) =>
    cause === 'policy_blocks_traffic' && owner?.policies?.includes(subject) === true,
} satisfies Cause;
