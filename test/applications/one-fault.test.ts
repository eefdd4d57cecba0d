// The cluster's verdict, where real traffic shows the fault that an application's finding is about.
import { expect, test } from 'vitest';
import { findingStates } from '../../src/agent/finding-states.ts';
import { mergeFindings } from '../../src/engine/track/merge.ts';
import { REGISTRY } from '../../src/registry.ts';
import { findingsAfter } from './findings.ts';
import { REFUSED, SILENT } from './shop.ts';

const merged = (findings, other) => {
  const fromTraffic = { severity: 'critical', since: '', summary: '', evidence: [], next: [], ...other };
  const speaker = (node, said) => ({ node, zone: '', settled: true, findings: said });
  return mergeFindings([speaker('n0', findings), speaker('n2', [fromTraffic])], '', 0, REGISTRY);
};
const routing = (subject, pods, more = {}) => ({
  cause: 'pod_routing_broken',
  subject,
  subjectKind: 'node',
  evidence: [`The pods: ${pods}`],
  ...more,
});

test("a pod's silence is part of its node's finding about that pod", async () => {
  const findings = await findingsAfter((shop) => (shop.broken['10.4.2.8'] = SILENT));
  expect(merged(findings, routing('n2', 'shop/web-2, blog/db-0 and blog/db-1'))).toMatchObject([
    { cause: 'pod_routing_broken', evidence: [expect.stringContaining('shop/ingress/storefront'), expect.anything()] },
  ]);
  for (const other of [
    routing('n2', 'shop/web-20'),
    routing('n1', 'shop/web-2'),
    routing('n2', 'shop/web-2', { severity: 'warning' }),
  ])
    expect(merged(findings, other)).toHaveLength(2);
});

test('a pod that refuses has a fault of its own', async () => {
  const findings = await findingsAfter((shop) => (shop.broken['10.4.2.8'] = REFUSED));
  expect(merged(findings, routing('n2', 'shop/web-2'))).toHaveLength(2);
});

test("each policy that locks out the controller is part of the Ingress's finding, however many there are", async () => {
  const policies = [...'abcdef'].map((name) => `shop/${name}`);
  const findings = await findingsAfter((shop) => {
    shop.stuck = ['10.4.1.9', '10.4.2.9'];
    shop.change({ deniesController: policies });
  });
  const blocking = (subject) => ({
    cause: 'policy_blocks_traffic',
    subject,
    subjectKind: 'policy',
    severity: 'warning',
  });
  expect(merged(findings, blocking('shop/f'))).toMatchObject([{ cause: 'ingress_failing' }]);
  expect(merged(findings, blocking('shop/g'))).toHaveLength(2);
  expect(findingStates(findings, [])).toMatchObject([{ policies }]);
});
