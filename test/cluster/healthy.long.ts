import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { helmTest } from './gates.ts';
import {
  agentPods,
  clusterVerdict,
  curlOn,
  eventually,
  fault,
  installChart,
  isOwnProbe,
  kubectl,
  NODES,
  scrapeAll,
  startLab,
  stopLab,
  upgradeChart,
  where,
  whileOn,
} from './lab.ts';
import { enforcedOn } from './policies.ts';
import { notCheckedIn } from './profile-suite.ts';
import { staysQuiet } from './quiet.ts';
import { diagnosed, healthy, replay } from './replay.ts';
import { BLINDING } from './scenarios.ts';
import { restartAgents } from './settings.ts';
import { undoLater } from './with-lab.ts';

// Odd but healthy set-ups, on the default lab, with applications running. None may page.

beforeAll(async () => {
  await startLab();
  await installChart();
  await fault('healthy-noisy-workloads', 'on');
});
afterAll(stopLab);

const ask = async (pod, route) => JSON.parse(await curlOn(pod.node, `http://${pod.address}:9473${route}`));

/** From all ten agents, since a pod agent that is cut off draws its own conclusions. */
async function pagesSince(since) {
  const histories = await Promise.all((await agentPods()).map((pod) => ask(pod, '/v1/history')));
  return histories.flatMap(({ findings }) =>
    findings.filter(({ detected, severity }) => detected >= since && severity === 'critical'),
  );
}

/** Three rounds of the MTU probes. */
const WATCH_MS = 30_000;

test.each([
  [['healthy-plugin-restart', 'healthy-route-mtu', 'healthy-masquerade']],
  [['healthy-local-default-route', 'healthy-agents-throttled']],
  [['healthy-path-mtu-forgotten', 'plugin-startup-taint']],
])('no probe fails and nothing is found with %j', async (names) => {
  await healthy();
  await whileOn(names, () => staysQuiet(() => sleep(WATCH_MS)));
});

test.each(BLINDING)('$fault is one warning, $cause', async (scenario) => {
  const since = new Date().toISOString();
  const blinded = async () => (await clusterVerdict()).notChecked.filter(({ path }) => path !== 'dns_upstream');
  await replay(scenario, () => eventually(async () => expect(await blinded()).not.toEqual([])));
  expect(await pagesSince(since)).toEqual([]);
});

test('a slow image pull is no finding', async () => {
  await healthy();
  await whileOn(['healthy-slow-image-pull'], () => staysQuiet(() => sleep(75_000)));
});

test("a new pod agent probes nothing until the plugin's start-up taint has gone, and is then replaced", async () => {
  const onW2 = async () => (await agentPods()).find(({ node, variant }) => node === 'w2' && variant === 'pod');
  const checksOnW2 = async () =>
    (await ask(await onW2(), '/v1/report')).agents.find(({ variant }) => variant === 'pod');
  await healthy();
  let early;
  await whileOn(['plugin-startup-taint'], async () => {
    await eventually(async () => kubectl('-n', 'pathprobe', 'delete', 'pod', (await onW2()).name));
    await eventually(async () => expect((await checksOnW2()).notChecked[0]?.reason).toBe('waiting'));
    await healthy();
    expect((await checksOnW2()).checks).toEqual([]);
    early = (await onW2()).name;
  });
  await eventually(async () => expect((await onW2()).name).not.toBe(early));
  await eventually(async () => expect((await checksOnW2()).checks).not.toEqual([]));
});

test("the chart's policy selects no pod on a node's network, and new agents under it miss only ICMP", async () => {
  await healthy();
  undoLater(() => upgradeChart('--set', 'networkPolicy.enabled=false'));
  await staysQuiet(async () => {
    await upgradeChart('--set', 'networkPolicy.enabled=true');
    await enforcedOn(NODES);
    // Connections that were open before the policy stay open.
    await restartAgents();
    await sleep(WATCH_MS);
  });
  // A policy cannot name ICMP.
  const denied = (await clusterVerdict()).notChecked.filter(({ reason }) => reason === 'policy');
  expect(new Set(denied.map(({ protocol }) => protocol))).toEqual(new Set(['icmp']));

  const { matchLabels, matchExpressions } = JSON.parse(
    await kubectl('-n', 'pathprobe', 'get', 'networkpolicy', 'pathprobe', '-o', 'json'),
  ).spec.podSelector;
  const selector = [
    ...Object.entries(matchLabels).map((pair) => pair.join('=')),
    ...matchExpressions.map(({ key, operator, values }) => `${key} ${operator.toLowerCase()} (${values})`),
  ];
  const { items } = JSON.parse(await kubectl('-n', 'pathprobe', 'get', 'pods', '-l', selector.join(), '-o', 'json'));
  expect(items.map(({ spec }) => spec.hostNetwork ?? false)).toEqual(Array(5).fill(false));
  expect(await helmTest()).toMatchObject({ code: 0 });
});

test('a firewall from before the install is not checked, and can be acknowledged', async () => {
  const ratiosAreOne = async () =>
    expect(
      where(await scrapeAll(), { name: 'pathprobe_success_ratio' })
        .filter(isOwnProbe)
        .filter(({ value }) => value !== 1),
    ).toEqual([]);
  await whileOn(['healthy-pods-barred-from-nodes'], async () => {
    await kubectl('-n', 'pathprobe', 'delete', 'daemonsets', '--all', '--cascade=foreground');
    await upgradeChart();
    await diagnosed({
      cause: 'path_not_checked',
      severity: 'warning',
      subjects: ['cluster'],
      says: /9474 from pods to nodes/,
    });
    await eventually(ratiosAreOne);
    expect(await pagesSince('')).toEqual([]);

    await upgradeChart('--set', 'settings.acknowledge={node_ip}', '--set', 'settings.disable={mtu/ipv6}');
    await eventually(async () => {
      const verdict = await clusterVerdict();
      expect(verdict).toMatchObject({ status: 'ok', settled: true });
      expect(notCheckedIn(verdict)).toEqual(expect.arrayContaining(['node_ip tcp ipv4', 'mtu any ipv6']));
    }, 180_000);
    expect(where(await scrapeAll(), { name: 'pathprobe_success_ratio', path: 'mtu', family: 'ipv6' })).toEqual([]);
    expect(await pagesSince('')).toEqual([]);
  });
});
