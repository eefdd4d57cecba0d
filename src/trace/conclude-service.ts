// The endings that follow from the Service itself.
import { hopOf, missingHop } from '../discovery/applications/hop.ts';
import type { ServiceHop } from '../model/application.ts';
import { faultInObjects, refusedByAllPods } from '../paths/applications/verdict-service.ts';
import { OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import { type Destination, isHeadless } from './destination.ts';
import { portList } from './facts.ts';
import { fullName } from '../discovery/objects/fields.ts';
import type { ClusterView } from './cluster-view.ts';
import type { Service } from '../discovery/objects/service.ts';
import type { TraceConclusion } from './result.ts';
import type { NamespacedName, Target } from './target.ts';

/** A failing Service as the agents see it, with what its pods tell. */
export async function explainedHop(
  { service, servicePort, port = 0 }: Destination,
  view: ClusterView,
): Promise<ServiceHop | undefined> {
  if (!service) return undefined;
  // A headless Service need not list the port.
  const entry = servicePort ?? {
    name: '',
    port,
    protocol: 'TCP',
    appProtocol: undefined,
    targetPort: port,
    nodePort: undefined,
  };
  // A pod with no address yet is in no EndpointSlice.
  const waiting = (await view.podsOf(service))?.filter(
    ({ ready, terminating, finished }) => !ready && !terminating && !finished,
  );
  const hop = { ...hopOf(service, entry, { slices: [] }), notReady: waiting?.length ?? 0 };
  return (await view.explained({ balancers: [], services: [hop] })).services[0];
}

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

export const noEndpoints = (hop: ServiceHop): TraceConclusion => ({
  ending: 'no_endpoints',
  summary: `${objectWords(hop)}.`,
});

/** Every backend of a Service with a VIP refuses connections on `port`. */
export function allRefuse(hop: ServiceHop, port: number): TraceConclusion {
  const { words } = refusedByAllPods(hop, port);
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
