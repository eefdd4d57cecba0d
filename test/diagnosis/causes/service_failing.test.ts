import { expect, test } from 'vitest';
import { findingsAfter } from '../../applications/findings.ts';
import { applicationOf, REFUSED } from '../../applications/shop.ts';

test("the pod agent's word becomes a finding for the team, with commands", async () => {
  expect(
    await findingsAfter((shop) => {
      shop.applications = [applicationOf('Service', 'web')];
      shop.broken['10.4.1.8'] = REFUSED;
    }),
  ).toMatchObject([
    {
      cause: 'service_failing',
      subject: 'shop/service/web',
      severity: 'critical',
      owner: { namespace: 'shop', labels: { team: 'payments' } },
      next: expect.arrayContaining(['kubectl -n shop logs --tail 50 web-1']),
    },
  ]);
});
