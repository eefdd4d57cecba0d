import { onNode, type Cause } from '../../engine/explain/cause.ts';
import { nodesOf } from '../../engine/fault.ts';
import { SILENT } from '../../engine/localise/failure-kinds.ts';
import { DROPPED_FLOWS, hitsMostChecks } from '../conntrack_full.ts';
import { tableLine, tableName, tableSteps } from './neighbours.ts';
import { shortagesOf } from './warning.ts';

export default {
  name: 'neighbour_table_full',
  layer: 'node',
  breaks: 'node',
  traceSymptoms: ['name', 'pod', 'outside', 'vip'],
  letsThrough: 'some',
  claim: 'its neighbour table is full',
  accountsFor: [...DROPPED_FLOWS, 'neighbour_table_running_out'],
  explain(fault, evidence) {
    const table = shortagesOf(evidence, ['neighbours']).find(
      ({ of, refused }) => refused && fault.failing.some(({ family }) => family === of),
    );
    if (!table || !(fault.failureKinds & SILENT)) return undefined;
    // It cuts this node off from some neighbours or from all. A target that fails for other nodes too has its own fault.
    const { node } = evidence.inventory;
    if (![fault.component.name, ...nodesOf(fault)].includes(node) && !hitsMostChecks(evidence)) return undefined;
    return {
      ...onNode(node),
      summary: `The ${tableName(table)} on ${node} is full, so its kernel drops packets to new neighbours.`,
      evidence: [tableLine(table)],
      next: tableSteps(table, node),
    };
  },
} satisfies Cause;
