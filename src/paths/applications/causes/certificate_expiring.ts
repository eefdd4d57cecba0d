import type { Cause } from '../../../engine/explain/cause.ts';
import { applicationCause } from '../findings.ts';

/** The certificate that an application's clients get has missed its renewal. */
export default applicationCause('certificate_expiring') satisfies Cause;
