import { expect, test } from 'vitest';
import { findingsAfter } from '../../applications/findings.ts';

test("the pod agent's word becomes a finding for the team, with commands", async () => {
  expect(await findingsAfter((shop) => (shop.certificate.expiry = Date.now() + 86_400_000))).toMatchObject([
    {
      cause: 'certificate_expiring',
      subject: 'shop/ingress/storefront',
      severity: 'warning',
      owner: { namespace: 'shop', labels: { team: 'payments' } },
      next: expect.arrayContaining(['kubectl -n shop describe ingress storefront']),
    },
  ]);
});
