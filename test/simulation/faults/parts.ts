// What the tables of faults are built from.

/** The cluster that was drawn has no room for the fault, so another is drawn. */
export class DoesNotFit extends Error {}

export const critical = (cause, subject) => ({ cause, subject, severity: 'critical' });
export const warning = (cause, subject) => ({ cause, subject, severity: 'warning' });
/** Stands for one subject or more, where the evidence allows several ways to put it. */
export const ANY_SUBJECT = '*';

export const SELF_MANAGED = { managed: false };
/** Up to this size every node probes every other all the time. */
export const FULL_MESH = 9;
/** Up to this size every node probes each of the user's targets. `probers.ts` has the kinds for larger clusters. */
export const ALL_PROBE = 6;
/** For faults that let most probes through. */
export const SLOW_MS = 90_000;

export function takeAll(world, nodes) {
  if (nodes.some((node) => world.taken.has(node))) throw new DoesNotFit();
  for (const node of nodes) world.taken.add(node);
  return nodes;
}

/** One of the candidates that no other fault has. */
export function take(world, candidates = world.nodes) {
  const node = world.random.pick(candidates.filter((candidate) => !world.taken.has(candidate)));
  if (!node) throw new DoesNotFit();
  world.taken.add(node);
  return node;
}

export const workers = (world) => world.workers;
export const controlPlane = (world) => world.controlPlane;
export const withReplica = (world) => world.replicas.map(({ node }) => node);
export const withoutReplica = (world) => world.workers.filter((node) => !withReplica(world).includes(node));

/** A fault of one node. `breaks(node, world)` gives its hooks, and `among(world)` the nodes that can have it. */
export function onNode(cause, { among, severity = 'critical', ...kind }, breaks) {
  return {
    ...kind,
    stage(world) {
      const node = take(world, among?.(world));
      return { node, expected: [{ cause, subject: node.name, severity }], ...breaks(node, world) };
    },
  };
}

/** A fault of the whole cluster. It hides others of its own layer, besides those that it lists. */
export function onCluster(cause, { severity = 'critical', hides = [], ...kind }, breaks) {
  return {
    ...kind,
    hides: [kind.layer, ...hides],
    stage: (world) => ({ expected: [{ cause, subject: 'cluster', severity }], ...breaks(world) }),
  };
}

/** The packet passes the node's link. */
export const touches = ({ crosses, from, to }, node) => crosses && (from.node === node || to.node === node);
export const isPodOf = (place, node) => place.node === node && place.net === 'pod';
export const isHostOf = (place, node) => place === node.host;
/** The node forwards the packet, to or from one of its pods. */
export const isForwardedBy = ({ crosses, from, to }, node) => crosses && (isPodOf(from, node) || isPodOf(to, node));

/** For a fault that must be named in this time. It needs a while before that, in which all its checks work. */
export const within = (seconds, warmUpMs = 20_000) => ({
  withinMs: seconds * 1000,
  deadlineMs: (seconds + 60) * 1000,
  warmUpMs,
});
