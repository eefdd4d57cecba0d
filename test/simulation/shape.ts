function drawSize(random) {
  if (random.chance(0.05)) return 2;
  // Each agent costs the same, so most trials are small. From ten nodes on, not every node probes every other.
  if (random.chance(0.92)) return Math.min(random.between(3, 7), random.between(3, 9));
  return Math.min(random.between(10, 24), random.between(10, 24));
}

/**
 * A cluster at random, within what the faults need. In `needs`, `nodes`, `zones` and `replicas` are the least and
 * `mostNodes` the most; `set` fixes other fields.
 */
export function drawShape(random, needs) {
  const least = (key, floor) => Math.max(floor, ...needs.map((need) => need[key] ?? 0));
  const mostNodes = Math.min(...needs.map((need) => need.mostNodes ?? Infinity));
  const fixed = Object.assign({}, ...needs.map((need) => need.set));
  const churn = fixed.churn ?? random.pick(['none', 'none', 'none', 'none', 'none', 'none', 'rollout', 'scale-down']);
  // A scale-down brings a node of its own.
  const room = mostNodes - Number(churn === 'scale-down');
  const nodes = fixed.nodes ?? Math.max(least('nodes', 2), Math.min(drawSize(random), room));
  // The loss of a zone's only nodes is the loss of the zone.
  const mostZones = Math.floor(nodes / least('nodesInZone', 2));
  return {
    nodes,
    zones: Math.max(least('zones', 1), Math.min(random.between(1, 4), mostZones)),
    dualStack: random.chance(0.3),
    icmpBlocked: random.chance(0.3),
    managed: random.chance(0.3),
    airGapped: random.chance(0.2),
    replicas: Math.max(least('replicas', 1), Math.min(random.between(1, 5), nodes)),
    loss: random.pick([0, 0, 0.0005, 0.001, 0.002]),
    churn,
    /** What the agents are told, where only a part of the cluster is simulated. */
    claimedNodes: undefined,
    ...fixed,
  };
}

export function describeShape(shape) {
  return [
    shape.claimedNodes ? `${shape.nodes} of ${shape.claimedNodes} nodes` : `${shape.nodes} nodes`,
    shape.zones > 1 && `${shape.zones} zones`,
    `${shape.replicas} DNS`,
    shape.dualStack && 'dual stack',
    shape.icmpBlocked && 'no ICMP',
    shape.managed && 'managed',
    shape.airGapped && 'air-gapped',
    shape.loss > 0 && `${shape.loss * 100}% loss`,
    shape.churn !== 'none' && shape.churn,
    shape.workloads && (shape.workloads.habits > 0 ? 'unruly workloads' : 'workloads'),
    shape.workloads?.share < 1 && (shape.workloads.share > 0 ? 'sampled' : 'no capture'),
    shape.workloads?.readsPods === false && 'no right to read pods',
  ]
    .filter(Boolean)
    .join(', ');
}
