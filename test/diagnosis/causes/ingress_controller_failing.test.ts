import { expect, test } from 'vitest';
import { findingsAfter } from '../../applications/findings.ts';

test("the pod agent's word becomes a finding for the team, with commands", async () => {
  expect(await findingsAfter((shop) => (shop.stuck = ['10.4.2.9']))).toMatchObject([
    {
      cause: 'ingress_controller_failing',
      subject: 'shop/ingress/storefront',
      severity: 'critical',
      owner: { namespace: 'shop', labels: { team: 'payments' } },
      next: expect.arrayContaining(['kubectl -n ingress logs --tail 50 nginx-2']),
    },
  ]);
});
