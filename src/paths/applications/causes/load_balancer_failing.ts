import type { Cause } from '../../../engine/explain/cause.ts';
import { applicationCause } from '../findings.ts';

/** The balancer, a NodePort or a health port fails, while the controller's pods answer. */
export default applicationCause('load_balancer_failing') satisfies Cause;
