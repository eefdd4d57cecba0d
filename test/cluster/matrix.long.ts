import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { applyManifest, clusterVerdict, eventually, fault, kubectl, NODES, scrapeAll, startLab, stopLab, where } from './lab.ts';
import { diagnosed, healthy, named, raisedSince, replay } from './replay.ts';
import { FROM_THE_FIELD, INCIDENTS } from './scenarios.ts';

const byName = (name) => [...INCIDENTS, ...FROM_THE_FIELD].find(({ fault }) => fault === name);

function withLab(env) {
  beforeAll(async () => {
    await startLab(env);
    await applyManifest();
  });
  afterAll(stopLab);
}

describe('with the VXLAN overlay and the nftables proxy', () => {
  withLab({ LAB_OVERLAY: 'vxlan', LAB_PROXY: 'nftables' });

  // An overlay needs no routes in the cloud; its counterpart, a blocked port, is in the main suite.
  test.each([...INCIDENTS.filter(({ fault }) => fault !== 'cloud-routes-missing'), byName('mtu-black-hole'), byName('kube-proxy-frozen')])(
    '$fault is named $cause', (scenario) => replay(scenario));

  test('two unrelated faults are two findings', () => replay(byName('bridge-hairpin-off'), async () => {
    await fault('api-port-blocked', 'on');
    await eventually(async () => expect(named((await clusterVerdict()).findings)).toEqual(['service_hairpin_broken w1', 'api_server_unreachable cp2']));
    await fault('api-port-blocked', 'off');
  }, ['cp2']));

  test('a cut-off node stays named once it is NotReady, and through a rollout', () => replay(byName('node-cut-off'), async () => {
    await diagnosed({ cause: 'node_unreachable', says: /marks w2 NotReady/ }, ['w2']);
    await kubectl('-n', 'pathprobe', 'rollout', 'restart', 'daemonset');
    await eventually(async () => {
      const updated = await kubectl('-n', 'pathprobe', 'get', 'daemonsets', '-o', 'jsonpath={.items[*].status.updatedNumberScheduled}/{.items[*].status.numberReady}');
      expect(updated).toBe('4 4/4 4');
    }, 180_000);
    await diagnosed({ cause: 'node_unreachable' }, ['w2']);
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

describe('behind a balancer that checks only TCP', () => {
  withLab({ LAB_LB: '1' });

  test('an API server without etcd is named, though the balancer goes on feeding it', async () => {
    for (const mend of ['redirect-4443-output', 'balancer-snat']) await fault(mend, 'on');
    await replay(byName('apiserver-loses-etcd'));
  });
});
