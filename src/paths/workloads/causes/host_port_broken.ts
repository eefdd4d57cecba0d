// Only real traffic shows it. Its words are in ../accounts/rules.ts.
import type { Cause } from '../../../engine/explain/cause.ts';

export default {
  name: 'host_port_broken',
  layer: 'pod network',
  breaks: undefined,
  traceSymptoms: ['named_port'],
  staysPerNode: true,
  explain: () => undefined,
} satisfies Cause;
