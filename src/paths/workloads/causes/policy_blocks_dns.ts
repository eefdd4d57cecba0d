// Only real traffic shows it. Its words are in ../accounts/applications.ts.
import type { Cause } from '../../../engine/explain/cause.ts';

export default {
  name: 'policy_blocks_dns',
  layer: 'dns',
  breaks: undefined,
  // A trace reads the policies by itself, for its own pod.
  traceSymptoms: [],
  explain: () => undefined,
} satisfies Cause;
