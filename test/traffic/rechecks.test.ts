import { expect, onTestFinished, test, vi } from 'vitest';
import { doubtWhatFailsAnew } from '../../src/agent/flow-case.ts';
import { FlowRechecks, marksFor } from '../../src/agent/flow-rechecks.ts';
import { StrayBackends } from '../../src/agent/stray-backends.ts';
import { Holdover } from '../../src/engine/track/holdover.ts';
import { REGISTRY } from '../../src/registry.ts';

const KEY = 'the agents share this';
const TO_DATABASE = 'tcp 10.2.4.9 198.51.100.10:5432';
const TO_STALE = 'tcp 10.2.4.9 10.3.7.7:80 10.2.5.1:8080';
const finding = (cause, subject = 'w1') => ({
  cause,
  subject,
  subjectKind: subject === 'cluster' ? 'cluster' : 'node',
  severity: 'critical',
  since: new Date().toISOString(),
  summary: "Seen in the workloads' own traffic.",
});
const EGRESS = finding('pod_egress_broken');
const PROXY = finding('service_proxy_broken');

const toDatabase = (outcome, more = {}) => ({
  protocol: 'tcp',
  origin: 'pod',
  client: '10.2.4.9',
  destination: { address: '198.51.100.10', port: 5432 },
  reached: 'network',
  outcome,
  ...more,
});
const toBackend = (last) =>
  toDatabase('answered', {
    destination: { address: '10.3.7.7', port: 80 },
    backend: { address: `10.2.5.${last}`, port: 8080 },
  });

/** The second at which a new agent lets go of `held`, when `seenAt(second)` is all that its node's workloads do. */
async function endOf(held, flows, seenAt, { from = 'copy', partial = false, nameFlows = undefined } = {}) {
  const holdover = new Holdover(REGISTRY);
  const rechecks = new FlowRechecks(nameFlows, () => KEY);
  const marks = marksFor(held, [{ finding: held, flows, partial }], KEY);
  const recalled = from === 'copy' ? undefined : { concerns: () => false, isHearsay: from === 'hearsay', marks };
  const checks = recalled ? [] : flows.map((flow) => `host|workloads||tcp|ipv4|||${flow}`);
  holdover.inherit({ finding: held, checks, partial }, 0, { recalled });
  const situation = { findings: [], tracked: [], observations: [], inventory: { node: 'w1', nodes: [] }, peers: [] };
  for (let second = 0; ; second++) {
    const now = second * 1000;
    rechecks.review([], holdover.watched, now);
    for (const seen of [seenAt(second) || []].flat()) rechecks.take({ ...seen, at: now });
    await Promise.resolve();
    const input = { ...situation, restartedAt: () => 0, rechecked: rechecks.verdicts };
    if (holdover.update(input, now).length === 0) return second;
  }
}

test.each(['copy', 'event'])('a finding from a %s ends when its flow is answered, and no sooner', async (from) => {
  const mendedAt = (at) => (second) => toDatabase(second < at ? 'lost' : 'answered');
  expect(await endOf(EGRESS, [TO_DATABASE], mendedAt(0), { from })).toBe(8);
  expect(await endOf(EGRESS, [TO_DATABASE], mendedAt(500), { from })).toBe(507);
});

test("it waits for a rare caller, whatever other pods' answers say", async () => {
  const seenAt = (second) => [
    toDatabase('answered', { client: '10.2.4.2' }),
    ...(second === 200 ? [toDatabase('lost')] : []),
  ];
  expect(await endOf(EGRESS, [TO_DATABASE], seenAt)).toBe(500);
});

test('it does not wait for a pod that has gone', async () => {
  const nameFlows = (questions) =>
    Promise.resolve(questions.map(() => ({ client: { kind: 'none', isInPodRange: true } })));
  expect(await endOf(EGRESS, [TO_DATABASE], () => [], { nameFlows })).toBeLessThan(5);
});

test('a run of luck does not end one about loss', async () => {
  const seenAt = (second) => toDatabase(second <= 100 && second % 20 === 0 ? 'lost' : 'answered');
  expect(await endOf(EGRESS, [TO_DATABASE], seenAt, { from: 'event', partial: true })).toBe(130);
});

test("a stale rule is mended once its backend is passed over, and not by an answer from that address's new owner", async () => {
  const mendedAt = (at) => (second) => toBackend(second < at ? 1 + (second % 3) : 2 + (second % 2));
  expect(await endOf(PROXY, [TO_STALE], mendedAt(0))).toBe(23);
  expect(await endOf(PROXY, [TO_STALE], mendedAt(200))).toBeGreaterThan(200);
});

test("the cluster's finding goes by any pod's way to the same servers, and is soon let go where none calls them", async () => {
  const shared = finding('pod_egress_broken', 'cluster');
  const seenAt = (second) => toDatabase(second < 200 ? 'lost' : 'answered', { client: '10.2.6.2' });
  expect(await endOf(shared, [TO_DATABASE], seenAt, { from: 'hearsay' })).toBe(207);
  expect(await endOf(shared, [TO_DATABASE], () => [], { from: 'hearsay' })).toBe(25);
});

test("the answers of a reported Service's new backend are no recovery if that is no endpoint", async () => {
  const nameFlows = (questions) =>
    Promise.resolve(
      questions.map(({ backend }) => ({ service: { backend: backend.address.endsWith('.1') ? 'absent' : 'ready' } })),
    );
  const strays = new StrayBackends(nameFlows);
  const answers = [1, 2].map((last) => ({ ...toBackend(last), at: 9000 }));
  const all = answers.map((answered) => ({ answered }));
  const dropped = { kind: 'no_rule', wasReported: true, record: { latest: answers[0] }, failure: { since: 0 } };
  await strays.review([dropped], all, () => false);
  expect(answers.map((one) => strays.has(one))).toEqual([true, false]);
  await strays.review([], all, () => true);
  expect(strays.has(answers[0])).toBe(true);
  await strays.review([], all, () => false);
  expect(strays.has(answers[0])).toBe(false);
});

test('a backend that the API said nothing of is asked about again, and not at every look', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  const nameFlows = vi
    .fn()
    .mockResolvedValueOnce([undefined])
    .mockResolvedValue([{ service: { backend: 'absent' } }]);
  const strays = new StrayBackends(nameFlows);
  const answered = toBackend(1);
  const isStrayAfter = async (ms) => {
    vi.advanceTimersByTime(ms);
    await strays.review([], [{ answered }], () => true);
    return strays.has(answered);
  };
  expect([await isStrayAfter(0), await isStrayAfter(500), await isStrayAfter(5000)]).toEqual([false, false, true]);
});

test("an Event's marks depend on the agents' key", () => {
  const marksWith = (key) => marksFor(PROXY, [{ finding: PROXY, flows: [TO_STALE] }], key);
  expect(marksWith(KEY)).toEqual([expect.stringMatching(/^[\w-]{4}\.[\w-]{4}\.[\w-]{4}$/)]);
  expect(marksWith('another')).not.toEqual(marksWith(KEY));
});

test('a finding does not vouch for a flow that has never worked, once that fails in another place', () => {
  const one = { record: { latest: { reached: 'network' } }, wasReported: true };
  doubtWhatFailsAnew(one);
  expect(one.wasReported).toBe(true);
  one.record.latest.reached = 'node';
  doubtWhatFailsAnew(one);
  expect(one.wasReported).toBe(false);
});
