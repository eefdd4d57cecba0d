// Only real traffic shows it. Its words are in ../accounts/applications.ts.
import type { Cause } from '../../../engine/explain/cause.ts';

export default {
  name: 'backend_unresponsive',
  layer: 'other',
  breaks: undefined,
  traceSymptoms: ['same'],
  explain: () => undefined,
} satisfies Cause;
