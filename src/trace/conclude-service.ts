// The endings that follow from the Service itself.
import { hopOf, missingHop } from '../discovery/applications/hop.ts';
import type { ServiceHop } from '../model/application.ts';
import { faultInObjects, refusedByAllPods } from '../paths/applications/verdict-service.ts';
import { OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import { type Destination, isHeadless } from './destination.ts';
import { portList } from './facts.ts';
import { fullName } from '../discovery/objects/fields.ts';
import type { Pod } from '../discovery/objects/pod.ts';
import type { Service, ServicePort } from '../discovery/objects/service.ts';
import type { TraceConclusion } from './result.ts';
import type { NamespacedName, Target } from './target.ts';

/** With what its pods tell of a failure. */
export function withPods(service: ServiceHop, pods: Pod[] | undefined): ServiceHop {
  if (!pods) return service;
  const staying = pods.filter(({ terminating, finished }) => !terminating && !finished);
  const ports = staying.flatMap((pod) => pod.ports).filter(({ protocol }) => protocol === 'TCP');
  return {
    ...service,
    containerPorts: ports.map(({ port, name }) => ({ port, name: name || undefined })),
    hasNoPods: staying.length === 0,
    // A pod with no address yet is in no EndpointSlice.
    notReady: staying.filter(({ ready }) => !ready).length,
  };
}

const hopWith = (service: Service, port: ServicePort, pods: Pod[] | undefined): ServiceHop =>
  withPods(hopOf(service, port, { slices: [] }), pods);

/** In the agents' words. */
const objectWords = (hop: ServiceHop): string => faultInObjects(hop)?.words ?? '';

export const noSuchService = (name: NamespacedName): TraceConclusion => ({
  ending: 'no_such_service',
  summary: `${objectWords(missingHop(name, 0))}.`,
});

export function noSuchPort(service: Service, wanted: number | string): TraceConclusion {
  const leading = service.ports.find(({ targetPort }) => targetPort === wanted);
  const hint = leading ? `, and ${wanted} is the pods' own port behind ${leading.port}` : '';
  return { ending: 'no_such_port', summary: `${objectWords(missingHop(service, wanted, service))}${hint}.` };
}

export function noEndpoints(
  service: Service,
  { servicePort, port = 0 }: Destination,
  pods: Pod[] | undefined,
): TraceConclusion {
  // A headless Service need not list the port.
  const entry = servicePort ?? {
    name: '',
    port,
    protocol: 'TCP',
    appProtocol: undefined,
    targetPort: port,
    nodePort: undefined,
  };
  return { ending: 'no_endpoints', summary: `${objectWords(hopWith(service, entry, pods))}.` };
}

/** Every backend of a Service with a VIP refuses connections on `port`. */
export function allRefuse(
  service: Service,
  entry: ServicePort,
  port: number,
  pods: Pod[] | undefined,
): TraceConclusion {
  const { words } = refusedByAllPods(hopWith(service, entry, pods), port);
  return {
    ending: 'bad_backend',
    summary: `${words}; check that the application listens there, and not only on localhost`,
  };
}

/** The port to dial, or the ending if there is nothing to dial. No container is then added to the pod. */
export function portOrEnding(target: Target, destination: Destination): number | TraceConclusion {
  const { service, servicePort, port, isMissing } = destination;
  if (isMissing && target.service && target.onlyService) return noSuchService(target.service);
  if (service && servicePort && servicePort.protocol !== 'TCP' && !isHeadless(service)) {
    const what = `Port ${servicePort.port} of Service ${fullName(service)} is ${servicePort.protocol} only`;
    return { ending: 'cannot_tell', summary: `${what}, and a trace can try only TCP.` };
  }
  if (port !== undefined) return port;
  if (service && target.port !== undefined) return noSuchPort(service, target.port);
  const why = service
    ? `the ports of Service ${fullName(service)} are ${portList(service)}`
    : 'no Service could be read that would tell it';
  throw new OperatorError(plain(`TARGET ${target.text} needs a port number, as in HOST:PORT: ${why}`, 600));
}
