import type { Cause } from '../../../engine/explain/cause.ts';
import { applicationCause } from '../findings.ts';

/** An Ingress or a route fails for a reason of its application's own. */
export default {
  ...applicationCause('ingress_failing'),
  // The controller's own lost connections show the same policy.
  includes: (summary, { cause, subject }) =>
    cause === 'policy_blocks_traffic' &&
    (/NetworkPolicy (.+) keeps the controller/.exec(summary)?.[1]?.split(/,? /).includes(subject) ?? false),
} satisfies Cause;
