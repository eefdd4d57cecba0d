import type { Cause } from '../../../engine/explain/cause.ts';
import { applicationCause } from '../findings.ts';

/** An Ingress or a route fails for a reason of its application's own. */
export default applicationCause('ingress_failing') satisfies Cause;
