import { once } from 'node:events';
import { createServer } from 'node:net';
import { describe, expect, it, onTestFinished } from 'vitest';
import { MAX_EVENT_BYTES } from '../../src/discovery/api/watch-stream.ts';
import { agentSlices, apiSlice, dnsSlice } from '../support/fake-api-objects.ts';
import { agentsOn, agentWatch, cluster, NO_QUESTIONS } from './harness.ts';

const FRESH = { source: 'api', ageSeconds: 0, stale: false, problems: [] };
const isAgentList = ({ verb, resource, namespace }) =>
  verb === 'list' && resource === 'endpointslices' && namespace === 'pathprobe';

/** A started source, with `join()` to add a fourth node and `recovered()` to see it arrive. */
async function running() {
  const world = await cluster();
  const source = await world.started();
  await world.pass(2);
  return {
    ...world,
    source,
    join: () => world.api.put(agentSlices(agentsOn(4))),
    recovered: (seconds = 15) =>
      world.until(() => {
        expect(source.current().nodeCount).toBe(4);
        expect(source.freshness()).toEqual(FRESH);
      }, seconds),
  };
}

describe('while the API is away', () => {
  it('keeps the inventory for five minutes, says why it is stale, logs it once and recovers', async () => {
    const { api, source, pass, logs, join, recovered } = await running();
    const before = source.current();
    logs.length = 0;
    await api.down();
    await pass(300);
    expect(source.current()).toBe(before);
    expect(source.freshness()).toMatchObject({
      source: 'api',
      stale: true,
      problems: [expect.stringContaining('ECONNREFUSED')],
    });
    expect(source.freshness().ageSeconds).toBeGreaterThan(290);
    join();
    await api.up();
    await recovered();
    expect(logs.map(({ event }) => event)).toEqual(['discovery_problem', 'discovery_recovered']);
  });

  it('starts, ends its first attempt, and fills in later', async () => {
    const { api, started, until, pass } = await cluster();
    await api.down();
    const source = await started();
    await pass(60);
    expect(source.freshness()).toMatchObject({
      source: 'environment',
      stale: true,
      problems: [expect.stringContaining('ECONNREFUSED')],
    });
    await api.up();
    await until(() => expect(source.freshness()).toEqual(FRESH), 20);
    expect(source.current().agents).toHaveLength(6);
  });

  it('backs off from a server that fails every request', async () => {
    const { api, pass } = await running();
    api.intercept = () => 500;
    api.dropConnections();
    await pass(120);
    expect(api.requests.filter(isAgentList).length).toBeGreaterThan(10);
    expect(api.requests.filter(isAgentList).length).toBeLessThan(40);
  });

  it('goes to an endpoint when the usual address fails, and comes back later', async () => {
    const { api, source, addServer, until, join, recovered } = await running();
    const other = await addServer();
    api.put(apiSlice([other.endpoint.address], other.endpoint.port));
    await until(() => expect(source.current().api.endpoints).toMatchObject([other.endpoint]));
    await api.down();
    join();
    await recovered();
    expect(agentWatch(other)).toBeDefined();
    await api.up();
    await until(() => expect(agentWatch(api)).toBeDefined(), 600);
  });

  it('gets past requests that hang', async () => {
    const { api, start, until } = await cluster();
    let hangs = 5;
    api.intercept = () => hangs-- > 0 && 'hang';
    const source = start();
    await until(() => expect(source.freshness()).toEqual(FRESH), 10);
  });

  it('ends its first attempt when no handshake is ever answered', async () => {
    const { started } = await cluster();
    const mute = createServer((socket) => socket.resume().on('error', () => {}));
    await once(mute.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void mute.close());
    const source = await started({ apiServer: { address: '127.0.0.1', port: mute.address().port } });
    expect(source.freshness()).toMatchObject({ source: 'environment', stale: true });
  });
});

