// The causes that only real traffic can show. No probe's fault is theirs to explain: blame.ts names them.
import type { Cause } from '../../engine/explain/cause.ts';

const explain = (): undefined => undefined;

export const WORKLOAD_CAUSES: Cause[] = [
  {
    name: 'host_port_broken',
    layer: 'pod network',
    breaks: undefined,
    traceSymptoms: ['named_port'],
    staysPerNode: true,
    explain,
  },
  { name: 'policy_blocks_dns', layer: 'dns', breaks: undefined, traceSymptoms: ['name'], explain },
  {
    name: 'policy_blocks_traffic',
    layer: 'other',
    breaks: undefined,
    traceSymptoms: ['pod', 'vip', 'outside'],
    explain,
  },
  { name: 'backend_unresponsive', layer: 'other', breaks: undefined, traceSymptoms: ['same'], explain },
];
