import { expect, test } from 'vitest';
import cause from '../../../src/causes/kubelet_not_reporting.ts';
import { readNode } from '../../../src/discovery/objects/node.ts';
import { apiServer, decisionAfter, DOWN, evidenceOf, meshFrom, namesOf, OTHERS } from '../builders.ts';

const SILENT = { type: 'Ready', status: 'Unknown', message: 'Kubelet stopped posting node status.' };
const saying = (message) => ({ type: 'Ready', status: 'False', reason: 'KubeletNotReady', message });

function seen(condition, { spec, metadata, observations = [apiServer('cp1'), ...meshFrom('w1')] } = {}) {
  const { status } = readNode({ metadata: { name: 'w1', ...metadata }, spec, status: { conditions: [condition] } });
  return evidenceOf(observations, { inventory: { nodes: [status] } });
}

test('warns of a kubelet that has fallen silent, once it has had the time to report again', () => {
  expect(namesOf(decisionAfter(15, seen(SILENT)))).toEqual([]);
  const { findings } = decisionAfter(21, seen(SILENT));
  expect(findings).toMatchObject([{ cause: 'kubelet_not_reporting', subject: 'w1', severity: 'warning' }]);
  expect(findings[0].evidence.join('\n')).toMatch(/stopped posting[^]*api_endpoint cp1.*passed/);
});

test("gives the kubelet's own reason", () => {
  expect(cause.withoutProbes(seen(saying('PLEG is not healthy')), []).summary).toContain('says: PLEG is not healthy');
});

test.each([
  ['is Ready', seen({ type: 'Ready', status: 'True' })],
  ['is cordoned', seen(SILENT, { spec: { unschedulable: true } })],
  ['is new', seen(SILENT, { metadata: { creationTimestamp: '2026-01-01T11:59:00Z' } })],
  ['shuts down', seen(saying('node is shutting down'))],
  ['has no pod network', seen(saying('NetworkReady=false reason:NetworkPluginNotReady'))],
  ['has lost an API server', seen(SILENT, { observations: [apiServer('cp1', DOWN), apiServer('cp2')] })],
])('says nothing of a node that %s', (_, evidence) => {
  expect(cause.withoutProbes(evidence, [])).toBeUndefined();
});

test('a node that is cut off has one finding', () => {
  const evidence = seen(SILENT, { observations: meshFrom('w1', OTHERS) });
  expect(namesOf(decisionAfter(25, evidence))).toEqual(['node_unreachable w1']);
});
