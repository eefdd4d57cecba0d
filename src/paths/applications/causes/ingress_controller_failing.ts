import type { Cause } from '../../../engine/explain/cause.ts';
import { applicationCause } from '../findings.ts';

/** Some or all of the controller's pods fail, while the backends answer. */
export default applicationCause('ingress_controller_failing') satisfies Cause;
