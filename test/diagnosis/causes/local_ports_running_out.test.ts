import { expect, test } from 'vitest';
import { warningFor } from '../shortages.ts';

const ports = { resource: 'local_ports', of: '10.9.9.9:5432', used: 900, limit: 1000 };

test('names the destination only in restricted lines', () => {
  const { about, summary, evidence, next, restricted } = warningFor(ports);
  expect(about).toBe('warning local_ports_running_out w1');
  expect(summary).toContain('900 of 1,000');
  const naming = [summary, ...evidence, ...next.split('\n')].filter((line) => line.includes('10.9.9.9'));
  expect(naming).toHaveLength(2);
  expect(naming).toEqual(restricted);
});

test('is critical once probes find no port', () =>
  expect(warningFor({ ...ports, used: 1000, refused: { count: 12, seconds: 15 } })).toMatchObject({
    about: 'critical local_ports_running_out w1',
    evidence: expect.arrayContaining(['The kernel had no port for 12 probes in 15 s']),
  }));