describe('a watch', () => {
  it('that goes silent is replaced', async () => {
    const { api, join, recovered } = await running();
    agentWatch(api).silent = true;
    join();
    await recovered(140);
  });

  it('resumes from a bookmark, and ignores an event of a type that it does not know', async () => {
    const { api, until } = await running();
    const first = agentWatch(api);
    first.write('{"type":"NOVEL","object":{}}\n{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"9999"}}}\n');
    first.end();
    await until(() => expect(agentWatch(api).request.params.resourceVersion).toBe('9999'));
    expect(api.requests.filter(isAgentList)).toHaveLength(1);
  });

  it.each(['an event', 'a status'])('that gets 410 as %s lists again, and it is no problem', async (form) => {
    const { api, join, recovered, logs } = await running();
    const watch = agentWatch(api);
    let refusals = 1;
    watch.silent = true;
    join();
    if (form === 'an event') api.store.compact();
    else api.intercept = ({ verb }) => verb === 'watch' && refusals-- > 0 && 410;
    watch.silent = false;
    watch.end();
    await recovered();
    expect(logs.filter(({ level }) => level !== 'info')).toEqual([]);
  });

  it.each([
    ['is cut in mid-event', (watch) => [watch.write('{"type":"MODIFIED","obj'), watch.cut()]],
    ['ends in mid-event', (watch) => [watch.write('{"type":"MODIFIED","obj'), watch.end()]],
    ['sends what is not JSON', (watch) => watch.write('<html>\n')],
    ['sends an object of the wrong shape', (watch) => watch.write('{"type":"ADDED","object":{"metadata":7}}\n')],
    ['sends an endless event', (watch) => watch.write('x'.repeat(MAX_EVENT_BYTES + 1))],
    ['reports an error', (watch) => watch.write('{"type":"ERROR","object":{"code":504}}\n')],
  ])('that %s lists again', async (_, spoil) => {
    const { api, join, recovered } = await running();
    const watch = agentWatch(api);
    spoil(watch);
    watch.silent = true;
    join();
    await recovered(30);
  });

  it.each([
    ['ends at once', { body: '' }],
    ['is always too old', 410],
  ])('that %s is not repeated in a tight loop', async (_, answer) => {
    const { api, pass } = await running();
    api.intercept = ({ verb }) => verb === 'watch' && answer;
    api.dropConnections();
    await pass(60);
    expect(api.requests.filter(isAgentList).length).toBeLessThan(30);
  });

  it('leaves a server that has lost etcd, when asked to list anew', async () => {
    const { api, source, addServer, until, join, recovered } = await running();
    const other = await addServer();
    api.put(apiSlice([other.endpoint.address], other.endpoint.port));
    await until(() => expect(source.current().api.endpoints).toMatchObject([other.endpoint]));
    for (const watch of api.watches) watch.silent = true;
    api.intercept = ({ params }) => params.resourceVersion === undefined && 'hang';
    join();
    source.want({ ...NO_QUESTIONS, listAnew: true });
    await recovered();
    expect(agentWatch(other)).toBeDefined();
  });

  it('is made anew only rarely however often that is asked for', async () => {
    const { api, source, pass } = await running();
    await pass(300, () => source.want({ ...NO_QUESTIONS, listAnew: true }));
    expect(api.requests.filter(isAgentList).length).toBeGreaterThan(3);
    expect(api.requests.filter(isAgentList).length).toBeLessThan(10);
  });
});

describe('an answer', () => {
  it('of 429 holds back all requests for as long as it asks', async () => {
    const { api, source, pass, join, recovered } = await running();
    api.intercept = () => ({ status: 429, headers: { 'retry-after': '40' } });
    api.dropConnections();
    await pass(3);
    const asked = api.requests.length;
    api.intercept = undefined;
    source.want({ ...NO_QUESTIONS, suspects: ['n2'] });
    join();
    await pass(30);
    expect(api.requests).toHaveLength(asked);
    expect(source.freshness()).toMatchObject({ stale: true, problems: [expect.stringContaining('429')] });
    await recovered(40);
  });

  it.each([
    ['nodes', 'list and watch on nodes', false],
    ['services', 'get on services in namespace default', false],
    ['daemonsets', 'get on daemonsets.apps in namespace pathprobe', false],
    ['endpointslices', 'endpointslices.discovery.k8s.io in namespace kube-system', true],
  ])('of 403 for %s says what to grant, while the rest works', async (forbidden, grant, stale) => {
    const { api, started, until } = await cluster();
    api.intercept = ({ resource, namespace }) =>
      resource === forbidden && (!stale || namespace === 'kube-system') && 403;
    const source = await started();
    expect(source.current().agents).toHaveLength(6);
    expect(source.freshness()).toMatchObject({
      source: 'api',
      stale,
      problems: expect.arrayContaining([expect.stringContaining(grant)]),
    });
    api.intercept = undefined;
    await until(() => expect(source.freshness()).toEqual(FRESH), 15);
  });

  it('of 403 for everything leaves what the environment gives', async () => {
    const { api, started } = await cluster();
    api.intercept = () => 403;
    const source = await started({ variant: 'pod' });
    expect(source.current()).toMatchObject({ agents: [], api: { vip: api.endpoint } });
    expect(source.freshness()).toMatchObject({ source: 'environment', stale: true });
  });

  it.each([
    ['empty', { metadata: { resourceVersion: '1000' }, items: null }],
    ['not a list', { metadata: { resourceVersion: '1000' } }],
    ['cut short', '{"metadata":{"resourceVersion":"1000"},"items":['],
  ])('that is %s does not empty the cluster', async (_, body) => {
    const { api, source, until, join, recovered } = await running();
    api.intercept = (request) => isAgentList(request) && { body };
    agentWatch(api).cut();
    await until(() =>
      expect(source.freshness()).toMatchObject({
        stale: true,
        problems: [expect.stringContaining("agents' EndpointSlices")],
      }),
    );
    expect(source.current().agents).toHaveLength(6);
    api.intercept = undefined;
    agentWatch(api)?.cut();
    join();
    await recovered();
  });

  it('that there are no DNS replicas is believed', async () => {
    const { api, source, until } = await running();
    api.put(dnsSlice([{ address: '127.2.9.1', pod: 'dns-a' }]));
    await until(() => expect(source.current().dns.replicas).toHaveLength(1));
    api.put(dnsSlice([]));
    await until(() => expect(source.current().dns.replicas).toEqual([]));
    expect(source.freshness()).toEqual(FRESH);
  });
});

describe('credentials', () => {
  it('are followed as they rotate', async () => {
    const { api, join, recovered } = await running();
    api.rotateToken();
    api.rotateCertificate();
    api.dropConnections();
    join();
    await recovered();
  });

  it.each([
    ['of another CA', { publish: false }],
    ['for another name', { names: ['elsewhere.test'] }],
  ])('never reach a server with a certificate %s', async (_, certificate) => {
    const { api, started, pass } = await cluster();
    api.rotateCertificate(certificate);
    const source = await started();
    await pass(5);
    expect(api.requests).toEqual([]);
    expect(source.freshness().problems).toEqual([expect.stringMatching(/CERT/)]);
  });
});
