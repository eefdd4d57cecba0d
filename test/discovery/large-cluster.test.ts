import { describe, expect, it } from 'vitest';
import { agentPod, agentSlices, daemonSet, installation } from '../support/fake-api-objects.ts';
import { agentOf, agentOn, agentsOn, cluster, NO_QUESTIONS, requestsFor } from './harness.ts';

const names = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => `n${from + index}`).sort();
const as = (number, variant = 'host') => ({
  variant,
  nodeName: `n${number}`,
  podName: `pathprobe-${variant}-n${number}`,
  podIps: agentOn(number, variant).addresses,
});
const slicesOf = (agents) => agentSlices(agents, { perSlice: 10 });
const podLists = (api, name) =>
  requestsFor(api, 'list', 'pods').filter(({ params }) => params.fieldSelector === `spec.nodeName=${name}`);
const watchedSlices = (api) =>
  [...api.watches]
    .map(({ request }) => request)
    .filter(({ resource, namespace }) => resource === 'endpointslices' && namespace === 'pathprobe')
    .map(({ params }) => params.fieldSelector?.replace('metadata.name=pathprobe-', '') ?? 'all')
    .sort();

/** Forty nodes in slices of ten count as large. */
async function large(number, more = {}) {
  const world = await cluster({ nodes: 40, perSlice: 10 });
  return { ...world, source: await world.started({ ...as(number), watchAllUpTo: 20, ...more }) };
}

