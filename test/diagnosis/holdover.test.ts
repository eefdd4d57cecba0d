import { expect, test } from 'vitest';
import { awaitsApplications } from '../../src/agent/applications.ts';
import { lastingKey } from '../../src/engine/track/finding-checks.ts';
import { Holdover } from '../../src/engine/track/holdover.ts';
import { mergeFindings } from '../../src/engine/track/merge.ts';
import { knowledgeSchema } from '../../src/model/handover.ts';
import { read } from '../../src/model/schema-parts.ts';
import { REGISTRY } from '../../src/registry.ts';

const ECHO = {
  key: 'echo',
  variant: 'host',
  path: 'node_ip',
  target: 'w2',
  node: 'w2',
  protocol: 'tcp',
  family: 'ipv4',
  address: '10.0.0.2',
};
const finding = (cause, subject, severity = 'critical') => ({
  cause,
  subject,
  subjectKind: subject.includes(',') ? 'link' : 'node',
  severity,
  since: new Date().toISOString(),
  summary: '',
  evidence: [],
  next: ['ip route'],
});
const LINK = finding('link_broken', 'w1,w2');

const passing = (at) => [{ ...ECHO, attempts: [{ at }] }];
const failing = (at) => [{ ...ECHO, attempts: [{ at, reason: 'timeout' }] }];
const untried = () => [{ ...ECHO, attempts: [] }];

/** Gives the causes that are shown at each of these seconds, by an agent that has inherited `held` at 0. */
function shown(held, seconds, observe, { found = [], deleted = '', rivals = [], cannotJudge = undefined } = {}) {
  const holdover = new Holdover(REGISTRY);
  holdover.inherit({ finding: held, checks: [lastingKey('host', ECHO)], partial: false }, 0);
  const tracked = found.map((one) => ({ conclusion: { ...one, symptoms: ['echo'], rivals }, raised: {} }));
  const input = {
    findings: found,
    tracked,
    wallClock: Date.now(),
    inventory: { node: 'w1', nodes: [{ name: deleted, deleted: true }] },
    peers: [],
    restartedAt: () => -Infinity,
    cannotJudge,
  };
  return seconds.map((second) =>
    holdover
      .update({ ...input, observations: observe(second * 1000) }, second * 1000)
      .map(({ cause }) => cause)
      .join(),
  );
}

test('an inherited finding ends once its checks have passed for a while', () => {
  expect(shown(LINK, [1, 7, 9], passing)).toEqual(['link_broken', 'link_broken', '']);
});

test('it waits long for a check that has yet to run, and not so long for one that is no longer planned', () => {
  expect(shown(LINK, [1, 800, 901], untried)).toEqual(['link_broken', 'link_broken', '']);
  expect(shown(LINK, [1, 89, 91], () => [])).toEqual(['link_broken', 'link_broken', '']);
});

test("an application's is held until the API has told of the applications", () => {
  const cannotJudge = (one) => awaitsApplications(one, { awaitsApi: () => true });
  const after = (held) => shown(held, [1, 2000], () => [], { cannotJudge })[1];
  expect([finding('service_failing', 'shop/service/web'), LINK].map(after)).toEqual(['service_failing', '']);
});

test('it ends with its node', () => {
  expect(shown(LINK, [1], untried, { deleted: 'w2' })).toEqual(['']);
});

test('another name for the same failures takes its place only after a minute', () => {
  const rival = finding('node_unreachable', 'w2');
  expect(shown(LINK, [1], failing, { found: [rival] })).toEqual(['link_broken']);
  const lasting = { ...rival, since: new Date(Date.now() - 61_000).toISOString() };
  expect(shown(LINK, [1], failing, { found: [lasting] })).toEqual(['node_unreachable']);
});

test('a warning never keeps a critical finding waiting', () => {
  const found = [finding('node_unreachable', 'w2')];
  expect(shown(finding('port_filtered', 'w2', 'warning'), [1], failing, { found })).toEqual(['node_unreachable']);
});

test('it does if the same failures fit the warning just as well', () => {
  const options = { found: [finding('node_unreachable', 'w2')], rivals: ['port_filtered|w2'] };
  expect(shown(finding('port_filtered', 'w2', 'warning'), [1], failing, options)).toEqual(['port_filtered']);
});

const QUIET = {
  findings: [],
  tracked: [],
  inventory: { node: 'w1', nodes: [] },
  peers: [],
  restartedAt: () => -Infinity,
};
const STANDING = { finding: LINK, checks: [lastingKey('host', ECHO)], partial: false };

/** Gives the causes that are shown at this second, of a finding raised at 0. */
function raised(holdover, found, second, { rivals = [], isFading, restartedAt = -Infinity, observe = failing } = {}) {
  const now = second * 1000;
  const input = {
    ...QUIET,
    findings: [found],
    tracked: [{ conclusion: { ...found, symptoms: ['echo'], rivals }, raised: {}, isFading }],
    observations: observe(now),
    wallClock: Date.parse(found.since) + now,
    restartedAt: () => restartedAt,
  };
  return holdover.update(input, now).map(({ cause }) => cause);
}

test("a recalled finding about the cluster's real traffic gives way to the node's own", () => {
  const own = { ...finding('pod_egress_broken', 'w1'), summary: "Seen in the workloads' own traffic." };
  const beside = (found) => {
    const holdover = new Holdover(REGISTRY);
    const ofCluster = { ...own, subject: 'cluster', subjectKind: 'cluster' };
    holdover.inherit({ finding: ofCluster, checks: [], partial: true }, 0, { recalled: { concerns: () => false } });
    return holdover.update({ ...QUIET, findings: [found], observations: [] }, 1000).map(({ subject }) => subject);
  };
  expect(beside(own)).toEqual(['w1']);
  expect(beside({ ...own, severity: 'warning' })).toEqual(['w1', 'cluster']);
  expect(beside({ ...own, cause: 'service_proxy_broken' })).toEqual(['w1', 'cluster']);
});

