import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as realPause } from 'node:timers/promises';
import { assert, onTestFinished, vi } from 'vitest';
import { startClusterSource } from '../../src/discovery/cluster-source.ts';
import { startFakeApi } from '../support/fake-api.ts';
import { installation, node } from '../support/fake-api-objects.ts';
import { settingsWith } from '../support/settings.ts';

// Discovery only reads of agents and nodes and never dials them, so their addresses are made up.

export const NO_QUESTIONS = { peers: [], suspects: [], podNetwork: false, listAnew: false };

export const agentOn = (number, variant, more = {}) => ({
  node: `n${number}`,
  variant,
  zone: number % 2 ? 'a' : 'b',
  addresses: [
    `127.${variant === 'host' ? 1 : 2}.${number >> 8}.${number & 255}`,
    `2001:db8:${variant === 'host' ? 1 : 2}::${number}`,
  ],
  ...more,
});

export const agentsOn = (count) =>
  Array.from({ length: count }, (_, index) => [agentOn(index + 1, 'host'), agentOn(index + 1, 'pod')]).flat();

export const nodeOf = (number, more = {}) => node(`n${number}`, { ...agentOn(number, 'host'), ...more });

/**
 * A stand-in cluster and a clock that the test turns. Sockets are real, so the clock moves only while they are quiet:
 * minutes pass in moments, and a slow machine sets off no deadline.
 */
export async function cluster({ nodes = 3, perSlice } = {}) {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'performance', 'Date'] });
  const api = await startFakeApi();
  const servers = [api];
  const sources = [];
  const logs = [];
  const agents = agentsOn(nodes);
  const resolvConf = join(api.serviceAccountDir, 'resolv.conf');
  writeFileSync(resolvConf, 'nameserver 127.3.0.10\nsearch pathprobe.svc.example.test svc.example.test example.test\n');
  api.put(
    Array.from({ length: Math.min(nodes, 50) }, (_, index) => nodeOf(index + 1)),
    installation(agents, { perSlice }),
  );
  onTestFinished(async () => {
    for (const source of sources) source.stop();
    for (const server of servers) await server.stop();
    vi.useRealTimers();
  });

  async function step(ms) {
    const activity = () => servers.reduce((sum, server) => sum + server.activity, 0);
    for (let quiet = 0, seen = activity(); quiet < 8; seen = activity()) {
      await new Promise(setImmediate);
      quiet = activity() === seen ? quiet + 1 : 0;
    }
    vi.advanceTimersByTime(ms);
  }

  /** Turns the clock until `check` no longer throws. */
  async function until(check, seconds = 60) {
    for (const end = performance.now() + seconds * 1000; ; await step(50)) {
      try {
        return check();
      } catch (error) {
        if (performance.now() > end) throw error;
        if (performance.now() % 1000 === 0) await realPause(0);
      }
    }
  }

  async function pass(seconds, each = () => {}) {
    for (let left = seconds * 1000; left > 0; left -= 200) {
      each();
      await step(200);
    }
  }

  function start({ apiServer = api.endpoint, fromHostAgent, mayWatchCluster, ...overrides } = {}) {
    const settings = settingsWith({
      variant: 'host',
      nodeName: 'n1',
      ownService: false,
      serviceAccountDir: api.serviceAccountDir,
      resolvConf,
      ...overrides,
    });
    const source = startClusterSource({
      settings,
      apiServer,
      fromHostAgent,
      mayWatchCluster,
      log: (level, event, fields) => logs.push({ level, event, ...fields }),
    });
    /** As a reload does. */
    source.changeSettings = (changes) => {
      Object.assign(settings, changes);
      source.settingsChanged();
    };
    sources.push(source);
    return source;
  }

  async function attempted(source) {
    let done = false;
    void source.firstAttempt.then(() => (done = true));
    await until(() => done || assert.fail('the first attempt has not ended'));
    return source;
  }

  return {
    api,
    agents,
    logs,
    until,
    pass,
    start,
    started: (overrides) => attempted(start(overrides)),
    async addServer() {
      servers.push(await startFakeApi({ sibling: api }));
      return servers.at(-1);
    },
  };
}

export const requestsFor = (api, verb, resource) =>
  api.requests.filter((request) => request.verb === verb && request.resource === resource);

export const agentWatch = (api) =>
  [...api.watches].find(({ request }) => request.resource === 'endpointslices' && request.namespace === 'pathprobe');

export const agentOf = (source, name, variant) =>
  source.current().agents.find((agent) => agent.node === name && agent.variant === variant);
