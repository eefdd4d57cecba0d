import { EPOCH } from '../clock.ts';
import { addPlace, LONG_AGO, podAddresses } from '../world.ts';
import { later, repeat } from './timers.ts';
import { call, keepCalling, visit } from './traffic.ts';

// The applications' pods, Services and policies, and the servers outside that they depend on.

export const NAMESPACE = 'apps';
export const APP_PORT = 8080;
/** The other pods of a node have the addresses below this. */
const FIRST_ADDRESS = 128;
const PROBE = { everyMs: 5000, failures: 3 };
const GRACE_MS = 2000;

export const schedulable = (world) => world.nodes.filter(({ off, leaving, ready }) => ready && !off && !leaving);
export const anyNode = (world) => world.workloads.random.pick(schedulable(world)) ?? world.nodes[0];
export const podsOf = (world, app) => world.workloads.pods.filter((pod) => pod.app === app);

/** Keeps an address that no pod has on its node's routes. */
export const vacate = (world, { node, addresses }) => addPlace(world, { node, net: 'pod', addresses, isVacant: true });

/** Some plugins take the addresses in turn, and others the lowest that is free, which a pod may just have left. */
function freeAddresses(world, node) {
  for (let number = world.workloads.shape.reusesAddresses ? 0 : (node.lastAppAddress ?? 0) + 1; ; number++) {
    const addresses = podAddresses(world, node, FIRST_ADDRESS + (number % 120));
    if (world.places.get(addresses[0])?.isVacant === undefined && world.places.has(addresses[0])) continue;
    node.lastAppAddress = number;
    return addresses;
  }
}

function probeReadiness(world, pod) {
  let failures = 0;
  const probe = () => {
    if (pod.node.off) return;
    const target = { addresses: pod.addresses.slice(0, 1), port: pod.port };
    failures = call(world, pod.node.host, target, { tries: 2 }) ? 0 : failures + 1;
    const ready = failures === 0 || (pod.ready && failures < PROBE.failures);
    if (ready !== pod.ready) Object.assign(pod, { ready, readinessChanges: (pod.readinessChanges ?? 0) + 1 });
  };
  repeat(world, PROBE.everyMs, probe, () => !pod.isDeleted);
}

/** `ignores` is the share of SYNs that it drops. With `isProbed`, its kubelet decides whether it is ready. */
export function startPod(world, app, node, fields = {}) {
  const { workloads, clock } = world;
  const pod = addPlace(world, {
    node,
    net: 'pod',
    program: 'app',
    app,
    name: `${app}-${podsOf(world, app).length + workloads.deletions}`,
    addresses: freeAddresses(world, node),
    port: APP_PORT,
    listensOn: APP_PORT,
    createdAt: clock.now || LONG_AGO + workloads.random.between(0, 86_400_000),
    ready: clock.now === 0 || !fields.isProbed,
    ...fields,
  });
  workloads.pods.push(pod);
  if (pod.isProbed) probeReadiness(world, pod);
  return pod;
}

/** It leaves its Services at once, and serves for a moment longer. */
export function deletePod(world, pod) {
  const { workloads } = world;
  if (pod.terminating) return;
  pod.terminating = true;
  later(world, GRACE_MS, () => {
    pod.isDeleted = true;
    workloads.pods = workloads.pods.filter((other) => other !== pod);
    workloads.deletions++;
    vacate(world, pod);
  });
}

export function replacePod(world, pod, node = anyNode(world)) {
  const next = startPod(world, pod.app, node, { isProbed: pod.isProbed, hostPort: pod.hostPort });
  deletePod(world, pod);
  return next;
}

export function startClient(world, app, node, target, everyMs, how) {
  const pod = startPod(world, app, node);
  keepCalling(world, pod, target, everyMs, how);
  return pod;
}

export const isEndpoint = ({ ready, terminating, node }) => ready && !terminating && node.ready;

/** Notes the Service's ready endpoints, if they have changed. */
export function updateEndpoints(world, service) {
  const addresses = podsOf(world, service.name)
    .filter(isEndpoint)
    .map((pod) => pod.addresses[0]);
  if (addresses.join() === service.versions.at(-1)?.addresses.join()) return;
  service.versions.push({ at: world.clock.now || LONG_AGO, addresses });
}

/** A Service for the app of that name, with a pod on each of `nodes`. */
export function addService(world, name, nodes, { isProbed = false, ...fields } = {}) {
  const { workloads, families } = world;
  const number = ++workloads.addressesMade;
  const addresses = [`172.20.30.${number}`, `fd00:20::30:${number}`].slice(0, families.length);
  const service = { name, addresses, port: 80, targetPort: APP_PORT, versions: [], ...fields };
  for (const node of nodes) startPod(world, name, node, { isProbed });
  for (const address of addresses) workloads.services.set(address, service);
  updateEndpoints(world, service);
  return service;
}

export function addOutsideServer(world, fields = {}) {
  const number = ++world.workloads.addressesMade;
  const addresses = [`198.18.${number}.10`, `2001:db8:${number}::10`].slice(0, world.families.length);
  return addPlace(world, { program: 'app', addresses, port: 443, listensOn: 443, ...fields });
}

/** Gives what deletes it. */
export function addPolicy(world, name, app, direction, allows) {
  const { workloads, clock } = world;
  const policy = { name: `${NAMESPACE}/${name}`, app, direction, allows, changedAt: EPOCH + (clock.now || LONG_AGO) };
  workloads.policies.unshift(policy);
  return () => (workloads.policies = workloads.policies.filter((other) => other !== policy));
}

/** An app with a host port on one node, and its visitors. The port leads to `leadsTo`, which is at first its pod. */
export function addHostPort(world, app, node, port, everyMs) {
  const pod = startPod(world, app, node, { hostPort: port });
  const rule = { pod, leadsTo: pod };
  repeat(world, everyMs, () => visit(world, node, port, rule.leadsTo));
  return rule;
}
