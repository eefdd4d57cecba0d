import type { Observed, Topology } from '../../engine/evidence.ts';
import { component, type Route } from '../../engine/route/components.ts';
import { networkRoute, possibleHop, sureHop, traitsOf } from '../../engine/route/network-route.ts';
import {
  clientOf,
  flowOf,
  oneOf,
  proxiesOf,
  UNEVEN_BACKENDS,
  unknownBackend,
  type Branch,
} from '../../engine/route/route.ts';
import { familyOf } from '../../model/address.ts';
import { serviceNamed } from '../../model/inventory.ts';
import { knownBackends, serviceLabel, type ServiceInfo } from '../../model/service.ts';
import { backendsUsedBy } from '../../model/traffic-policy.ts';

declare module '../../engine/route/components.ts' {
  interface ComponentKinds {
    /** A node's way from a pod back to the same pod. */
    service_hairpin: true;
    /** One backend of a Service, by address, with the Service in `other`. */
    backend: true;
    /** A node's rules for the one Service in `other`. */
    service_rules: true;
    /** A node's proxy's knowledge of which endpoints are on that node. */
    local_endpoints: true;
  }
}

function backend(
  check: Observed,
  label: string,
  { address, node }: Pick<Observed, 'address' | 'node'>,
  topology: Topology,
): Branch {
  const flow = flowOf(check, { node, variant: 'pod' });
  return {
    flow,
    route: [...networkRoute(flow, topology), sureHop(component('backend', address, label), traitsOf(flow))],
  };
}

export function backendRoute(check: Observed, topology: Topology): Route {
  return oneOf([backend(check, check.target, check, topology)], [component('user_target', check.target)]);
}

function branchesOf(check: Observed, service: ServiceInfo, topology: Topology): Branch[] {
  const isLocalOnly =
    check.path === 'node_port' ? service.externalLocal : service.internalLocal && check.port === service.port;
  const known = knownBackends(service).filter(({ address }) => familyOf(address) === check.family);
  const used = backendsUsedBy(clientOf(check, topology), known, isLocalOnly);
  // A sample of a large Service holds this node's backends, and not all the others.
  if (!service.backends && used.some(({ node }) => node !== check.source)) return [];
  return (isLocalOnly ? used : known).map((one) => ({
    ...backend(check, serviceLabel(service), one, topology),
    former: !used.includes(one),
  }));
}

export function userServiceRoute(check: Observed, topology: Topology): Route {
  const service = serviceNamed(check.target, topology.inventory.services);
  const label = service ? serviceLabel(service) : check.target;
  const backends = service ? branchesOf(check, service, topology) : [];
  if (backends.length === 0) backends.push(unknownBackend(check, 'pod', 0, topology));
  const front = [
    ...proxiesOf(check),
    component('user_target', label),
    component('service_rules', check.source, check.target),
  ];
  return oneOf(backends, front, UNEVEN_BACKENDS);
}

export function ownServiceRoute(check: Observed, topology: Topology): Route {
  const flow = flowOf(check, { node: check.source, variant: 'pod' });
  const route = [...networkRoute(flow, topology), sureHop(component('agent', check.source, 'pod'), traitsOf(flow))];
  route.push(possibleHop(component('agent_address', check.source, 'pod'), traitsOf(flow)));
  if (check.path === 'service_hairpin') route.push(sureHop(component('service_hairpin', check.source), traitsOf(flow)));
  return oneOf([{ flow, route }], [...proxiesOf(check), component('local_endpoints', check.source)]);
}
