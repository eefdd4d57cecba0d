import type { Cause } from '../../engine/explain/cause.ts';
import { conntrackSteps } from '../conntrack_full.ts';
import { figure, warningOf } from './warning.ts';

export default {
  name: 'conntrack_running_out',
  layer: 'node',
  ...warningOf(['conntrack'], ([table], node) => ({
    summary: `The connection-tracking table on ${node} holds ${figure(table, 'entries')}. When it is full, the kernel drops new connections.`,
    evidence: [`nf_conntrack_count is ${table.used} and nf_conntrack_max is ${table.limit}`],
    next: conntrackSteps(node, table.limit),
  })),
} satisfies Cause;
