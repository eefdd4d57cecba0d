import { expect, test } from 'vitest';
import { warningFor } from '../shortages.ts';

test('several allowances are one finding, and drops come first', () => {
  const warning = warningFor(
    { resource: 'nic_rate', of: 'ens5 pps_allowance_exceeded', used: 500, limit: 10_000 },
    { resource: 'nic_link_local', of: 'ens5', used: 0, limit: 0, refused: { count: 70, seconds: 45 } },
  );
  expect(warning).toMatchObject({ about: 'warning nic_allowance_exceeded w1', count: 1 });
  expect(warning.summary).toMatch(/1,024 packets a second.*70 packets in 45 s/);
  expect(warning.evidence.join()).toMatch(/packets a second.*500 of 10,000 packets on ens5/);
});
