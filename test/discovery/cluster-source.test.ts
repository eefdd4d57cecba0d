import { describe, expect, it, vi } from 'vitest';
import {
  agentPod,
  agentSlices,
  apiSlice,
  daemonSet,
  dnsSlice,
  node,
  service,
  slice,
} from '../support/fake-api-objects.ts';
import { agentOf, agentOn, cluster, NO_QUESTIONS, nodeOf, requestsFor } from './harness.ts';

const own = {
  podName: 'pathprobe-host-n1',
  podIps: agentOn(1, 'host').addresses,
  nodeIps: agentOn(1, 'host').addresses,
};

describe('the inventory', () => {
  it('is what the environment gives until the API answers, with the same instance after', async () => {
    const { api, start, until } = await cluster();
    const source = start(own);
    expect(source.current()).toMatchObject({
      node: 'n1',
      zone: '',
      nodeCount: 1,
      nodeAddresses: own.nodeIps,
      agents: [{ node: 'n1', variant: 'host', instance: own.podName, addresses: own.podIps }],
      api: { vip: api.endpoint, endpoints: [] },
      dns: { nameservers: [{ address: '127.3.0.10', port: 53 }], clusterDomain: 'example.test', replicas: [] },
    });
    expect(source.freshness()).toMatchObject({ source: 'environment', stale: true });
    await until(() => expect(source.freshness()).toEqual({ source: 'api', ageSeconds: 0, stale: false, problems: [] }));
    expect(agentOf(source, 'n1', 'host')).toMatchObject({ instance: own.podName, ready: true, zone: 'a' });
  });

  it('is whole after the first attempt, with both families of an agent merged', async () => {
    const { api, started } = await cluster();
    api.put(
      nodeOf(2, { controlPlane: true }),
      apiSlice(['127.1.0.2', '127.9.9.9'], 6443),
      dnsSlice([{ address: '127.2.9.1', pod: 'dns-a', node: 'n3' }], { port: 1053 }),
    );
    const inventory = (await started({ clusterDomain: 'set.test' })).current();
    expect(inventory).toMatchObject({
      zone: 'a',
      nodeCount: 3,
      nodeAddresses: own.nodeIps,
      api: {
        endpoints: [
          { address: '127.1.0.2', port: 6443, node: 'n2' },
          { address: '127.9.9.9', port: 6443, node: undefined },
        ],
      },
      dns: {
        clusterDomain: 'set.test',
        replicas: [{ address: '127.2.9.1', port: 1053, pod: 'dns-a', node: 'n3', ready: true, terminating: false }],
      },
      nodes: [{ name: 'n1', deleted: false, ready: true, leaving: false, kubeletPort: 10250 }],
    });
    expect(inventory.agents).toHaveLength(6);
    expect(inventory.agents).toContainEqual({
      ...agentOn(2, 'pod'),
      instance: 'pathprobe-pod-n2',
      echoPort: 9474,
      httpPort: 9473,
      ready: true,
      terminating: false,
    });
  });

  it("takes the VIP from the Service when the variable is a host's name", async () => {
    const { api, start, until } = await cluster();
    api.put(service('default', 'kubernetes', ['127.3.0.1'], [{ name: 'https', port: 443 }]));
    const source = start({ apiServer: { address: 'localhost', port: api.endpoint.port } });
    expect(source.current().api.vip).toBeUndefined();
    await until(() => expect(source.current().api.vip).toEqual({ address: '127.3.0.1', port: 443 }));
  });

  it('keeps an agent that is not ready or terminating, until a new pod takes its place', async () => {
    const { api, started, until } = await cluster();
    const source = await started();
    const old = agentOn(2, 'pod', { terminating: true });
    api.put(agentSlices([agentOn(1, 'pod'), old, agentOn(3, 'pod', { ready: false })]));
    await until(() => expect(agentOf(source, 'n2', 'pod').terminating).toBe(true));
    expect(agentOf(source, 'n3', 'pod')).toMatchObject({ ready: false, terminating: false });
    api.put(
      agentSlices([agentOn(1, 'pod'), old, agentOn(2, 'pod', { pod: 'new', ready: false, addresses: ['127.2.7.7'] })]),
    );
    await until(() =>
      expect(agentOf(source, 'n2', 'pod')).toMatchObject({ instance: 'new', addresses: ['127.2.7.7'] }),
    );
    expect(source.current().nodeCount).toBe(3);
  });

  it('stays the same object, and logs nothing, through heartbeats, renewed watches and refreshes', async () => {
    const { api, started, pass, logs } = await cluster();
    const source = await started();
    const [before, lines] = [source.current(), logs.length];
    api.put(nodeOf(1, { conditions: [{ type: 'Ready', status: 'True', lastHeartbeatTime: '2030-01-01T00:00:00Z' }] }));
    await pass(620, () => source.want(NO_QUESTIONS));
    expect(source.current()).toBe(before);
    expect(logs).toHaveLength(lines);
    expect(requestsFor(api, 'list', 'endpointslices')).toHaveLength(3);
    expect(api.requests.filter(({ resource }) => resource === 'pods')).toEqual([]);
    expect(requestsFor(api, 'watch', 'nodes').every(({ params }) => params.fieldSelector === 'metadata.name=n1')).toBe(
      true,
    );
  });

  it('lists a DNS replica once, and ignores a Service that has no DNS port', async () => {
    const { api, started } = await cluster();
    const replicas = [{ address: '127.2.9.1', pod: 'dns-a' }];
    api.put(
      dnsSlice(replicas),
      dnsSlice(replicas, { service: 'kube-dns-upstream' }),
      slice('kube-system', 'a-metrics', {
        service: 'metrics',
        labels: { 'k8s-app': 'kube-dns' },
        ports: [{ name: 'metrics', port: 9153 }],
        endpoints: replicas,
      }),
    );
    expect((await started()).current().dns.replicas).toMatchObject([{ pod: 'dns-a', port: 53 }]);
  });

  it('leaves no timer and no connection after stop()', async () => {
    const { api, started, until, pass } = await cluster();
    const source = await started({ ownService: true, fromHostAgent: async () => ({}) });
    source.want({ peers: ['n2'], suspects: ['n2', 'n3'], podNetwork: true, listAnew: false });
    await pass(1);
    source.want({ ...NO_QUESTIONS, listAnew: true });
    source.stop();
    await until(() => expect(api.connections).toBe(0));
    await pass(2);
    expect(vi.getTimerCount()).toBe(0);
  });
});

