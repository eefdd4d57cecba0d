import { expect, test } from 'vitest';
import nodeUnreachable from '../../src/causes/node_unreachable.ts';
import { absorbSymptoms } from '../../src/engine/explain/absorb.ts';
import replicaFailing from '../../src/paths/dns/causes/dns_replica_failing.ts';
import { DOWN, evidenceOf, faultAt, nodeEcho, replica } from './builders.ts';

const assessed = (cause, fault) => ({ fault, explained: { ...cause.explain(fault, evidenceOf()), cause } });

test.each([
  ['on that node', 'w2', 0, 1],
  ['on another node', 'w3', 0, 2],
  ['that failed long before', 'w2', -60_000, 2],
])('an unreachable node, and a silent DNS replica %s', (_, node, offsetMs, findings) => {
  const down = faultAt('node w2', nodeEcho('w2', DOWN));
  const silent = faultAt(`dns_replica dns-0 ${node}`, replica(0, DOWN), { since: down.since + offsetMs });
  const both = [assessed(nodeUnreachable, down), assessed(replicaFailing, silent)];
  expect(absorbSymptoms(both, (_, since) => since)).toHaveLength(findings);
});
