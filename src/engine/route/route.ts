// What each kind of check passes through. Pure.
import { familyOf, hostPort } from '../../model/address.ts';
import { isServing } from '../../model/inventory.ts';
import type { Variant } from '../../model/terms.ts';
import { component, TRAIT, type Component, type Route, type Traits } from './components.ts';
import {
  atDestination,
  atSource,
  networkRoute,
  possibleHop,
  sureHop,
  traitsOf,
  type End,
  type Flow,
} from './network-route.ts';
import {
  flowOf,
  oneOf,
  ownTraits,
  proxiesOf,
  sourceTrait,
  UNEVEN_BACKENDS,
  unknownBackend,
  type Backend,
  type Check,
  type Topology,
} from './route-parts.ts';
import { backendRoute, customRoute, userServiceRoute } from '../../paths/services/routes.ts';

const OUTSIDE: End = { node: undefined, variant: 'host' };
const ALL_FIREWALLS = component('all_firewalls');
const ALL_API_SERVERS = component('all_api_servers');
const ALL_DNS_REPLICAS = component('all_dns_replicas');

export function routeOf(check: Check, topology: Topology): Route {
  const isMesh = check.path === 'node_ip' || check.path === 'pod' || check.path === 'mtu';
  const lastResort = sureHop(
    component('path', check.source, isMesh ? `${check.node} ${targetVariant(check)}` : check.target),
    ownTraits(check) | sourceTrait(check) | (isMesh && isToAgent(check) ? TRAIT.agentPort : 0),
  );
  return [...knownRoute(check, topology), lastResort];
}

function knownRoute(check: Check, topology: Topology): Route {
  switch (check.path) {
    case 'node_ip':
    case 'pod':
    case 'mtu':
    case 'bulk':
    case 'idle':
      return meshRoute(check, topology);
    case 'service_vip':
      return apiVipRoute(check, topology);
    case 'api_endpoint':
    case 'hairpin':
      return apiEndpointRoute(check, topology);
    case 'dns':
      return nameserverRoute(check, topology);
    case 'dns_endpoint':
      return directReplicaRoute(check, topology);
    case 'service':
    case 'service_hairpin':
      return check.role === 'user' ? userServiceRoute(check, topology) : ownServiceRoute(check, topology);
    case 'custom':
      return customRoute(check, topology);
    case 'service_backend':
    case 'webhook':
    case 'aggregated_api':
      return backendRoute(check, topology);
    case 'dns_pair':
      return withHops(dnsRoute(check, topology), check, proxiesOf(check));
    case 'dns_upstream':
      return withHops(dnsRoute(check, topology), check, [component('dns_upstream')]);
    case 'dns_fresh':
      return withHops(dnsRoute(check, topology), check, [ALL_DNS_REPLICAS]);
    case 'kubelet':
      return withHops(check.protocol === 'https' ? apiVipRoute(check, topology) : hostRoute(check, topology), check, [
        component('kubelet', check.target),
        component('all_kubelets'),
      ]);
    case 'node_port':
      return hostRoute(check, topology);
    default:
      return [];
  }
}

/** All that must work for the result of a secondary check to tell anything. */
export function prerequisitesOf(check: Check, topology: Topology): Route {
  const route = routeOf(check, topology);
  // A tunnel to another node's kubelet runs over the network to that node.
  if (check.path === 'kubelet' && check.protocol === 'https' && check.node !== check.source)
    return [...route, ...hostRoute({ ...check, protocol: 'tcp' }, topology)];
  if (check.path !== 'node_port') return route;
  // Behind a NodePort is the Service, as the node that has the port reaches it.
  return [...route, ...userServiceRoute({ ...check, source: check.node ?? check.source }, topology)];
}

function withHops(route: Route, check: Check, parts: Component[]): Route {
  return [...route, ...parts.map((part) => sureHop(part, ownTraits(check) | sourceTrait(check)))];
}

