import { describe, expect, it, vi } from 'vitest';
import { envelope, PROTOCOL_VERSION } from '../../src/peers/protocol.ts';
import { agentSlices, apiSlice, service } from '../support/fake-api-objects.ts';
import { agentsOn, cluster } from './harness.ts';

const shared = (source) => JSON.parse(JSON.stringify({ inventory: source.current(), freshness: source.freshness() }));

/** A host agent that reaches the API, and a server for its pod agent that is down. */
async function node() {
  const world = await cluster();
  const host = await world.started();
  const forPods = await world.addServer();
  await forPods.down();
  // Or the pod agent would learn a way around from the host agent.
  world.api.put(apiSlice([forPods.endpoint.address], forPods.endpoint.port));
  await world.until(() => expect(host.current().api.endpoints).toMatchObject([forPods.endpoint]));
  const answer = () => {
    const document = shared(host);
    document.inventory.api.vip = forPods.endpoint;
    return document;
  };
  return {
    ...world,
    host,
    forPods,
    answer,
    pod: (fetch, protocol = PROTOCOL_VERSION) =>
      world.started({
        variant: 'pod',
        apiServer: forPods.endpoint,
        fromHostAgent: async () => ({ ...envelope(host.current(), await fetch()), protocol }),
      }),
  };
}

describe("the host agent's inventory", () => {
  it('serves from the first attempt until the API answers, with own nameservers', async () => {
    const { api, forPods, answer, pod, until, pass } = await node();
    const fetch = vi.fn(async () => {
      const document = answer();
      document.inventory.dns.nameservers = [{ address: '127.9.9.9', port: 53 }];
      document.inventory.novel = true;
      return document;
    });
    const source = await pod(fetch);
    expect(source.freshness()).toMatchObject({
      source: 'host-agent',
      stale: false,
      problems: [expect.stringContaining('ECONNREFUSED')],
    });
    expect(source.current().agents).toHaveLength(6);
    expect(source.current().dns.nameservers).toEqual([{ address: '127.3.0.10', port: 53 }]);
    expect(source.current()).not.toHaveProperty('novel');
    const before = source.current();
    await pass(10);
    expect(source.current()).toBe(before);

    api.put(agentSlices(agentsOn(4)));
    await until(() => expect(source.current().nodeCount).toBe(4), 10);
    await forPods.up();
    await until(() => expect(source.freshness()).toMatchObject({ source: 'api', problems: [] }));
    fetch.mockClear();
    await pass(20);
    expect(fetch).not.toHaveBeenCalled();
  });

  it('replaces an own one that has gone stale, and ages when the host agent falls silent', async () => {
    const { api, forPods, answer, pod, until } = await node();
    let silent = false;
    api.put(service('default', 'kubernetes', [forPods.endpoint.address], [{ port: forPods.endpoint.port }]));
    await forPods.up();
    const source = await pod(() => (silent ? new Promise(() => {}) : Promise.resolve(answer())));
    await forPods.down();
    await until(() => expect(source.freshness()).toMatchObject({ source: 'host-agent', stale: false }));
    silent = true;
    await until(() => expect(source.freshness()).toMatchObject({ source: 'host-agent', stale: true }));
    expect(source.current().agents).toHaveLength(6);
  });

  it('shows the way to an API server that can be reached', async () => {
    const { host, pod, until } = await node();
    const source = await pod(async () => shared(host));
    await until(() => expect(source.freshness()).toMatchObject({ source: 'api', stale: false }));
  });

  it('is of no use from a host agent of another version', async () => {
    const { answer, pod, pass } = await node();
    const source = await pod(async () => answer(), PROTOCOL_VERSION + 1);
    await pass(5);
    expect(source.freshness().source).toBe('environment');
  });

  it.each([
    ['is no object', () => 'hello'],
    ['is of another node', (document) => ({ ...document, inventory: { ...document.inventory, node: 'n2' } })],
    [
      'knows only its environment',
      (document) => ({ ...document, freshness: { ...document.freshness, source: 'environment' } }),
    ],
    [
      'has a name for an address',
      (document) => ({ ...document, inventory: { ...document.inventory, nodeAddresses: ['host.test'] } }),
    ],
    [
      'has an escape in a name',
      (document) => ({ ...document, inventory: { ...document.inventory, zone: '\u001b[2J' } }),
    ],
    [
      'is too long',
      (document) => ({
        ...document,
        inventory: { ...document.inventory, agents: Array(30_000).fill(document.inventory.agents[0]) },
      }),
    ],
  ])('is refused if it %s', async (_, spoil) => {
    const { answer, pod, pass } = await node();
    const source = await pod(async () => spoil(answer()));
    await pass(5);
    expect(source.freshness().source).toBe('environment');
  });
});
