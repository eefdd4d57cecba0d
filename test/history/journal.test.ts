import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Journal } from '../../src/agent/journal.ts';
import { incidentsOf } from '../../src/history/incidents.ts';
import { SharedHistory } from '../../src/history/shared-history.ts';
import { historyRecordsSchema } from '../../src/model/history.ts';
import { read } from '../../src/model/schema-parts.ts';
import { applicationFinding } from '../views/samples.ts';

const ZERO = Date.parse('2026-01-01T03:00:00Z');
beforeEach(() => void vi.useFakeTimers({ now: ZERO }));
afterEach(() => void vi.useRealTimers());

function watching() {
  const [journal, shared] = [new Journal(() => {}), new SharedHistory()];
  const diagnose = (seconds, conclusion = undefined) => {
    vi.advanceTimersByTime(seconds * 1000);
    const now = performance.now();
    const whole = { cause: 'dns_slow', subjectKind: 'node', severity: 'warning', symptoms: [], ...conclusion };
    const tracked = { conclusion: { ...whole, firstFailureAt: now - 5000, lastFailureAt: now - 1000 }, lastSeen: now };
    journal.update(conclusion ? [whole] : [], conclusion ? [tracked] : [], [], now);
    shared.take(journal.records('n1'), true);
  };
  const secondOf = (time) => (time ? (Date.parse(time) - ZERO) / 1000 : 'now');
  const lines = ({ findings }) =>
    findings.map(({ summary, start, end }) => `${summary} ${secondOf(start)} ${secondOf(end)}`);
  const both = () => [journal.history(), incidentsOf(shared.show(true), { zones: new Map(), nodeCount: 1 })].map(lines);
  return { diagnose, both };
}

const slow = (ms, subject = 'n1') => ({ subject, harm: ms, summary: `${ms}ms` });
const twice = (lines) => [lines, lines];

test('an entry has its worst state, from the first failure to the last', () => {
  const { diagnose, both } = watching();
  for (const ms of [224, 800, 150]) diagnose(20, slow(ms));
  expect(both()).toEqual(twice(['800ms 15 now']));
  diagnose(9);
  diagnose(9);
  expect(both()).toEqual(twice(['800ms 15 59']));
});

test('a wall clock that steps back loses no incident, and changes neither its length nor the order', () => {
  const { diagnose, both } = watching();
  diagnose(20, slow(1));
  vi.setSystemTime(Date.now() - 600_000);
  diagnose(20, slow(1));
  expect(both()).toEqual(twice(['1ms 15 now']));
  diagnose(10);
  diagnose(30, slow(2));
  diagnose(10);
  diagnose(10);
  expect(both()).toEqual(twice(['2ms 75 79', '1ms 15 39']));

  diagnose(1000, slow(3));
  expect(both(), 'back on the wall clock').toEqual(twice(['3ms 495 now', '2ms 75 79', '1ms 15 39']));
});

test("an application's entry keeps its namespace from agent to agent", () => {
  const [journal, shared] = [new Journal(() => {}), new SharedHistory()];
  vi.advanceTimersByTime(60_000);
  const owner = { namespace: 'shop', controller: 'edge/nginx' };
  const finding = applicationFinding('shop/ingress/front', { owner: { ...owner, labels: { team: 'a' } } });
  journal.update([finding], [], [], performance.now());
  const period = { start: ZERO + 60_000, end: ZERO + 60_000, open: false };
  const outage = { ...period, target: 'w2', paths: ['pod'], seenBy: ['n1'], reason: 'timeout', message: '' };
  const sent = { ...shared.records('all'), findings: journal.records('n1').findings, outages: [outage] };
  const received = read(historyRecordsSchema, JSON.parse(JSON.stringify(sent)));
  const { findings, outages } = incidentsOf(received, { zones: new Map(), nodeCount: 1 });
  expect(findings.map((entry) => entry.owner)).toEqual([owner]);
  // It does not explain what its prober has seen of another node.
  expect(outages).toHaveLength(1);
});
