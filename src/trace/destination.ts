// What the API says of a target: the Service, its port, and its backends.
import { isIP } from 'node:net';
import { portNamed } from '../discovery/objects/fields.ts';
import type { Slice } from '../discovery/objects/slice.ts';
import { hostPort } from '../model/address.ts';
import type { Backend } from '../model/service.ts';
import { groupBy } from '../util/groups.ts';
import type { ClusterView } from './cluster-view.ts';
import type { Service, ServicePort } from '../discovery/objects/service.ts';
import type { Target } from './target.ts';

export interface Destination {
  service?: Service;
  /** The API says that the Service which the target would name does not exist. */
  isMissing?: boolean;
  /** Absent if the Service has no such port. */
  servicePort?: ServicePort;
  /** What an application would dial. Absent if that cannot be known. */
  port?: number;
  /** Those that are given connections. Absent if they could not be read. */
  backends?: Backend[];
}

export const isHeadless = (service: Service): boolean =>
  service.vips.length === 0 && service.externalName === undefined;

function portMeant({ ports }: Service, wanted: Target['port']): ServicePort | undefined {
  const tcpFirst = ports.toSorted((a, b) => Number(b.protocol === 'TCP') - Number(a.protocol === 'TCP'));
  if (wanted !== undefined) return tcpFirst.find(({ name, port }) => name === wanted || port === wanted);
  return ports.length === 1 || ports.filter(({ protocol }) => protocol === 'TCP').length === 1
    ? tcpFirst[0]
    : undefined;
}

export function backendsIn(slices: Slice[], portOf: (slice: Slice) => number | undefined): Backend[] {
  const listed = slices.flatMap((slice) => {
    const port = portOf(slice);
    if (port === undefined) return [];
    return slice.endpoints.filter(({ ready }) => ready).map(({ address, pod, node }) => ({ address, port, pod, node }));
  });
  // While slices are rebalanced, an endpoint can be in two.
  return groupBy(listed, hostPort).map(([first]) => first);
}

export const portFor =
  ({ name }: ServicePort) =>
  (slice: Slice): number | undefined =>
    portNamed(slice, name);

export async function findDestination(target: Target, home: string, view?: ClusterView): Promise<Destination> {
  const given = typeof target.port === 'number' ? target.port : undefined;
  let service: Service | 'missing' | undefined;
  if (target.service) service = await view?.service(target.service);
  else if (isIP(target.host)) service = await view?.serviceAt(target.host, home);
  if (service === 'missing') return { port: given, isMissing: true };
  if (!service) return { port: given };

  const servicePort = portMeant(service, target.port);
  const port = given ?? servicePort?.port;
  const found = { service, servicePort, port };
  // Nothing translates the port of a headless Service, and it need not list the port either.
  const portOf = isHeadless(service) ? () => port : servicePort && portFor(servicePort);
  if (port === undefined || !portOf || service.externalName !== undefined) return found;
  const slices = await view?.slices(service);
  return { ...found, backends: slices && backendsIn(slices, portOf) };
}

/** With `internalTrafficPolicy: Local`, a VIP leads only to the backends on the source's node. */
export function seenFrom(node: string | undefined, destination: Destination): Destination {
  const { service, backends } = destination;
  if (!node || !service?.internalLocal || isHeadless(service)) return destination;
  return { ...destination, backends: backends?.filter((backend) => backend.node === node) };
}
