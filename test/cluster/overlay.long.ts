import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { helmTest, plugin } from './gates.ts';
import {
  addressOf,
  eventually,
  fault,
  inLab,
  installChart,
  kubectl,
  NODES,
  scrapeAll,
  startLab,
  stopLab,
  upgradeChart,
  where,
} from './lab.ts';
import { diagnosed, healthy, raisedSince, replay } from './replay.ts';
import { INCIDENTS, OVERLAY_BLOCKED, scenarioOf, TUNNEL_DELETED, VXLAN_CHECKSUM } from './scenarios.ts';
import { undoLater } from './with-lab.ts';
import { workloadFault } from './workload-scenarios.ts';

// A VXLAN overlay and the nftables proxy, installed with Helm.

beforeAll(async () => {
  await startLab({ LAB_OVERLAY: 'vxlan', LAB_PROXY: 'nftables' });
  await installChart('--set', 'test.wait=20s');
});
afterAll(stopLab);

test('helm test passes', async () => {
  await healthy();
  expect(await helmTest()).toMatchObject({ code: 0, stdout: expect.stringMatching(/^OK /m) });
});

test('a blocked overlay port is named, and helm test fails', () =>
  replay(OVERLAY_BLOCKED, async () => {
    expect((await helmTest()).code).toBe(1);
    expect(await kubectl('-n', 'pathprobe', 'logs', 'pathprobe-test')).toContain('pod_routing_broken');
  }));

// An overlay needs no routes in the cloud; its counterpart is the blocked port.
test.each([
  ...INCIDENTS.filter(({ fault }) => fault !== 'cloud-routes-missing'),
  VXLAN_CHECKSUM,
  TUNNEL_DELETED,
  scenarioOf('mtu-black-hole'),
  scenarioOf('kube-proxy-frozen'),
  workloadFault('stale-service-backend'),
])('$fault is named $cause', (scenario) => replay(scenario));

test('a cut-off node stays named once it is NotReady, and through a rollout', () =>
  replay(scenarioOf('node-cut-off'), async () => {
    await diagnosed({ cause: 'node_unreachable', says: /marks w2 NotReady/, subjects: ['w2'] });
    await kubectl('-n', 'pathprobe', 'rollout', 'restart', 'daemonset');
    await eventually(async () => {
      const updated = await kubectl(
        '-n',
        'pathprobe',
        'get',
        'daemonsets',
        '-o',
        'jsonpath={.items[*].status.updatedNumberScheduled}/{.items[*].status.numberReady}',
      );
      expect(updated).toBe('4 4/4 4');
    }, 180_000);
    await diagnosed({ cause: 'node_unreachable', subjects: ['w2'] });
  }));

test('a node that is deleted and joins again, and a cluster with one variant, are no incidents', async () => {
  const rest = NODES.filter((node) => node !== 'w2');
  await healthy();
  const since = new Date().toISOString();
  await kubectl('drain', 'w2', '--ignore-daemonsets');
  await kubectl('delete', 'node', 'w2');
  await healthy(rest);
  await fault('kubelet-stopped', 'on');
  await fault('kubelet-stopped', 'off');
  await healthy();
  undoLater(upgradeChart);
  await kubectl('-n', 'pathprobe', 'delete', 'daemonset', 'pathprobe-pod', '--cascade=foreground');
  await healthy();
  const names = where(await scrapeAll(), { path: ['pod', 'service'] }).map(({ name }) => name);
  expect(new Set(names)).toEqual(new Set(['pathprobe_not_checked']));
  expect(await raisedSince(since)).toEqual([]);
});

test('with a token, strangers are refused, while the agents and the plugin go on', async () => {
  const token = randomUUID();
  await kubectl('-n', 'pathprobe', 'create', 'secret', 'generic', 'pathprobe-token', `--from-literal=token=${token}`);
  undoLater(() => kubectl('-n', 'pathprobe', 'delete', 'secret', 'pathprobe-token'));
  undoLater(() => upgradeChart('--set', 'token.secretName='));
  await upgradeChart('--set', 'token.secretName=pathprobe-token');
  const codeOf = (route, ...flags) =>
    inLab('curl', '-s', '-o', '/dev/null', '-w', '%{http_code}', ...flags, `${addressOf('w1')}:9473${route}`);
  expect([
    await codeOf('/metrics'),
    await codeOf('/healthz'),
    await codeOf('/metrics', '--oauth2-bearer', token),
  ]).toEqual(['401', '200', '200']);
  const status = await plugin('status', '--wait', '2m', '--json');
  expect(status.code, status.stderr).toBe(0);
  expect(JSON.parse(status.stdout).nodes.map((node) => node.status)).toEqual(NODES.map(() => 'ok'));
  expect(await kubectl('-n', 'pathprobe', 'logs', '-l', 'app.kubernetes.io/name=pathprobe', '--tail=-1')).not.toContain(
    token,
  );
});
