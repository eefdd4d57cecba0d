import { expect, test } from 'vitest';
import { withEarlyWarnings } from '../../src/engine/track/early-warnings.ts';
import { mergeFindings } from '../../src/engine/track/merge.ts';
import { isAboutFailures } from '../../src/engine/track/tracker.ts';
import { REGISTRY } from '../../src/registry.ts';
import { decisionAfter, evidenceOf } from './builders.ts';

const finding = (cause, subject, severity = 'critical') => ({
  cause,
  subject,
  severity,
  subjectKind: 'node',
  since: '2026-01-01T12:00:00Z',
  summary: 'It is at 90%.',
  evidence: [],
  next: [],
});
const CONNTRACK = finding('conntrack_running_out', 'w1', 'warning');
const told = (findings) => findings.map(({ cause, subject, evidence }) => [cause, subject, ...evidence].join(' | '));

test('a warning is evidence, once, for the failures of its own node', () => {
  const once = withEarlyWarnings([finding('packet_loss', 'w1'), finding('packet_loss', 'w2'), CONNTRACK], REGISTRY);
  expect(told(withEarlyWarnings(once, REGISTRY))).toEqual([
    'packet_loss | w1 | conntrack_running_out on w1: It is at 90%.',
    'packet_loss | w2',
    'conntrack_running_out | w1',
  ]);
});

test('it gives way when the thing has run out', () =>
  expect(withEarlyWarnings([CONNTRACK, finding('conntrack_full', 'w1')], REGISTRY)).toMatchObject([
    { cause: 'conntrack_full' },
  ]));

test('both hold in the verdict for a failure that only another node has found', () => {
  const speakers = [
    { node: 'w1', zone: 'a', settled: true, findings: [finding('pod_addresses_running_out', 'w1', 'warning')] },
    { node: 'w2', zone: 'a', settled: true, findings: [finding('new_pods_get_no_network', 'w1')] },
  ];
  expect(told(mergeFindings(speakers, 'a', 0, REGISTRY))).toEqual([
    'new_pods_get_no_network | w1 | pod_addresses_running_out on w1: It is at 90%.',
  ]);
});

test('a warning leaves the agent calm', () => {
  const shortages = [{ resource: 'conntrack', of: '', used: 90, limit: 100 }];
  const decision = decisionAfter(3, evidenceOf([], { readings: { shortages } }));
  expect(decision.memory.tracked.map(isAboutFailures)).toEqual([false]);
  expect(decision).toMatchObject({ undecided: false, probes: new Map(), readStates: [] });
});
