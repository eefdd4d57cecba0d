import type { Observed, Topology } from '../../engine/evidence.ts';
import { component, TRAIT, type Route } from '../../engine/route/components.ts';
import { atSource, networkRoute, possibleHop, sureHop, traitsOf, type End } from '../../engine/route/network-route.ts';
import { flowOf, oneOf, proxiesOf, UNEVEN_BACKENDS, unknownBackend, type Branch } from '../../engine/route/route.ts';
import { familyOf, hostPort } from '../../model/address.ts';
import { isRedirect } from './observations.ts';

declare module '../../engine/route/components.ts' {
  interface ComponentKinds {
    /** An API server, by its node or else its address; or all of them. */
    api_server: true;
    all_api_servers: true;
    /** Whichever servers answer through the API's VIP. It stands in where the budget affords no probe of each. */
    api_service: true;
    /** A node's way to the one server in `other`. */
    api_server_access: true;
    /** A control-plane node's redirect port. */
    redirect: true;
    /** The API's load balancer, by address; and its way from any backend back to that same backend. */
    balancer: true;
    balancer_hairpin: true;
  }
}

const OUTSIDE: End = { node: undefined, variant: 'host' };
const ALL_API_SERVERS = component('all_api_servers');

function apiServer(check: Observed, node: string | undefined, name: string, topology: Topology): Branch {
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
function apiAddress(check: Observed, node: string | undefined, name: string, topology: Topology): Branch {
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

export function apiEndpointRoute(check: Observed, topology: Topology): Route {
  if (!isRedirect(check)) {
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

export function apiVipRoute(check: Observed, topology: Topology): Route {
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