test('a finding that was kept waiting is not shown when its checks go out of sight', () => {
  const holdover = new Holdover(REGISTRY);
  const [guess, rivals] = [finding('unexplained', 'w2'), ['port_filtered|w2']];
  holdover.inherit({ ...STANDING, finding: finding('port_filtered', 'w2', 'warning') }, 0);
  expect(raised(holdover, guess, 1, { rivals })).toEqual(['port_filtered']);
  expect(raised(holdover, guess, 2, { rivals, isFading: true, observe: () => [] })).toEqual(['port_filtered']);
});

test.each([
  ['waits while an agent is away', 5, 0, 'port_filtered|cluster', []],
  ['is shown once that is back', 16, 0, 'port_filtered|cluster', ['pod_routing_broken']],
  ['is shown if it stays away', 31, 31_000, 'port_filtered|cluster', ['pod_routing_broken']],
  ['is shown at once if its rival hurts too', 1, 0, 'link_broken|w1,w2', ['pod_routing_broken']],
])('a critical finding with a rival %s', (_, second, restartedAt, rival, causes) => {
  const holdover = new Holdover(REGISTRY);
  const options = { rivals: [rival], restartedAt };
  expect(raised(holdover, finding('pod_routing_broken', 'w2'), second, options)).toEqual(causes);
  expect(holdover.isUndecided).toBe(causes.length === 0);
});

test('a copy from before the end of a finding does not bring it back, and a later one does', () => {
  const keeper = new Holdover(REGISTRY);
  keeper.inherit(STANDING, 0);
  keeper.update({ ...QUIET, observations: passing(9000) }, 9000);
  const ended = keeper.endings.recent(30_000);
  const held = (toldAt, isHeardFirst) => {
    const heir = new Holdover(REGISTRY);
    if (isHeardFirst) heir.hear(ended, 30_000);
    heir.inherit(STANDING, 30_000, { toldAt });
    heir.hear(ended, 30_000);
    return heir.held.length;
  };
  expect([held(5000, true), held(5000, false), held(25_000, true), held(25_000, false)]).toEqual([0, 0, 1, 1]);
});

test('a finding that was dropped for lack of checks has not been seen to end', () => {
  const keeper = new Holdover(REGISTRY);
  keeper.inherit(STANDING, 0);
  expect(keeper.update({ ...QUIET, observations: [] }, 91_000)).toEqual([]);
  expect(keeper.endings.recent(91_000)).toEqual([]);
});

test('loss outlasts the first good probes of the new agent that takes over its checks', () => {
  const holdover = new Holdover(REGISTRY);
  const loss = finding('packet_loss', 'w2');
  const conclusion = { ...loss, symptoms: ['echo'], lastPartialFailureAt: 0 };
  const input = { ...QUIET, restartedAt: () => 1000 };
  holdover.update({ ...input, findings: [loss], tracked: [{ conclusion }], observations: failing(0) }, 0);
  holdover.update({ ...input, findings: [loss], tracked: [{ conclusion, isFading: true }], observations: [] }, 7000);
  const count = (at) => holdover.update({ ...input, observations: passing(at) }, at).length;
  expect([9000, 36_000, 38_000].map(count)).toEqual([1, 1, 0]);
});

test('a connect to another port of a node does not stand in for its echo', () => {
  expect(lastingKey('host', { ...ECHO, role: 'kubelet' })).not.toBe(lastingKey('host', ECHO));
});

test('no command is taken from another agent', () => {
  const holdover = new Holdover(REGISTRY);
  holdover.inherit({ finding: LINK, checks: [], partial: false }, 0);
  expect(holdover.held).toMatchObject([{ cause: 'link_broken', next: [] }]);
});

const RULE = 'around the first failure: ipv4 policy rule "0: from all lookup local" disappeared on w2';
const CUT_OFF = { ...finding('node_unreachable', 'w2'), evidence: ['the last 6 failed'] };
const WITH_RULE = { ...CUT_OFF, evidence: [...CUT_OFF.evidence, RULE], restricted: [RULE] };
const diagnose = (holdover, findings, now) => holdover.update({ ...QUIET, findings, observations: [] }, now);

test('what changed outlasts the agent that saw it, and stays restricted', () => {
  const [old, heir] = [new Holdover(REGISTRY), new Holdover(REGISTRY)];
  diagnose(old, [WITH_RULE], 0);
  const [copy] = read(knowledgeSchema.entries.findings, JSON.parse(JSON.stringify(old.standing())));
  heir.inherit(copy, 0);
  expect(diagnose(heir, [], 1)).toMatchObject([{ evidence: [expect.any(String), RULE], restricted: [RULE] }]);
  expect(diagnose(heir, [CUT_OFF], 2)).toEqual([WITH_RULE]);
  const retimed = { ...CUT_OFF, evidence: [`${RULE.replace('around', '9 s before')} (and 2 more changes)`] };
  expect(diagnose(heir, [retimed], 3)).toEqual([retimed]);
});

test("the cluster's verdict has what changed from a peer, if the node's own account lacks it", () => {
  const speakers = Object.entries({ w1: WITH_RULE, w2: CUT_OFF }).map(([node, one]) => ({ node, findings: [one] }));
  for (const order of [speakers, speakers.toReversed()])
    expect(mergeFindings(order, '', 0, REGISTRY)).toMatchObject([WITH_RULE]);
});
