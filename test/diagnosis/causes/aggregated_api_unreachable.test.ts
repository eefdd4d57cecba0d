import { expect, test } from 'vitest';
import cause from '../../../src/paths/control-plane/causes/aggregated_api_unreachable.ts';
import { DOWN, evidenceOf, faultAt, podEcho, watched, WEB } from '../builders.ts';

function findings(unavailable, faults = []) {
  const api = { ...WEB, path: 'aggregated_api', usedBy: ['apiservices/v1.metrics'], unavailable };
  return cause.withoutProbes(evidenceOf([], { inventory: watched({ apiExtensions: [api] }) }), faults);
}
const failing = { reason: 'FailedDiscoveryCheck', message: 'no response', wasAvailable: true };

test('quotes the condition, and pages only for an API that has been available', () => {
  expect(findings(failing)).toMatchObject([
    { severity: 'critical', summary: expect.stringContaining('FailedDiscoveryCheck: no response') },
  ]);
  expect(findings({ ...failing, wasAvailable: false })).toMatchObject([{ severity: 'warning' }]);
  expect(findings(undefined)).toEqual([]);
});

test('is a symptom of a fault on its way, and not of one elsewhere', () => {
  expect(findings(failing, [faultAt('pod_network w2', podEcho('w2', DOWN))])).toEqual([]);
  expect(findings(failing, [faultAt('node w9', podEcho('w2', DOWN))])).toHaveLength(1);
});
