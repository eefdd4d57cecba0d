import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { plugin } from './gates.ts';
import {
  addressOf,
  eventually,
  fault,
  inLab,
  installChart,
  kubectl,
  NODES,
  rolledOut,
  scrapeAll,
  startLab,
  stopLab,
  where,
} from './lab.ts';
import { diagnosed, healthy, named, putSettings, raisedSince, replay, resolved, restartAgents } from './replay.ts';
import { CUSTOM_CHECKS, INCIDENTS, OUR_OWN, RESTAGED, scenarioOf } from './scenarios.ts';
import { withLab } from './with-lab.ts';

describe('routed', () => {
  withLab();
  beforeAll(() => putSettings({ custom: CUSTOM_CHECKS }).then(restartAgents));

  test.each([...RESTAGED, ...OUR_OWN])('$fault is named $cause', (scenario) => replay(scenario));

  // These end while the verdict is pending, and the paths recover in any order.
  test.each(['node-drops-forwarded-packets', 'node-cut-off'])(
    '%s, when brief, is named rightly or not at all',
    async (name) => {
      const { cause, subjects } = await resolved(scenarioOf(name));
      await healthy();
      const since = new Date().toISOString();
      for (let lastsMs = 5000; lastsMs < 9000; lastsMs += 400) {
        await fault(name, 'on');
        await sleep(lastsMs);
        await fault(name, 'off');
        await sleep(14_000);
        await healthy();
      }
      // A link that drops again and again is also a lossy one.
      const right = [cause, 'packet_loss'].map((one) => `${one} ${subjects[0]}`);
      const raised = named(await raisedSince(since));
      expect(raised).toContain(right[0]);
      expect(raised.filter((finding) => !right.includes(finding))).toEqual([]);
    },
    600_000,
  );
});

describe('with the VXLAN overlay and the nftables proxy', () => {
  withLab({ LAB_OVERLAY: 'vxlan', LAB_PROXY: 'nftables' });

  // An overlay needs no routes in the cloud; its counterpart, a blocked port, is in overlay.long.ts.
  test.each([
    ...INCIDENTS.filter(({ fault }) => fault !== 'cloud-routes-missing'),
    scenarioOf('mtu-black-hole'),
    scenarioOf('kube-proxy-frozen'),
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
    const since = new Date().toISOString();
    await kubectl('drain', 'w2', '--ignore-daemonsets');
    await kubectl('delete', 'node', 'w2');
    await healthy(rest);
    await fault('kubelet-stopped', 'on');
    await fault('kubelet-stopped', 'off');
    await healthy();
    await kubectl('-n', 'pathprobe', 'delete', 'daemonset', 'pathprobe-pod', '--cascade=foreground');
    await healthy();
    expect(where(await scrapeAll(), { path: ['pod', 'service'] })).toEqual([]);
    expect(await raisedSince(since)).toEqual([]);
  });
});

describe('with a token', () => {
  beforeAll(async () => {
    await startLab();
    await installChart();
  });
  afterAll(stopLab);

  test('strangers are refused, while the agents and the plugin go on', async () => {
    const token = randomUUID();
    await kubectl('-n', 'pathprobe', 'create', 'secret', 'generic', 'pathprobe-token', `--from-literal=token=${token}`);
    await inLab(
      'helm',
      'upgrade',
      'pathprobe',
      'manifests/chart',
      '-n',
      'pathprobe',
      '--reuse-values',
      '--set',
      'token.secretName=pathprobe-token',
    );
    await rolledOut();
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
    expect(
      await kubectl('-n', 'pathprobe', 'logs', '-l', 'app.kubernetes.io/name=pathprobe', '--tail=-1'),
    ).not.toContain(token);
  });
});

describe('behind a balancer that checks only TCP', () => {
  withLab({ LAB_LB: '1' });

  test('an API server without etcd is named, though the balancer goes on feeding it', async () => {
    for (const mend of ['redirect-4443-output', 'balancer-snat']) await fault(mend, 'on');
    await replay(scenarioOf('apiserver-loses-etcd'));
  });
});
