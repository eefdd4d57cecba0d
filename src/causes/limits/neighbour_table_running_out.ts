import type { Cause } from '../../engine/explain/cause.ts';
import { tableLine, tableName, tableSteps } from './neighbours.ts';
import { figure, warningOf } from './warning.ts';

export default {
  name: 'neighbour_table_running_out',
  layer: 'node',
  ...warningOf(['neighbours'], (tables, node) => {
    const [table] = tables;
    const outlook = table.refused
      ? 'It has overflowed, and the kernel has dropped packets to new neighbours.'
      : 'When it is full, the kernel drops packets to new neighbours.';
    return {
      summary: `The ${tableName(table)} on ${node} holds ${figure(table, 'entries')}. ${outlook}`,
      evidence: tables.map(tableLine),
      next: tables.flatMap((one) => tableSteps(one, node)),
    };
  }),
} satisfies Cause;
