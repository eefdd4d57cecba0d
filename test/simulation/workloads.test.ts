import * as v from 'valibot';
import { expect, test } from 'vitest';
import { flowNamesSchema } from '../../src/model/flow-names.ts';
import { Clock, withClock } from './clock.ts';
import { startControlPlane } from './control-plane.ts';
import { KINDS } from './faults/index.ts';
import { installAgents } from './lifecycle.ts';
import { randomFrom } from './random.ts';
import { drawShape } from './shape.ts';
import { startCapture } from './workloads/capture.ts';
import { addWorkloads } from './workloads/index.ts';
import { flowNamer } from './workloads/names.ts';
import { makeWorld } from './world.ts';

// What the simulated nodes show their agents. No agent runs here.

const SHAPE = { nodes: 5, loss: 0, dualStack: false, airGapped: false, churn: 'none' };

function quietWorld() {
  const random = randomFrom('workloads');
  return makeWorld(drawShape(random, [{ set: SHAPE }]), random, new Clock());
}

/** The handshakes that fail in a fault's first 20 s, each with its names, and with whether the faulty node saw it. */
function failuresOf(kind, workloads = {}) {
  const world = quietWorld();
  addWorkloads(world, { share: 1, readsPods: true, habits: 0, hasBridge: false, ...workloads });
  const fault = KINDS[kind].stage(world);
  return withClock(world.clock, randomFrom(kind), async () => {
    const failures = [];
    installAgents(world);
    startControlPlane(world);
    for (const node of world.nodes) {
      node.agents.host.state = 'running';
      startCapture(world, node.agents.host).onHandshake = (handshake) => {
        if (handshake.outcome === 'answered') return;
        const failure = { ...handshake, isFaulty: world.taken.has(node) };
        failures.push(failure);
        void flowNamer(
          world,
          node,
        )([handshake]).then(([names]) => {
          failure.names = names && v.parse(flowNamesSchema, names);
        });
      };
    }
    await world.clock.advance(10_000);
    expect(failures).toEqual([]);
    world.faults = [fault];
    fault.start?.();
    await world.clock.advance(20_000);
    return failures;
  });
}

const stale = { service: { name: 'orders', backend: 'absent' }, server: { kind: 'none', isInPodRange: true } };

test.for([
  ['stale-service-backend', { isFaulty: true, origin: 'pod', repeated: true, names: stale }],
  [
    'service-without-rule',
    { isFaulty: true, reached: 'network', masqueraded: true, names: { service: { usable: 2 } } },
  ],
  ['server-pod-cut-off', { isFaulty: true, origin: 'network', reached: 'node', outcome: 'lost' }],
  ['silent-backend', { isFaulty: true, origin: 'network', reached: 'pod', outcome: 'lost' }],
  ['silent-backend', { isFaulty: false, origin: 'pod', reached: 'network', names: { service: { backend: 'ready' } } }],
  ['new-pods-wrong-gateway-mac', { isFaulty: true, origin: 'node', reached: 'pod', outcome: 'answer_lost' }],
  ['masquerade-gone-for-some-pods', { isFaulty: true, reached: 'network', device: 'eth0', masqueraded: false }],
  ['stale-host-port', { isFaulty: true, origin: 'network', names: { hostPort: { isBackend: false } } }],
  ['policy-blocks-dns', { protocol: 'udp', names: { policy: { egress: [{ name: 'apps/tightened' }] } } }],
  ['node-cut-off', { isFaulty: true, outcome: 'lost', names: undefined }],
])('%s shows as it would on a node', async ([kind, failure]) => {
  const matching = (await failuresOf(kind)).filter((one) => matches(one, failure));
  expect(matching.length).toBeGreaterThan(1);
});

function matches(actual, wanted) {
  if (typeof wanted !== 'object') return actual === wanted;
  return Object.entries(wanted).every(([key, value]) => matches(actual?.[key], value));
}

test('without the right to read pods, only Services have names', async () => {
  const named = (await failuresOf('service-without-rule', { readsPods: false })).flatMap(({ names }) => names ?? []);
  expect([...new Set(named.flatMap(Object.keys))]).toEqual(['readAt', 'service']);
});

test("workloads leave the trial's other draws alone", async () => {
  const nextDraw = async (hasWorkloads) => {
    const world = quietWorld();
    if (hasWorkloads) addWorkloads(world, { habits: 15 });
    installAgents(world);
    startControlPlane(world);
    await world.clock.advance(70_000);
    return world.random.next();
  };
  expect(await nextDraw(true)).toBe(await nextDraw(false));
});
