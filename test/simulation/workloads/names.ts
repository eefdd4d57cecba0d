import { EPOCH } from '../clock.ts';
import { API_VIP, BALANCER, DNS_VIP, LONG_AGO, PORTS, SERVICE_VIP } from '../world.ts';
import { isEndpoint, NAMESPACE, podsOf } from './objects.ts';
import { policiesOn } from './rules.ts';

// What the API would say of a flow's addresses.

const ANSWER_MS = 80;
const TIMEOUT_MS = 5000;
/** A node that reaches the API hears from it every second. */
const CUT_OFF_MS = 2000;
const NAMESPACES = { app: NAMESPACE, agent: 'pathprobe', dns: 'kube-system', web: 'shop' };
const POD_RANGE = /^(10\.1\d\d\.|fd00:100:)/;

const namedPod = (pod) => ({
  kind: 'pod',
  namespace: NAMESPACES[pod.program],
  name: pod.name ?? pod.agent.instance,
  node: pod.node.name,
  ready: isReady(pod),
  terminating: (pod.agent ?? pod).terminating === true,
  createdAt: EPOCH + pod.createdAt,
});

const isReady = (place) =>
  place.app ? isEndpoint(place) : (place.agent?.ready ?? true) && (place.net !== 'pod' || place.node.ready);

function ownerOf(world, address) {
  const place = world.places.get(address);
  if (!place?.node || place.isVacant || !world.nodes.includes(place.node))
    return { kind: 'none', isInPodRange: POD_RANGE.test(address) };
  return place.net === 'pod' ? namedPod(place) : { kind: 'node', node: place.node.name };
}

/** The Service at a destination, with all its `endpoints`. */
function serviceAt(world, { address, port }) {
  const { services } = world.workloads;
  if (address === API_VIP) {
    const endpoints = world.balanced ? [{ addresses: [BALANCER] }] : world.published.backends.api;
    return { namespace: 'default', name: 'kubernetes', port, targetPort: PORTS.api, endpoints };
  }
  if (address === DNS_VIP && world.replicas.length > 0)
    return { namespace: 'kube-system', name: 'kube-dns', port, endpoints: world.replicas, key: 'dns' };
  if (address === SERVICE_VIP && !world.serviceIsMissing)
    return { namespace: 'shop', name: 'web', port, endpoints: world.backends, key: 'user' };
  const isToNode = world.places.get(address)?.net === 'host';
  const service = isToNode ? [...services.values()].find(({ nodePort }) => nodePort === port) : services.get(address);
  if (!service) return undefined;
  return { ...service, namespace: NAMESPACE, endpoints: podsOf(world, service.name), isToNode };
}

function namedService(world, node, { namespace, name, port, endpoints, key, isToNode }, backend) {
  const isUsable = (place) => isReady(place) && (world.trafficPolicies[key] !== 'Local' || place.node === node);
  // As a slice's resourceVersion does, it also shows a change that has been undone.
  const version = endpoints.map((one) => [one.addresses[0], isReady(one), one.readinessChanges]).join();
  const endpoint = endpoints.find(({ addresses }) => addresses.includes(backend?.address));
  return {
    namespace,
    name,
    port,
    via: isToNode ? 'node_port' : 'cluster_ip',
    revision: [...version].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 1e9, 0),
    usable: endpoints.filter(isUsable).length,
    ...(backend && { backend: !endpoint ? 'absent' : isReady(endpoint) ? 'ready' : 'not_ready' }),
  };
}

/** The policies that other faults put on the agents and on their targets, which deny whatever they select. */
function policiesOnAgents(world, client, server) {
  const denying = (names = [], changedAt) => ({
    policies: names.map((name) => ({ name, changedAt })),
    denies: names.length > 0,
  });
  if (client.program === 'agent' && world.policy)
    return { egress: denying(['pathprobe/default-deny'], world.workloads.agentPolicyAt ?? Date.now()) };
  const lockout = world.lockouts[{ dns: 'cluster DNS', web: 'shop/web:8080' }[server.program]];
  const isKeptOut = client.agent && client !== server.node?.host && lockout?.from.includes(client.net);
  return isKeptOut ? { ingress: denying(lockout.policies, lockout.since || EPOCH + LONG_AGO) } : {};
}

function verdictOn(world, client, servers, port) {
  const all = servers.map((server) => ({
    ...policiesOn(world, client, server, port),
    ...policiesOnAgents(world, client, server),
  }));
  const denied = all.find(({ egress, ingress }) => egress.denies || ingress.denies);
  const { egress, ingress } = denied ?? all[0];
  const listed = ({ policies, denies }) =>
    denied && !denies ? [] : policies.map(({ name, changedAt }) => ({ name, changedAt }));
  return {
    verdict: denied ? 'denied' : 'allowed',
    egress: listed(egress),
    ingress: listed(ingress),
    hasOtherKinds: false,
  };
}

function namesOf(world, node, { client, destination: asked, backend }) {
  // A cache on the node takes the nameserver's address before the proxy sees it.
  const destination = node.cache && asked.address === DNS_VIP ? { ...asked, address: node.host.addresses[0] } : asked;
  const service = serviceAt(world, destination);
  const names = { readAt: Date.now(), ...(service && { service: namedService(world, node, service, backend) }) };
  if (!world.workloads.shape.readsPods) return names;

  const placeAt = (address) => world.places.get(address) ?? { addresses: [address] };
  const target = backend ?? (service ? undefined : destination);
  const servers = target ? [placeAt(target.address)] : service.endpoints;
  const port = target?.port ?? service.targetPort ?? service.port;
  const holder =
    node.host.addresses.includes(destination.address) &&
    world.workloads.pods.findLast((pod) => pod.node === node && pod.hostPort === destination.port);
  return {
    ...names,
    client: ownerOf(world, client),
    ...(target && { server: ownerOf(world, target.address) }),
    ...(holder && { hostPort: { pod: namedPod(holder), isBackend: holder.addresses.includes(backend?.address) } }),
    ...(servers.length > 0 && { policy: verdictOn(world, placeAt(client), servers, port) }),
  };
}

/** The `NameFlows` of a node's host agent. */
export const flowNamer = (world, node) => (questions) => {
  const { clock } = world;
  const isHeard = clock.now - node.heardAt < CUT_OFF_MS;
  return new Promise((resolve) =>
    clock.after(isHeard ? ANSWER_MS : TIMEOUT_MS, () => {
      clock.hasPromises = true;
      resolve(questions.map((question) => (isHeard ? namesOf(world, node, question) : undefined)));
    }),
  );
};