describe('control-plane nodes', () => {
  it('are found by all three labels, from the cache', async () => {
    const { api, started } = await cluster();
    api.put(
      nodeOf(1, { controlPlane: true, labels: { 'node-role.kubernetes.io/master': '' } }),
      nodeOf(2, { labels: { 'node-role.kubernetes.io/master': '' } }),
      nodeOf(3, { labels: { 'kubernetes.io/role': 'master' } }),
      nodeOf(4, { labels: { 'kubernetes.io/role': 'node' } }),
    );
    expect((await started()).current().controlPlane.map(({ name }) => name)).toEqual(['n1', 'n2', 'n3']);
    expect(requestsFor(api, 'list', 'nodes').map(({ params }) => params.resourceVersion)).toEqual(['0', '0', '0', '0']);
  });

  it('are looked for when a new address appears, also if the label comes later', async () => {
    const { api, started, until, pass } = await cluster();
    api.put(nodeOf(1, { controlPlane: true }));
    const source = await started();
    api.put(apiSlice(['127.1.0.1', '127.1.0.2'], 443));
    await pass(15);
    api.put(nodeOf(2, { controlPlane: true }));
    await until(() => expect(source.current().api.endpoints.map(({ node }) => node)).toEqual(['n1', 'n2']));
  });

  it('are refreshed now and then, and dropped at once when known to be deleted', async () => {
    const { api, started, until } = await cluster();
    const source = await started();
    api.put(nodeOf(3, { controlPlane: true }));
    await until(() => expect(source.current().controlPlane).toHaveLength(1), 700);
    api.remove(nodeOf(3));
    source.want({ ...NO_QUESTIONS, suspects: ['n3'] });
    await until(() => expect(source.current().controlPlane).toEqual([]), 20);
  });
});

