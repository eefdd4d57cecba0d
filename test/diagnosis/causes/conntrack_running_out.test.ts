import { expect, test } from 'vitest';
import { warningFor } from '../shortages.ts';

test('gives the figure, the limit and a larger one', () =>
  expect(warningFor({ resource: 'conntrack', of: '', used: 9000, limit: 10_000 })).toMatchObject({
    about: 'warning conntrack_running_out w1',
    summary: expect.stringContaining('9,000 of 10,000 entries (90%)'),
    next: expect.stringContaining('nf_conntrack_max=20000'),
  }));