describe('in a large cluster', () => {
  it('watches its own slice and the next, and has both agents of its own node', async () => {
    const { api, source, until } = await large(15);
    expect(source.current()).toMatchObject({ nodeCount: 40, groups: { own: names(11, 20), next: names(21, 30) } });
    expect(agentOf(source, 'n15', 'pod')).toMatchObject({ ...agentOn(15, 'pod'), instance: 'pathprobe-pod-n15' });
    expect(agentOf(source, 'n15', 'host').addresses).toHaveLength(2);
    await until(() => expect(watchedSlices(api)).toEqual(['host-ipv4-9474-001', 'host-ipv4-9474-002']));
    expect(source.freshness()).toEqual({ source: 'api', ageSeconds: 0, stale: false, problems: [] });
  });

  it('never makes etcd go through all Pods, even when it lists again', async () => {
    const { api, source, until } = await large(15);
    source.want({ ...NO_QUESTIONS, listAnew: true });
    await until(() => expect(podLists(api, 'n15').length).toBeGreaterThan(1));
    expect(requestsFor(api, 'list', 'pods').filter(({ params }) => params.resourceVersion !== '0')).toEqual([]);
  });

  it("wraps around, past the other family's slices", async () => {
    const { source } = await large(35);
    expect(source.current().groups).toMatchObject({ own: names(31, 40), next: names(1, 10) });
  });

  it('only the last group has sure probers, and any agent can read who is in it', async () => {
    expect((await large(35)).source.current().groups.sureProbers.toSorted()).toEqual(names(31, 40));
    const { source } = await large(15);
    expect(source.current().groups.sureProbers).toBeUndefined();
    expect((await source.readLastGroup()).map(({ instance }) => instance).sort()).toEqual(
      names(31, 40).map((node) => `pathprobe-pod-${node}`),
    );
  });

  it('reads the Pods of peers, and again when their entry in the slice changes', async () => {
    const { api, agents, source, until } = await large(15);
    source.want({ ...NO_QUESTIONS, peers: ['n16', 'n25'] });
    await until(() => expect(agentOf(source, 'n25', 'pod')).toMatchObject({ ...agentOn(25, 'pod'), ready: true }));
    expect(agentOf(source, 'n17', 'pod')).toBeUndefined();
    const replacement = agentOn(16, 'host', { pod: 'new' });
    api.remove(agentPod(agentOn(16, 'host')));
    api.put(
      agentPod(replacement),
      slicesOf(agents.map((agent) => (agent.node === 'n16' && agent.variant === 'host' ? replacement : agent))),
    );
    await until(
      () => expect(agentOf(source, 'n16', 'host')).toMatchObject({ instance: 'new', addresses: replacement.addresses }),
      5,
    );
  });

  it("follows a suspect's other variant through its replacement, and then calms down", async () => {
    const { api, source, until, pass } = await large(15);
    source.want({ ...NO_QUESTIONS, peers: ['n16'] });
    await until(() => expect(agentOf(source, 'n16', 'pod')).toBeDefined());
    api.put(agentPod(agentOn(16, 'pod', { terminating: true })));
    source.want({ ...NO_QUESTIONS, peers: ['n16'], suspects: ['n16'] });
    await until(() => expect(agentOf(source, 'n16', 'pod').terminating).toBe(true), 5);
    source.want({ ...NO_QUESTIONS, peers: ['n16'] });
    api.put(agentPod(agentOn(16, 'pod', { pod: 'new', addresses: ['127.2.7.7'] })));
    await until(
      () => expect(agentOf(source, 'n16', 'pod')).toMatchObject({ instance: 'new', addresses: ['127.2.7.7'] }),
      10,
    );
    const asked = podLists(api, 'n16').length;
    await pass(100);
    expect(podLists(api, 'n16').length - asked).toBeLessThanOrEqual(2);
  });

  it('finds its place again when it is moved, and when the next slice goes', async () => {
    const { api, agents, source, until } = await large(15);
    api.put(slicesOf([...agents.filter(({ node }) => node !== 'n15'), agentOn(15, 'host')]));
    await until(() =>
      expect(source.current().groups).toMatchObject({ own: ['n15', ...names(32, 40)], next: names(1, 10) }),
    );
    api.remove(slicesOf(agents).filter(({ metadata }) => metadata.name.endsWith('-000')));
    await until(() => expect(source.current().groups.next).toContain('n11'));
    await until(() => expect(watchedSlices(api)).toEqual(['host-ipv4-9474-001', 'host-ipv4-9474-003']));
  });

  it('notices a new slice after its own', async () => {
    const { api, source, until } = await large(35);
    api.put(slicesOf(agentsOn(41)));
    await until(() => expect(source.current().groups.next).toEqual(['n41']), 320);
  });

  it('has peers before it is listed itself, and its own group after', async () => {
    const { api, source, until } = await large(41);
    expect(source.current().groups.own).toEqual(['n41']);
    expect(source.current().groups.next).toHaveLength(10);
    api.put(slicesOf(agentsOn(42)));
    await until(() => expect(source.current().groups).toMatchObject({ own: ['n41', 'n42'], next: names(1, 10) }));
  });

  it('keeps its groups when every slice goes, and says so', async () => {
    const { api, agents, source, until } = await large(15);
    api.remove(slicesOf(agents));
    await until(() =>
      expect(source.freshness()).toMatchObject({ stale: true, problems: [expect.stringContaining('lists none')] }),
    );
    expect(source.current().groups).toEqual({ own: names(11, 20), next: names(21, 30) });
    api.put(slicesOf(agents));
    await until(() => expect(source.freshness()).toMatchObject({ stale: false, problems: [] }));
  });

  it('counts the Nodes when no DaemonSet tells the size', async () => {
    const { api, started } = await cluster({ nodes: 40, perSlice: 10 });
    api.remove(daemonSet('pathprobe', 'pathprobe-host'), daemonSet('pathprobe', 'pathprobe-pod'));
    expect((await started({ ...as(1), watchAllUpTo: 20 })).current()).toMatchObject({
      nodeCount: 40,
      groups: { own: names(1, 10) },
    });
  });

  it('switches both ways, with hysteresis, and never has an empty inventory', async () => {
    const { api, started, until, pass } = await cluster({ nodes: 40, perSlice: 10 });
    const source = await started({ ...as(1), watchAllUpTo: 40 });
    const resize = (nodes) => {
      api.remove(
        installation(agentsOn(41), { perSlice: 10 }).filter(
          ({ kind, metadata }) => kind === 'EndpointSlice' && metadata.name.endsWith('-004'),
        ),
      );
      api.put(installation(agentsOn(nodes), { perSlice: 10 }));
    };
    const sawPeers = () => expect(source.current().agents.length).toBeGreaterThanOrEqual(20);
    expect(source.current().groups).toBeUndefined();
    resize(41);
    await pass(5, sawPeers);
    await until(() => expect(source.current()).toMatchObject({ nodeCount: 41, groups: { own: names(1, 10) } }));
    resize(38);
    await until(() => expect(source.current().nodeCount).toBe(38), 320);
    expect(watchedSlices(api)).toHaveLength(2);
    resize(35);
    await until(() => expect(source.current().groups).toBeUndefined(), 320);
    expect(source.current().agents).toHaveLength(70);
    await until(() => expect(watchedSlices(api)).toEqual(['all']));
  });
});

describe('a rollout of both DaemonSets', () => {
  /** Every slice is rewritten as often at any size: once for each tenth of its pods. */
  async function bytesAt(nodes) {
    const { api, agents, started, pass } = await cluster({ nodes });
    const number = nodes - 150;
    const source = await started(as(number));
    source.want({ ...NO_QUESTIONS, peers: names(number + 1, number + 8) });
    const slices = agentSlices(agents);
    for (let tenth = 0; tenth < 10; tenth++) {
      const rolled = (index) => index % 10 === tenth;
      for (const slice of slices) {
        slice.endpoints = slice.endpoints.map((endpoint, index) =>
          rolled(index) && endpoint.nodeName !== `n${number}`
            ? { ...endpoint, targetRef: { ...endpoint.targetRef, name: `new-${endpoint.nodeName}` } }
            : endpoint,
        );
      }
      api.put(slices);
      await pass(2);
    }
    expect(source.current().nodeCount).toBe(nodes);
    expect(source.current().agents.length).toBeLessThan(220);
    expect(agentOf(source, `n${number + 1}`, 'host').instance).toBe(`new-n${number + 1}`);
    source.stop();
    return api.bytesSent;
  }

  it('sends an agent at most twice the bytes at 5,000 nodes as at 500', async () => {
    expect(await bytesAt(5000)).toBeLessThan(2 * (await bytesAt(500)));
  });
});
