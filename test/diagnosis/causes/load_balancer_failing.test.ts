import { expect, test } from 'vitest';
import { findingsAfter } from '../../applications/findings.ts';
import { SILENT } from '../../applications/shop.ts';

test("the pod agent's word becomes a finding for the team, with commands", async () => {
  expect(await findingsAfter((shop) => (shop.broken['10.9.9.9'] = SILENT))).toMatchObject([
    {
      cause: 'load_balancer_failing',
      subject: 'shop/ingress/storefront',
      severity: 'critical',
      owner: { namespace: 'shop', labels: { team: 'payments' } },
      next: expect.arrayContaining(['kubectl -n ingress describe service nginx']),
    },
  ]);
});
