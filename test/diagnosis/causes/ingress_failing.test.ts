import { expect, test } from 'vitest';
import { stepsForPeer } from '../../../src/causes/steps-for-peers.ts';
import cause from '../../../src/paths/applications/causes/ingress_failing.ts';
import { evidenceOf } from '../builders.ts';
import { findingsAfter } from '../../applications/findings.ts';

test("the pod agent's word becomes a finding for the team, with commands", async () => {
  expect(
    await findingsAfter((shop) => shop.change({ problem: 'no_such_service', backends: [], clusterIps: [] })),
  ).toMatchObject([
    {
      cause: 'ingress_failing',
      subject: 'shop/ingress/storefront',
      severity: 'critical',
      owner: { namespace: 'shop', labels: { team: 'payments' } },
      next: expect.arrayContaining(['kubectl -n shop describe ingress storefront']),
    },
  ]);
});

test.each([
  ['shop/ingress/storefront', 'kubectl -n shop describe ingress storefront'],
  ['shop/secret/key', 'kubectl get pods -A -o wide --field-selector spec.nodeName=w1'],
])("a peer's finding about %s leads to: %s", (subject, line) => {
  const finding = { cause: cause.name, subject, subjectKind: 'check', summary: '', evidence: [] };
  expect(stepsForPeer(finding, cause, 'w1', evidenceOf())[0].line).toBe(line);
});
