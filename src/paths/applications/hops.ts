// The places along a way that can be asked by themselves.
import { isIP } from 'node:net';
import { familyOf, type Endpoint } from '../../model/address.ts';
import type { ServiceHop, Way } from '../../model/application.ts';
import { MOST_PROBED_BACKENDS, type Backend } from '../../model/service.ts';
import type { Family } from '../../model/terms.ts';
import { backendsUsedBy } from '../../model/traffic-policy.ts';
import { usedFirst } from '../../engine/plan/input.ts';
import { distinct } from '../../util/groups.ts';

/** From the outside in. `controller_service` and `service` are ClusterIPs. */
export const HOP_KINDS = [
  'balancer',
  'node_port',
  'health_port',
  'controller_service',
  'controller',
  'name',
  'service',
  'backend',
] as const;
export type HopKind = (typeof HOP_KINDS)[number];

/** The `address` of a `name` is the name, and that of a balancer may be one. */
export interface WayHop extends Endpoint {
  kind: HopKind;
  /** The Service that it belongs to, as `namespace/name`. */
  service?: string;
  pod?: string;
  node?: string;
}

/** Where the probes are sent from. */
export interface Vantage {
  node: string;
  zone: string;
  families: Family[];
  clusterDomain: string;
  /** Empty for a node that is not known. */
  addressesOf(node: string): string[];
}

const MOST_NODE_PORTS = 4;
/** See `sharesNodePort`. With more, too many connects would be lost for each that passes. */
export const MOST_SHARING_PODS = 8;

/**
 * kube-proxy exempts pods from `externalTrafficPolicy: Local`, and sends them to any endpoint without masquerading.
 * Only one on the NodePort's own node answers through that node. This gives how many they are sent to, or else 1.
 */
export const sharesNodePort = ({ externalLocal, backends }: ServiceHop, address: string): number =>
  externalLocal ? backends.filter((one) => familyOf(one.address) === familyOf(address)).length : 1;

export const nameOf = ({ namespace, name }: Pick<ServiceHop, 'namespace' | 'name'>): string => `${namespace}/${name}`;

export const hopKey = ({ kind, service, address, port }: WayHop): string => `${kind} ${service} ${address} ${port}`;

export const CONTROLLER_PODS = 'pods of controller';
export const OWN_PODS = 'pods of application';

/** Hops that a firewall or a policy opens or closes together have one name. */
export function openingOf({ kind, service, address, port }: WayHop): string {
  if (kind === 'controller_service' || kind === 'controller') return `${CONTROLLER_PODS} ${service}`;
  if (kind === 'service' || kind === 'backend') return `${OWN_PODS} ${service}`;
  return `${kind} ${address} ${port}`;
}

/** It is an Ingress's or a route's, and not a Service's own. */
export const isRouted = ({ request, services: [service] }: Way): boolean =>
  request !== undefined && !(service && request.host.startsWith(`${service.name}.${service.namespace}.svc`));

export const isBehindController = (hop: WayHop, way: Way): boolean =>
  isRouted(way) && (hop.kind === 'service' || hop.kind === 'backend');

/** The Service's first family that the prober has too. */
const familyFor = ({ clusterIps, backends }: ServiceHop, { families }: Vantage): Family | undefined =>
  [...clusterIps, ...backends.map(({ address }) => address)].map(familyOf).find((one) => families.includes(one));

/** Those first that the traffic policy sends this node to. */
function sampleOf(service: ServiceHop, from: Vantage): Backend[] {
  const family = familyFor(service, from);
  const all = new Map(
    service.backends.filter((one) => familyOf(one.address) === family).map((one) => [one.address, one]),
  );
  const used = backendsUsedBy(from, [...all.values()], service.internalLocal).map(({ address }) => address);
  return usedFirst(from.node, used, [...all.keys()])
    .slice(0, MOST_PROBED_BACKENDS)
    .flatMap((address) => all.get(address) ?? []);
}

function insideHops(service: ServiceHop, kinds: [clusterIp: HopKind, pod: HopKind], from: Vantage): WayHop[] {
  const { port, clusterIps, backends, internalLocal } = service;
  const address = clusterIps.find((one) => familyOf(one) === familyFor(service, from));
  const leadsNowhereHere = internalLocal && backends.length > 0 && backends.every(({ node }) => node !== from.node);
  const pods = sampleOf(service, from).map(({ address, port, pod, node }): WayHop => ({
    kind: kinds[1],
    service: nameOf(service),
    address,
    port,
    pod,
    node,
  }));
  if (!address || typeof port === 'string' || leadsNowhereHere) return pods;
  return [{ kind: kinds[0], service: nameOf(service), address, port }, ...pods];
}

export const hasTooManyForNodePort = (controller: ServiceHop): boolean =>
  sharesNodePort(controller, controller.backends[0]?.address ?? '') > MOST_SHARING_PODS;

/** The nodes with a controller pod must answer under either `externalTrafficPolicy`. */
function nodeHops(controller: ServiceHop, from: Vantage): WayHop[] {
  const family = familyFor(controller, from);
  // The proxy treats its own node's pods as insiders, so there they would prove nothing.
  const nodes = distinct(sampleOf(controller, from).flatMap(({ node }) => (node && node !== from.node ? node : [])));
  const ports = [
    ['node_port', hasTooManyForNodePort(controller) ? undefined : controller.nodePort],
    ['health_port', controller.externalLocal ? controller.healthCheckNodePort : undefined],
  ] as const;
  return nodes.slice(0, MOST_NODE_PORTS).flatMap((node) => {
    const address = from.addressesOf(node).find((one) => familyOf(one) === family);
    return ports.flatMap(([kind, port]) =>
      address && port ? { kind, service: nameOf(controller), address, port, node } : [],
    );
  });
}

export function hopsOf(way: Way, from: Vantage): WayHop[] {
  const { balancers, controller, services } = way;
  const outside = balancers
    .filter(
      ({ address, isShortCircuited }) =>
        !isShortCircuited && (!isIP(address) || from.families.includes(familyOf(address))),
    )
    .map(({ address, port }): WayHop => ({ kind: 'balancer', address, port }));
  // A controller goes by endpoints, and never looks its Services up.
  const names = (isRouted(way) ? [] : services.filter(({ problem }) => !problem)).map((service): WayHop => ({
    kind: 'name',
    service: nameOf(service),
    address: `${service.name}.${service.namespace}.svc.${from.clusterDomain}`,
    port: 0,
  }));
  return [
    ...outside,
    ...(controller ? nodeHops(controller, from) : []),
    ...(controller ? insideHops(controller, ['controller_service', 'controller'], from) : []),
    ...names,
    ...services.flatMap((service) => insideHops(service, ['service', 'backend'], from)),
  ];
}

/** Those of the outermost kind that stands for what clients meet. */
export function frontOf<T extends WayHop>(hops: T[]): T[] {
  const kinds: HopKind[] = ['balancer', 'controller_service', 'controller', 'service', 'backend'];
  const front = kinds.find((kind) => hops.some((hop) => hop.kind === kind));
  return hops.filter(({ kind }) => kind === front);
}
