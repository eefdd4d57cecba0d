// The routes of the user's own targets, and of the Services that the API servers call.
import { familyOf } from '../../model/address.ts';
import { serviceLabel, type ServiceInfo } from '../../model/inventory.ts';
import { component, type Route } from '../../engine/route/components.ts';
import { networkRoute, sureHop, traitsOf } from '../../engine/route/network-route.ts';
import {
  flowOf,
  oneOf,
  proxiesOf,
  UNEVEN_BACKENDS,
  unknownBackend,
  type Backend,
  type Check,
  type Topology,
} from '../../engine/route/route-parts.ts';

/** A check's target has the Service's port, or its NodePort. */
export const serviceNamed = (target: string, services: ServiceInfo[]): ServiceInfo | undefined =>
  services.find((service) =>
    [service.port, service.nodePort ?? service.port].some((port) => target === serviceLabel({ ...service, port })),
  );

function backend(
  check: Check,
  label: string,
  { address, node }: Pick<Check, 'address' | 'node'>,
  topology: Topology,
): Backend {
  const flow = flowOf(check, { node, variant: 'pod' });
  return {
    flow,
    route: [...networkRoute(flow, topology), sureHop(component('backend', address, label), traitsOf(flow))],
  };
}

export function backendRoute(check: Check, topology: Topology): Route {
  return oneOf([backend(check, check.target, check, topology)], [component('user_target', check.target)]);
}

export function userServiceRoute(check: Check, topology: Topology): Route {
  const service = serviceNamed(check.target, topology.inventory.services);
  const label = service ? serviceLabel(service) : check.target;
  const backends = (service?.backends ?? [])
    .filter(({ address }) => familyOf(address) === check.family)
    .map((one) => backend(check, label, one, topology));
  if (backends.length === 0) backends.push(unknownBackend(check, 'pod', 0, topology));
  const front = [
    ...proxiesOf(check),
    component('user_target', label),
    component('service_rules', check.source, check.target),
  ];
  return oneOf(backends, front, UNEVEN_BACKENDS);
}

/** The target could be anywhere: on this node, in the cluster or outside it. */
export function customRoute(check: Check, topology: Topology): Route {
  const { flow, route } = unknownBackend(check, 'host', 0, topology);
  const parts = [component('user_target', check.target)];
  if (check.variant === 'pod') parts.push(component('egress', check.source, check.target));
  return [...route, ...parts.map((part) => sureHop(part, traitsOf(flow)))];
}
