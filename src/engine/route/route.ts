// What the routes of all paths are built from. Pure.
import type { Variant } from '../../model/terms.ts';
import { NODES, targetVariant } from '../check.ts';
import type { Observed, Topology } from '../evidence.ts';
import { isNetworkKind } from '../fault.ts';
import { component, TRAIT, type Component, type Hop, type Route, type Traits } from './components.ts';
import { hop, networkRoute, possibleHop, sureHop, traitsOf, type End, type Flow } from './network-route.ts';

/** One of the places that a VIP or a balancer may send a probe to. */
export interface Branch {
  flow: Flow;
  route: Route;
  /** It has left the Service, or hints lead elsewhere, but a proxy that does not go by that may still use it. */
  former?: boolean;
}

/** A cache may answer in a backend's place, and a proxy may prefer the backends that are close. */
export const UNEVEN_BACKENDS = 0.5;

/** The path's own route, and the last resort: whatever else lies between the node and the target. */
export function routeOf(check: Observed, topology: Topology): Route {
  const isToNode = check.definition.group === NODES;
  const lastResort = sureHop(
    component('path', check.source, isToNode ? `${check.node} ${targetVariant(check)}` : check.target),
    ownTraits(check) | sourceTrait(check) | (isToNode && isToAgentPort(check) ? TRAIT.agentPort : 0),
  );
  return [...check.definition.route(check, topology), lastResort];
}

/** For a check of a node. A ping, and a connect to another program there, do not go to the agent. */
export const isToAgentPort = ({ protocol, role }: Observed): boolean =>
  protocol !== 'icmp' && (!role || role === 'flow');

export const sourceTrait = ({ variant }: Observed): Traits => (variant === 'pod' ? TRAIT.fromPod : TRAIT.fromHost);

export function ownTraits({ family, protocol, definition }: Observed): Traits {
  const traits = TRAIT[family] | (definition.traits ?? 0);
  if (protocol === 'icmp') return traits;
  if (protocol === 'tcp' || protocol === 'udp') return traits | TRAIT[protocol];
  return traits | TRAIT.tcp | TRAIT.request | TRAIT.large;
}

export function flowOf(check: Observed, to: End, traits: Traits = 0): Flow {
  return { from: { node: check.source, variant: check.variant }, to, traits: ownTraits(check) | traits };
}

export function hostRoute(check: Observed, topology: Topology): Route {
  return networkRoute(flowOf(check, { node: check.node, variant: 'host' }), topology);
}

export function withHops(route: Route, check: Observed, parts: Component[]): Route {
  return [...route, ...parts.map((part) => sureHop(part, ownTraits(check) | sourceTrait(check)))];
}

/** Spreads a probe evenly over the backends. `front` is on the way to each of them. */
export function oneOf(backends: Branch[], front: Component[], certainty = 1): Route {
  const current = backends.filter(({ former }) => !former).length;
  // A node that is cut off does not hear that its own backend has left, so a success need not have crossed the network.
  const mayStay = backends.some(({ former, flow }) => former && flow.from.node === flow.to.node);
  const certaintyOf = (step: Hop): number =>
    step.certainty * certainty * (mayStay && isNetworkKind(step.component.kind) ? current / (current + 1) : 1);
  const all: Route = [];
  for (const { flow, route, former } of backends) {
    const share = 1 / (former ? current + 1 : current);
    for (const step of route)
      all.push(hop(step.component, step.traits, step.share * share, former ? 0 : certaintyOf(step)));
    if (!former) for (const part of front) all.push(hop(part, traitsOf(flow), share, 1));
  }
  return all;
}

/** Where a check's source is, as a traffic policy sees it. */
export const clientOf = ({ source }: Observed, { zones, inventory }: Topology): { node: string; zone: string } => ({
  node: source,
  zone: zones.get(source) ?? inventory.zone,
});

export const proxiesOf = ({ source }: Observed): Component[] => [component('proxy', source), component('all_proxies')];

/** Stands in where a VIP's backends are not known: the probe may or may not leave the node. */
export function unknownBackend(check: Observed, variant: Variant, traits: Traits, topology: Topology): Branch {
  const flow = flowOf(check, { node: undefined, variant }, traits);
  return {
    flow,
    route: networkRoute(flow, topology).map((step) => possibleHop(step.component, step.traits | TRAIT.betweenNodes)),
  };
}