function hostRoute(check: Check, topology: Topology): Route {
  return networkRoute(flowOf(check, { node: check.node, variant: 'host' }), topology);
}

function dnsRoute(check: Check, topology: Topology): Route {
  const isReplica = topology.inventory.dns.replicas.some(({ pod }) => pod === check.target);
  return isReplica ? directReplicaRoute(check, topology) : nameserverRoute(check, topology);
}

export const targetVariant = ({ path, target }: Pick<Check, 'path' | 'target'>): Variant =>
  path === 'pod' || ((path === 'mtu' || path === 'bulk' || path === 'idle') && target.startsWith('pod/'))
    ? 'pod'
    : 'host';

const isToAgent = ({ protocol, role }: Check): boolean => protocol !== 'icmp' && role !== 'kubelet';

function agentHops(node: string, variant: Variant, traits: Traits): Route {
  return [
    sureHop(component('agent', node, variant), traits),
    sureHop(component('agent_address', node, variant), traits),
  ];
}

function meshRoute(check: Check, topology: Topology): Route {
  const node = check.node ?? check.target;
  const variant = targetVariant(check);
  const toAgent = isToAgent(check);
  const flow = flowOf(check, { node, variant }, toAgent ? TRAIT.agentPort : 0);
  const route = networkRoute(flow, topology);
  if (toAgent) route.push(...agentHops(node, variant, traitsOf(flow)));
  if (node === check.source) return check.variant === 'pod' ? [...route, ...ownFirewallHops(flow)] : route;
  return [
    ...route,
    sureHop(component('firewall', check.source), atSource(flow)),
    sureHop(component('firewall', node), atDestination(flow)),
    sureHop(ALL_FIREWALLS, traitsOf(flow)),
  ];
}

/** A host's firewall also stands between it and its own pods, though it may well treat them better than others. */
function ownFirewallHops(flow: Flow): Route {
  const firewall = component('firewall', flow.from.node);
  return [
    sureHop(firewall, traitsOf(flow)),
    possibleHop(firewall, atDestination(flow)),
    possibleHop(ALL_FIREWALLS, traitsOf(flow)),
  ];
}

function apiServer(check: Check, node: string | undefined, name: string, topology: Topology): Backend {
  const flow = flowOf(check, { node, variant: 'host' }, TRAIT.api);
  const parts = [
    component('api_server', node ?? name),
    ALL_API_SERVERS,
    component('api_access', check.source),
    component('api_server_access', check.source, node ?? name),
  ];
  return { flow, route: [...networkRoute(flow, topology), ...parts.map((part) => sureHop(part, atSource(flow)))] };
}

/** An address that is on no node is a balancer if there are control-plane nodes behind it, and else a server. */
function apiAddress(check: Check, node: string | undefined, name: string, topology: Topology): Backend {
  if (node !== undefined || topology.controlPlane.size === 0) return apiServer(check, node, name, topology);
  const servers = [...topology.controlPlane].map((server) => {
    const backend = apiServer(check, server, server, topology);
    if (server === check.source)
      backend.route.push(sureHop(component('balancer_hairpin', name), traitsOf(backend.flow)));
    return backend;
  });
  const flow = flowOf(check, OUTSIDE, TRAIT.api);
  // The balancer may have noticed a dead server, and stopped using it.
  const behind = oneOf(servers, [], UNEVEN_BACKENDS).map((step) =>
    step.component === ALL_API_SERVERS || step.component.kind === 'balancer_hairpin' ? { ...step, certainty: 1 } : step,
  );
  const front = [component('balancer', name), component('api_server_access', check.source, name)];
  return { flow, route: [...behind, ...front.map((part) => sureHop(part, atSource(flow)))] };
}

