// The endings that follow from the Service itself.
import { OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import { type Destination, isHeadless } from './destination.ts';
import { portList } from './facts.ts';
import { fullName } from '../discovery/objects/fields.ts';
import type { Pod } from '../discovery/objects/pod.ts';
import type { Service } from '../discovery/objects/service.ts';
import type { TraceConclusion } from './result.ts';
import type { NamespacedName, Target } from './target.ts';

export const noSuchService = ({ namespace, name }: NamespacedName): TraceConclusion => ({
  ending: 'no_such_service',
  summary: `There is no Service ${name} in the namespace ${namespace}.`,
});

export function noSuchPort(service: Service, wanted: number | string): TraceConclusion {
  const leading = service.ports.find(({ targetPort }) => targetPort === wanted);
  const hint = leading ? `, and ${wanted} is the pods' own port behind ${leading.port}` : '';
  return {
    ending: 'no_such_port',
    summary: `Service ${fullName(service)} has no port ${wanted}: it has ${portList(service)}${hint}.`,
  };
}

function whyNoEndpoints({ selector }: Service, { servicePort }: Destination, pods: Pod[] | undefined): string {
  if (selector === '') return 'it has no selector, and no EndpointSlice lists a ready address for this port';
  if (!pods) return `its pods are not Ready, or its selector ${selector} matches none`;
  if (pods.length === 0) return `its selector ${selector} matches no pod`;
  const name = servicePort?.targetPort;
  if (typeof name === 'string' && !pods.some(({ ports }) => ports.some((port) => port.name === name)))
    return `its targetPort is ${name}, and none of its pods has a port of that name`;
  return pods.length === 1
    ? `its only pod, ${pods[0]?.name}, is not Ready`
    : `none of its ${pods.length} pods is Ready`;
}

export const noEndpoints = (service: Service, destination: Destination, pods: Pod[] | undefined): TraceConclusion => ({
  ending: 'no_endpoints',
  summary: `Service ${fullName(service)} has no ready endpoints: ${whyNoEndpoints(service, destination, pods)}.`,
});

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