describe('Services', () => {
  it('are found once they exist, and read again when asked to list anew', async () => {
    const { api, started, until } = await cluster();
    const web = { namespace: 'shop', name: 'web', port: 80 };
    const headless = { namespace: 'shop', name: 'db', port: 5432 };
    api.put(service('shop', 'db', ['None'], [{ port: 5432 }]));
    const source = await started({ ownService: true, services: [web, headless] });
    expect(source.current()).toMatchObject({
      ownService: undefined,
      services: [
        { ...web, clusterIps: [] },
        { ...headless, clusterIps: [] },
      ],
    });
    api.put(service('pathprobe', 'pathprobe', ['127.3.0.5', '2001:db8::5'], [{ port: 9474 }]));
    api.put(
      service(
        'shop',
        'web',
        ['127.3.0.6'],
        [
          { port: 443, nodePort: 30443 },
          { port: 80, nodePort: 30080 },
        ],
      ),
    );
    await until(() =>
      expect(source.current()).toMatchObject({
        ownService: { port: 9474, clusterIps: ['127.3.0.5', '2001:db8::5'] },
        services: [{ clusterIps: ['127.3.0.6'], nodePort: 30080 }, {}],
      }),
    );
    api.put(service('shop', 'web', ['127.3.0.7'], [{ port: 80 }]));
    source.want({ ...NO_QUESTIONS, listAnew: true });
    await until(() => expect(source.current().services[0].clusterIps).toEqual(['127.3.0.7']), 10);
  });
});

describe('what is read only for a finding', () => {
  it('a pod agent that waits for its sandbox', async () => {
    const { api, started, until } = await cluster();
    const source = await started();
    api.put(agentPod(agentOn(1, 'pod', { addresses: [] })), agentSlices([agentOn(2, 'pod')]));
    await until(() =>
      expect(source.current().podAgentWaiting).toEqual({ pod: 'pathprobe-pod-n1', since: '2024-01-01T00:00:00Z' }),
    );
    api.put(agentPod(agentOn(1, 'pod')), agentSlices([agentOn(1, 'pod')]));
    await until(() => expect([...api.watches].map(({ request }) => request.resource)).not.toContain('pods'));
    expect(source.current().podAgentWaiting).toBeUndefined();
  });

  it("suspects' Nodes, for as long as they are suspects", async () => {
    const { api, started, until, pass } = await cluster();
    const source = await started();
    source.want({ ...NO_QUESTIONS, suspects: ['n2', 'gone'] });
    await until(() =>
      expect(source.current().nodes).toMatchObject([
        { name: 'n1' },
        { name: 'gone', deleted: true },
        { name: 'n2', leaving: false },
      ]),
    );
    api.put(nodeOf(2, { unschedulable: true }));
    await until(() => expect(source.current().nodes[2].leaving).toBe(true));
    source.want(NO_QUESTIONS);
    expect(source.current().nodes).toHaveLength(1);
    await pass(15);
    const asked = requestsFor(api, 'get', 'nodes').length;
    await pass(60);
    expect(requestsFor(api, 'get', 'nodes')).toHaveLength(asked);
  });

  it('only so many suspects', async () => {
    const { api, started, pass } = await cluster();
    const source = await started();
    source.want({ ...NO_QUESTIONS, suspects: Array.from({ length: 500 }, (_, index) => `x${index}`) });
    await pass(5);
    expect(new Set(requestsFor(api, 'get', 'nodes').map(({ name }) => name)).size).toBe(24);
  });

  it('DaemonSets that a taint keeps off this node, though a page token expires', async () => {
    const { api, started, until } = await cluster();
    api.put(
      node('n1', { taints: [{ key: 'gpu', value: 'yes', effect: 'NoSchedule' }] }),
      Array.from({ length: 30 }, (_, index) => daemonSet('apps', `logs-${index}`)),
      daemonSet('a', 'cni', { hostNetwork: true }),
      daemonSet('kube-system', 'router', { hostNetwork: true }),
      daemonSet('kube-system', 'proxy', { hostNetwork: true, tolerations: [{ operator: 'Exists' }] }),
    );
    const source = await started();
    expect(requestsFor(api, 'list', 'daemonsets')).toEqual([]);
    let expiries = 1;
    api.intercept = ({ params }) => params.continue && expiries-- > 0 && 410;
    source.want({ ...NO_QUESTIONS, podNetwork: true });
    await until(() => expect(source.current().untoleratingDaemonSets).toEqual(['a/cni', 'kube-system/router']));
    expect(requestsFor(api, 'list', 'daemonsets')).toHaveLength(4);
    source.want(NO_QUESTIONS);
    expect(source.current().untoleratingDaemonSets).toBeUndefined();
  });
});
