import type { Cause } from '../../../engine/explain/cause.ts';
import { applicationCause } from '../findings.ts';

/** An annotated Service fails. */
export default applicationCause('service_failing') satisfies Cause;
