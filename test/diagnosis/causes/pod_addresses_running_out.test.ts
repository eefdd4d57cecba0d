import { expect, test } from 'vitest';
import { warningFor } from '../shortages.ts';

test('tells leaked sandboxes from a range that is too small', () => {
  const range = { resource: 'pod_addresses', of: '10.2.4.0/24', used: 240, limit: 253 };
  const { about, summary, evidence } = warningFor({ ...range, planned: 110 });
  expect(about).toBe('warning pod_addresses_running_out w1');
  expect(summary).toContain('240 of 253');
  expect(evidence.join()).toMatch(/10.2.4.0\/24.*only 110 pods/);
  expect(warningFor(range).evidence.join()).toContain('more pods than the range has addresses');
});