function apiEndpointRoute(check: Check, topology: Topology): Route {
  if (check.path !== 'hairpin' && check.role !== 'redirect') {
    return apiAddress(check, check.node, check.target, topology).route;
  }
  const redirectedOn = (node: string | undefined): Route => {
    const { flow, route } = apiAddress(check, node, check.target, topology);
    return [...route, sureHop(component('redirect', node), traitsOf(flow))];
  };
  const { source, node, variant } = check;
  if (variant === 'host' || node === source || !topology.controlPlane.has(source)) return redirectedOn(node);
  // A redirect that matches only the port also catches what its node's pods send to other nodes.
  return [...redirectedOn(node), ...redirectedOn(source)].map((step) =>
    step.component === ALL_API_SERVERS ? step : possibleHop(step.component, step.traits),
  );
}

function apiVipRoute(check: Check, topology: Topology): Route {
  const endpoints = topology.inventory.api.endpoints.filter(({ address }) => familyOf(address) === check.family);
  if (endpoints.length === 0) {
    return oneOf([unknownBackend(check, 'host', TRAIT.api, topology)], [...proxiesOf(check), ALL_API_SERVERS]);
  }
  const current = endpoints.map((endpoint) => apiAddress(check, endpoint.node, hostPort(endpoint), topology));
  const balanced = endpoints.some(({ node }) => node === undefined);
  const former = [...topology.controlPlane]
    .filter((server) => !balanced && !endpoints.some(({ node }) => node === server))
    .map((server) => ({ ...apiServer(check, server, server, topology), former: true }));
  return oneOf([...current, ...former], [...proxiesOf(check), component('api_service')]);
}

function dnsReplica(check: Check, pod: string, node: string | undefined, topology: Topology): Backend {
  const flow = flowOf(check, { node, variant: 'pod' }, TRAIT.dns);
  return {
    flow,
    route: [...networkRoute(flow, topology), sureHop(component('dns_replica', pod, node), traitsOf(flow))],
  };
}

const dnsFront = ({ source }: Check): Component[] => [ALL_DNS_REPLICAS, component('dns_access', source)];

function directReplicaRoute(check: Check, topology: Topology): Route {
  return oneOf([dnsReplica(check, check.target, check.node, topology)], dnsFront(check));
}

function nameserverRoute(check: Check, topology: Topology): Route {
  const replicas = topology.inventory.dns.replicas.filter(({ address }) => familyOf(address) === check.family);
  const backends = replicas.map((replica): Backend => {
    const backend = dnsReplica(check, replica.pod, replica.node, topology);
    // A replica that has left is not to blame for a proxy that still uses it, though its dead node may be.
    return isServing(replica)
      ? backend
      : { flow: backend.flow, route: networkRoute(backend.flow, topology), former: true };
  });
  if (!replicas.some(isServing)) backends.push(unknownBackend(check, 'pod', TRAIT.dns, topology));
  const traits = ownTraits(check) | sourceTrait(check) | TRAIT.dns;
  const name = check.role === 'user' ? [sureHop(component('dns_name', check.target), traits)] : [];
  const behindProxy = oneOf(backends, [...proxiesOf(check), ...dnsFront(check)], UNEVEN_BACKENDS);
  if (!topology.isNodeLocalDns(check.address)) return [...behindProxy, ...name];

  // A cache goes on answering for a while, whatever breaks behind it.
  const behindCache = behindProxy.map((step) => ({ ...step, certainty: 0 }));
  return [...behindCache, sureHop(component('dns_cache', check.source), traits), ...name];
}

function ownServiceRoute(check: Check, topology: Topology): Route {
  const flow = flowOf(check, { node: check.source, variant: 'pod' });
  const route = [...networkRoute(flow, topology), sureHop(component('agent', check.source, 'pod'), traitsOf(flow))];
  route.push(possibleHop(component('agent_address', check.source, 'pod'), traitsOf(flow)));
  if (check.path === 'service_hairpin') route.push(sureHop(component('service_hairpin', check.source), traitsOf(flow)));
  return oneOf([{ flow, route }], proxiesOf(check));
}
