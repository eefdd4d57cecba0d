import { expect, test } from 'vitest';
import { warningFor } from '../shortages.ts';

test('both families are one finding, and one that has overflowed comes first', () => {
  const table = { resource: 'neighbours', used: 1000, limit: 1024 };
  const warning = warningFor({ ...table, of: 'ipv4' }, { ...table, of: 'ipv6', refused: { count: 3, seconds: 20 } });
  expect(warning).toMatchObject({ about: 'warning neighbour_table_running_out w1', count: 1 });
  expect(warning.summary).toMatch(/IPv6 .* 1,000 of 1,024 .* overflowed/);
  expect(warning.next).toMatch(/ipv6.neigh.default.gc_thresh3=4096.*ipv4.neigh.default.gc_thresh3=4096/s);
});
