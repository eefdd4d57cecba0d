// What the routes of all kinds of check are built from.
import type { Inventory } from '../../model/inventory.ts';
import type { Observation } from '../../model/observation.ts';
import type { Variant } from '../../model/terms.ts';
import { component, TRAIT, type Component, type Route, type Traits } from './components.ts';
import { hop, networkRoute, possibleHop, traitsOf, type End, type Flow, type Layout } from './network-route.ts';

export interface Topology extends Layout {
  inventory: Pick<Inventory, 'api' | 'dns' | 'services'>;
  /** Whether a cache on each node answers on this nameserver address. */
  isNodeLocalDns(address: string): boolean;
}

export type Check = Pick<
  Observation,
  'source' | 'variant' | 'path' | 'target' | 'node' | 'role' | 'address' | 'protocol' | 'family'
>;

/** One of the places that a VIP or a balancer may send a probe to. */
export interface Backend {
  flow: Flow;
  route: Route;
  /** It has left the Service, but a proxy that has not heard so may still use it. */
  former?: boolean;
}

/** A cache may answer in a backend's place, and a proxy may prefer the backends that are close. */
export const UNEVEN_BACKENDS = 0.5;

export const sourceTrait = ({ variant }: Check): Traits => (variant === 'pod' ? TRAIT.fromPod : TRAIT.fromHost);

export function ownTraits({ family, protocol, path }: Check): Traits {
  const traits = TRAIT[family] | (path === 'mtu' || path === 'bulk' ? TRAIT.large : 0);
  if (protocol === 'icmp') return traits;
  if (protocol === 'tcp' || protocol === 'udp') return traits | TRAIT[protocol];
  return traits | TRAIT.tcp | TRAIT.request | TRAIT.large;
}

export function flowOf(check: Check, to: End, traits: Traits = 0): Flow {
  return { from: { node: check.source, variant: check.variant }, to, traits: ownTraits(check) | traits };
}

/** Spreads a probe evenly over the backends. `front` is on the way to each of them. */
export function oneOf(backends: Backend[], front: Component[], certainty = 1): Route {
  const current = backends.filter(({ former }) => !former).length;
  const all: Route = [];
  for (const { flow, route, former } of backends) {
    const share = 1 / (former ? current + 1 : current);
    for (const step of route)
      all.push(hop(step.component, step.traits, step.share * share, former ? 0 : step.certainty * certainty));
    if (!former) for (const part of front) all.push(hop(part, traitsOf(flow), share, 1));
  }
  return all;
}

export const proxiesOf = ({ source }: Check): Component[] => [component('proxy', source), component('all_proxies')];

/** Stands in where a VIP's backends are not known: the probe may or may not leave the node. */
export function unknownBackend(check: Check, variant: Variant, traits: Traits, topology: Topology): Backend {
  const flow = flowOf(check, { node: undefined, variant }, traits);
  return {
    flow,
    route: networkRoute(flow, topology).map((step) => possibleHop(step.component, step.traits | TRAIT.betweenNodes)),
  };
}
