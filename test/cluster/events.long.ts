import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { plugin } from './gates.ts';
import { eventually, fault, installChart, kubectl, startLab, stopLab } from './lab.ts';
import { healthy, replay } from './replay.ts';
import { scenarioOf } from './scenarios.ts';
import { restartAgents } from './settings.ts';

beforeAll(async () => {
  await startLab();
  await installChart('--set', 'settings.nodeCondition=true');
  await healthy();
});
afterAll(stopLab);

const getItems = async (...args) => JSON.parse(await kubectl('get', ...args, '-o', 'json')).items;

async function events(pattern) {
  const all = await getItems('events', '-A', '-l', 'app.kubernetes.io/name=pathprobe');
  return all
    .map(({ reason, involvedObject: { kind, name }, count }) => `${reason} ${kind}/${name} x${count}`)
    .filter((line) => pattern.test(line))
    .sort();
}

async function conditions() {
  const ofNode = ({ metadata, status }) => [
    metadata.name,
    status.conditions.find(({ type }) => type === 'PathprobeNetworkProblem')?.status,
  ];
  return Object.fromEntries((await getItems('nodes')).map(ofNode));
}
const NONE = { cp1: 'False', cp2: 'False', cp3: 'False', w1: 'False', w2: 'False' };

async function history() {
  const { code, stdout, stderr } = await plugin('history', '--json');
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

test("a node's fault is one Event at each end, and its condition", async () => {
  await replay(scenarioOf('forwarding-off'), async () => {
    await eventually(async () =>
      expect(await kubectl('describe', 'node', 'w1')).toMatch(/Warning +ForwardingOff .*IP forwarding is off/),
    );
    await eventually(async () => expect(await conditions()).toEqual({ ...NONE, w1: 'True' }));
  });
  await eventually(async () =>
    expect(await events(/./)).toEqual(['ForwardingOff Node/w1 x1', 'ForwardingOffEnded Node/w1 x1']),
  );
  await eventually(async () => expect(await conditions()).toEqual(NONE));
});

test('a DNS replica has its Events on its Pod', async () => {
  const scenario = scenarioOf('one-dns-replica-mute');
  const [pod] = await scenario.subjects();
  await replay(scenario, () =>
    eventually(async () =>
      expect(await kubectl('-n', 'kube-system', 'describe', 'pod', pod)).toMatch(/Warning +DnsReplicaFailing/),
    ),
  );
});

test("the cluster's fault is on the DaemonSet, and marks no node", async () => {
  await replay(scenarioOf('cloud-routes-missing'), async () => {
    await eventually(async () =>
      expect(await kubectl('-n', 'pathprobe', 'describe', 'daemonset', 'pathprobe-host')).toMatch(
        /Warning +PodRoutingBroken/,
      ),
    );
    await sleep(80_000);
    expect(await conditions()).toEqual(NONE);
  });
  await eventually(async () =>
    expect(await events(/PodRouting/)).toEqual([
      'PodRoutingBroken DaemonSet/pathprobe-host x1',
      'PodRoutingBrokenEnded DaemonSet/pathprobe-host x1',
    ]),
  );
});

test('a node that was cut off, and tells of it late, adds no second Event', async () => {
  await replay(scenarioOf('node-cut-off'), () =>
    eventually(async () => expect(await events(/NodeUnreachable/)).toHaveLength(1)),
  );
  await sleep(50_000);
  expect(await events(/NodeUnreachable/)).toEqual(['NodeUnreachable Node/w2 x1', 'NodeUnreachableEnded Node/w2 x1']);
});

test('an outage too short for a finding is in the history', async () => {
  // Whether two probes meet so short an outage is chance.
  await eventually(async () => {
    const since = new Date().toISOString();
    await fault('node-cut-off', 'on');
    await sleep(1500);
    await fault('node-cut-off', 'off');
    await sleep(15_000);
    expect((await history()).outages.filter(({ end, targets }) => end > since && targets.includes('w2'))).toHaveLength(
      1,
    );
  }, 300_000);
});

test('the history has each incident once, also after every agent was replaced', async () => {
  await healthy();
  // The short outages can add up to a flapping link, whose end the history learns a moment after the verdict.
  await eventually(async () => expect((await history()).findings.filter(({ end }) => !end)).toEqual([]));
  const before = await history();
  for (const cause of ['forwarding_off', 'dns_replica_failing', 'pod_routing_broken'])
    expect(
      before.findings.filter((finding) => finding.cause === cause),
      cause,
    ).toMatchObject([{ end: expect.any(String) }]);
  await restartAgents();
  await healthy();
  const after = await history();
  expect(after.findings).toEqual(before.findings);
  expect(Date.parse(after.since)).toBeLessThan(Date.parse(before.findings.at(-1).start));
  const { stdout } = await plugin('history');
  expect(stdout).toMatch(/reaches back to[^]*pathprobe_finding[^]*CRITICAL forwarding_off: w1/);
});
