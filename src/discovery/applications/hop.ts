// One port of a Service, as a hop of a way.
import { isIP } from 'node:net';
import type { Balancer, ServiceHop } from '../../model/application.ts';
import { MOST_BACKENDS, type Backend } from '../../model/service.ts';
import { hash32 } from '../../util/hash.ts';
import { compareText } from '../../util/text.ts';
import { portNamed } from '../objects/fields.ts';
import { describePort, type Service, type ServicePort } from '../objects/service.ts';
import type { Endpoints, Named } from './objects.ts';

/** For a Service that is missing, or lacks the port. */
export const missingHop = ({ namespace, name }: Named, port: number | string, service?: Service): ServiceHop => ({
  namespace,
  name,
  port,
  problem: service ? 'no_such_port' : 'no_such_service',
  ports: service?.ports.map(describePort) ?? [],
  clusterIps: [],
  targetPort: port,
  selector: '',
  backends: [],
  notReady: 0,
});

const speaksTls = ({ appProtocol, name, port }: ServicePort): boolean =>
  appProtocol
    ? /(^|\/)(https|tls|wss|grpcs)$/i.test(appProtocol)
    : /(^|-)(https|tls)(-|$)/.test(name) || (name !== 'http' && (port === 443 || port === 8443));

/** Each node takes a sample of its own. A traffic policy may send it to its own backends alone, so those come first. */
function sample(backends: Backend[], node: string): Backend[] {
  if (backends.length <= MOST_BACKENDS) return backends;
  return backends
    .map((one) => ({ one, rank: one.node === node ? -1 : hash32(`${node}/${one.pod ?? one.address}`) }))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, MOST_BACKENDS)
    .map(({ one }) => one);
}

export function hopOf(service: Service, entry: ServicePort, { slices, changedAt }: Endpoints, node = ''): ServiceHop {
  const ready = new Map<string, Backend>();
  const others = new Set<string>();
  for (const slice of slices) {
    const port = portNamed(slice, entry.name);
    for (const { address, node, pod, hints, ...state } of slice.endpoints) {
      if (state.ready && port !== undefined) ready.set(address, { address, port, node, pod, ...hints });
      else if (!state.terminating) others.add(pod ?? address);
    }
  }
  // An endpoint is in two slices while it moves between them.
  for (const { pod, address } of ready.values()) others.delete(pod ?? address);
  return {
    namespace: service.namespace,
    name: service.name,
    port: entry.port,
    ports: service.ports.map(describePort),
    clusterIps: service.vips,
    targetPort: entry.targetPort,
    ...(speaksTls(entry) && { speaksTls: true }),
    selector: service.selector,
    backends: sample([...ready.values()], node).sort((a, b) => compareText(a.address, b.address)),
    notReady: others.size,
    ...(service.internalLocal && { internalLocal: true }),
    ...(service.externalLocal && { externalLocal: true }),
    nodePort: entry.nodePort,
    healthCheckNodePort: service.healthCheckNodePort,
    changedAt,
  };
}

/** `service` is the one behind the balancer, if that is known. */
export const balancerAt = (address: string, port: number, service: Service | undefined): Balancer => ({
  address,
  port,
  isShortCircuited:
    isIP(address) !== 0 &&
    service !== undefined &&
    service.externalAddresses.includes(address) &&
    !service.proxiedAddresses.includes(address),
});
