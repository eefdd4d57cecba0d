// A model of a cluster's network, for deriving what each agent would see. It knows nothing of the rules.

export function randomFrom(seed) {
  let state = seed >>> 0;
  return () => {
    state = (state + 0x6d2b79f5) >>> 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

export const API_VIP = '172.20.0.1';
export const DNS_VIP = '172.20.0.10';
export const OWN_VIP = '172.20.7.7';
export const BALANCER = '192.0.2.50';
export const DATABASE = '192.0.2.99';

export function makeWorld({ size, zones, dualStack, replicas, noise, icmpBlocked, seed }) {
  const random = randomFrom(seed);
  const pick = (items) => items[Math.floor(random() * items.length)];
  const addresses = (network, index) => [
    `10.${network + (index >> 8)}.${index & 255}.9`,
    ...(dualStack ? [`fd00:${network}:${index + 1}::9`] : []),
  ];
  const nodes = Array.from({ length: size }, (_, index) => ({
    name: `node-${Math.floor(random() * 1e6)}-${index}`,
    zone: `zone-${index % zones}`,
    host: addresses(10, index),
    pod: addresses(100, index),
  }));
  const hosts = nodes.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  return {
    random,
    pick,
    nodes,
    noise,
    icmpBlocked,
    families: dualStack ? ['ipv4', 'ipv6'] : ['ipv4'],
    controlPlane: nodes.slice(0, size >= 4 ? 3 : 1),
    replicas: hosts
      .slice(0, replicas)
      .map((node, index) => ({ pod: `dns-${index}`, node, address: `10.200.0.${index + 1}` })),
    balancer: false,
    redirect: false,
    custom: [],
    withoutPodAgent: [],
    /** Each is `(flow) => failure or nothing`; a flow is one round trip between two real places. */
    faults: [],
    facts: () => ({}),
    status: () => ({}),
  };
}

/** Where an address is. A VIP picks a backend at random, as a proxy does. */
function destination(world, from, check) {
  const server = (node) => ({ node, net: 'host', program: 'api' });
  const replica = ({ node, pod }) => ({ node, net: 'pod', program: 'dns', pod });
  const { address } = check;
  if (address === BALANCER || (address === API_VIP && world.balancer))
    return { ...server(world.pick(world.controlPlane)), balanced: true, vip: address === API_VIP };
  if (address === API_VIP) return { ...server(world.pick(world.controlPlane)), vip: true };
  if (address === DNS_VIP)
    return world.replicas.length > 0
      ? { ...replica(world.pick(world.replicas)), vip: true }
      : { program: 'dns', vip: true };
  if (address === OWN_VIP) return { node: from.node, net: 'pod', program: 'agent', vip: true };
  if (address === DATABASE) return { program: 'database' };
  if (check.path === 'dns_endpoint') return replica(world.replicas.find(({ pod }) => pod === check.target));
  const node = (world.byName ??= new Map(world.nodes.map((each) => [each.name, each]))).get(check.node);
  if (check.budget) return server(node);
  const program = check.protocol === 'icmp' ? 'kernel' : check.role === 'kubelet' ? 'kubelet' : 'agent';
  return { node, net: node.pod.includes(address) ? 'pod' : 'host', program };
}

/** The failure of one probe, if it fails. */
export function probe(world, from, check, faulty) {
  const to = destination(world, from, check);
  const flow = {
    from,
    to,
    check,
    crosses: from.node !== to.node,
    touches: (node) => from.node !== to.node && (from.node === node || to.node === node),
  };
  if (flow.crosses && (world.random() < world.noise || (check.protocol === 'icmp' && world.icmpBlocked)))
    return { reason: 'timeout' };
  if (check.port === 4443 && !world.redirect) return { reason: 'refused' };
  for (const fault of faulty ? world.faults : []) {
    const failure = fault(flow);
    if (failure)
      return typeof failure === 'string' ? { reason: failure } : failure === true ? { reason: 'timeout' } : failure;
  }
  return undefined;
}
