import { expect, test } from 'vitest';
import { warningFor } from '../shortages.ts';

test('gives what is left, or else what was dropped', () => {
  const card = { resource: 'nic_conntrack', of: 'ens5', used: 120_000, limit: 136_000 };
  expect(warningFor(card)).toMatchObject({
    about: 'warning nic_conntrack_running_out w1',
    evidence: ['conntrack_allowance_available is 16000 on ens5, of about 136000'],
    next: expect.stringContaining('ethtool -S ens5'),
  });
  const dropping = { ...card, used: 0, limit: 0, refused: { count: 70, seconds: 45 } };
  expect(warningFor(dropping).summary).toContain('dropped 70 packets in 45 s');
});
