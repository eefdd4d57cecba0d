import { runAgent } from './agents.ts';
import { publish, reachesApi, registerNode } from './control-plane.ts';
import { restartProxy } from './kube-proxy.ts';
import { addNode, addPod } from './world.ts';

// Agents and nodes that come and go.

const VARIANTS = ['host', 'pod'];
/** An agent that leaves goes on answering, so that its peers hear the goodbye. */
const GOODBYE_MS = 6250;

/** The pod has its address, and nothing listens yet. It is also the owner of the agent's timers. */
export function createAgent(world, node, variant) {
  const place = variant === 'host' ? node.host : addPod(world, node, 'agent');
  const instance = `${variant}-${node.name}-${world.random.between(0, 1e6)}`;
  const pod = { node, variant, place, instance, ready: false, terminating: false, state: 'stopped', held: [] };
  place.agent = node.agents[variant] = pod;
  return pod;
}

function run(world, pod) {
  if (pod.node.off) return;
  pod.state = 'running';
  // For the rest of this event, since the agent sets its first timers from a promise.
  world.clock.owner = pod;
  runAgent(world, pod);
}

/** The agents that are there from the start. They start out of step, but all listen before any probes. */
export function startAgents(world) {
  for (const { agents } of world.nodes)
    for (const pod of Object.values(agents)) world.clock.after(world.random.next(), () => run(world, pod));
}

export function installAgents(world) {
  for (const node of world.nodes) for (const variant of VARIANTS) createAgent(world, node, variant).ready = true;
}

export function launchAgent(world, node, variant) {
  const { clock, random } = world;
  const pod = createAgent(world, node, variant);
  publish(world);
  const startMs = random.between(1000, 3000);
  clock.after(startMs, () => run(world, pod));
  clock.after(startMs + random.between(1000, 3000), () => {
    pod.ready = true;
    publish(world);
  });
}

export function deleteAgent(world, pod, then) {
  pod.terminating = true;
  publish(world);
  if (pod.state === 'running') world.clock.as(pod, pod.leave);
  world.clock.after(GOODBYE_MS, () => {
    pod.state = 'stopped';
    pod.node.agents[pod.variant] = undefined;
    if (pod.variant === 'pod') for (const address of pod.place.addresses) world.places.delete(address);
    publish(world);
    then?.();
  });
}

/** `downMs` is the time that its replacement waits for the image. */
export function replaceAgent(world, pod, downMs = 1000) {
  deleteAgent(world, pod, () => world.clock.after(downMs, () => launchAgent(world, pod.node, pod.variant)));
}

/** As when both DaemonSets are deleted and applied again. Nobody is left to hand anything on. */
export function restartAll(world) {
  for (const { agents } of world.nodes) for (const pod of Object.values(agents)) replaceAgent(world, pod, 5000);
}

/** It says no goodbye, and the kubelet starts its container again in the same pod. */
export function crashAgent(world, pod) {
  pod.state = 'stopped';
  const again = { ...pod, held: [] };
  pod.place.agent = pod.node.agents[pod.variant] = again;
  world.clock.after(world.random.between(1000, 15_000), () => run(world, again));
}

/** As a supervisor does it: peers hear the goodbye, and the inventory does not change. */
export function restartInPlace(world, pod) {
  world.clock.as(pod, pod.leave);
  world.clock.after(GOODBYE_MS, () => crashAgent(world, pod));
}

export function pauseAgent(pod) {
  if (pod?.state === 'running') pod.state = 'paused';
}

export function resumeAgent(world, pod) {
  if (pod?.state === 'paused') world.clock.resume(pod);
}

export function switchOff(node) {
  node.off = true;
  for (const pod of Object.values(node.agents)) if (pod) pod.state = 'stopped';
}

/** Replaces the agents of one node after another. Each DaemonSet goes at its own pace. */
export function rollOut(world, nodes) {
  const { clock, random } = world;
  const roll = (variant, [node, ...rest]) => {
    if (!node) return;
    const pod = node.agents[variant];
    if (!pod?.ready || pod.terminating || !reachesApi(world, node)) return roll(variant, rest);
    deleteAgent(world, pod, () =>
      clock.after(random.between(500, 3000), () => {
        launchAgent(world, node, variant);
        clock.after(6000, () => roll(variant, rest));
      }),
    );
  };
  for (const variant of VARIANTS) clock.after(random.between(0, 2000), () => roll(variant, random.shuffled(nodes)));
}

export function cordon(world, node, taint) {
  world.removed.add(node.name);
  node.leaving = true;
  node.taints = [taint];
  publish(world);
}

/** As an autoscaler does it. The agents may get no time for a goodbye, and the Node outlives the machine. */
export function scaleDown(world, node) {
  const { clock, random } = world;
  cordon(world, node, 'ToBeDeletedByClusterAutoscaler=1:NoSchedule');
  const offMs = random.between(8000, 12_000);
  if (random.chance(0.5)) for (const pod of Object.values(node.agents)) if (pod) deleteAgent(world, pod);
  clock.after(offMs, () => switchOff(node));
  clock.after(offMs + random.between(15_000, 70_000), () => {
    world.nodes = world.nodes.filter((other) => other !== node);
    publish(world);
  });
}

export function scaleUp(world) {
  const { clock, random } = world;
  const node = addNode(world, random.pick(world.nodes).zone, clock.now);
  publish(world);
  registerNode(world, node);
  clock.after(random.between(2000, 5000), () => launchAgent(world, node, 'host'));
  clock.after(random.between(5000, 25_000), () => launchAgent(world, node, 'pod'));
  return node;
}

/** For as long as the trial runs: a node joins, the agents roll, a kube-proxy restarts, and the node goes again. */
export function churnForEver(world) {
  const { clock, random } = world;
  const staying = world.nodes.filter(({ leaving }) => !leaving);
  const node = scaleUp(world);
  clock.after(random.between(0, 60_000), () => rollOut(world, staying));
  clock.after(random.between(0, 240_000), () =>
    restartProxy(world, random.pick(staying), random.between(2000, 20_000)),
  );
  clock.after(random.between(60_000, 240_000), () => scaleDown(world, node));
  clock.after(random.between(300_000, 400_000), () => churnForEver(world));
}
