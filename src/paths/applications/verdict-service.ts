// What is wrong with a Service or its pods.
import type { ServiceHop } from '../../model/application.ts';
import { distinct } from '../../util/groups.ts';
import { listOf } from '../../util/text.ts';
import type { BrokenHop } from './broken-hop.ts';
import { allBroken, failsOften, howItFails, isBroken, podsNamed } from './hop-words.ts';
import { nameOf } from './hops.ts';
import type { HopResult } from './walk.ts';

const declaredPorts = ({ containerPorts = [] }: ServiceHop): string =>
  listOf(distinct(containerPorts.map(({ port, name }) => (name ? `${port} (${name})` : `${port}`))));

export const SELECTOR_CHANGED = 'since it was changed from';

/** Only its Deployment could tell that from a wrong selector, and the agents may not read those. */
const mayBeScaledToZero = ({ selector, notReady, hasNoPods, containerPorts, formerSelector }: ServiceHop): boolean =>
  selector !== '' && !formerSelector && (hasNoPods ?? (notReady === 0 && !containerPorts));

function whyNoEndpoints({ selector, notReady, hasNoPods, formerSelector }: ServiceHop): string {
  if (selector === '') return 'it has no selector, and no EndpointSlice lists a ready address for this port';
  if (formerSelector) return `its selector ${selector} matches no ready pod, ${SELECTOR_CHANGED} ${formerSelector}`;
  if (hasNoPods) return `its selector ${selector} matches no pod`;
  if (notReady === 0) return `its pods are not Ready, or its selector ${selector} matches none`;
  return notReady === 1 ? 'its only pod is not Ready' : `none of its ${notReady} pods is Ready`;
}

/** What the objects show by themselves. */
export function faultInObjects(service: ServiceHop): BrokenHop | undefined {
  const { problem, port, ports, targetPort, backends, containerPorts, hasNoPods } = service;
  const found = (hop: BrokenHop['hop'], words: string): BrokenHop => ({
    hop,
    words: `Service ${nameOf(service)} ${words}`,
    failing: [],
    service,
  });
  if (problem === 'no_such_service') return found(problem, 'does not exist');
  if (problem) return found(problem, `has no TCP port ${port}: it has ${listOf(ports) || 'none'}`);
  if (backends.length > 0) return undefined;
  const lacksName = typeof targetPort === 'string' && containerPorts?.every(({ name }) => name !== targetPort);
  if (!lacksName || hasNoPods)
    return {
      ...found('no_endpoints', `has no ready endpoints: ${whyNoEndpoints(service)}`),
      isOpenQuestion: mayBeScaledToZero(service),
    };
  const declared = declaredPorts(service) || 'no port';
  return found(
    'target_port',
    `has a wrong targetPort: no pod has a port named ${targetPort}, and they declare ${declared}`,
  );
}

const resultsOf = (kind: HopResult['kind'], service: ServiceHop, results: HopResult[]): HopResult[] =>
  results.filter((one) => one.kind === kind && one.service === nameOf(service));

export function refusedByAllPods(service: ServiceHop, port: number | undefined): Pick<BrokenHop, 'hop' | 'words'> {
  const [name, declared] = [nameOf(service), declaredPorts(service)];
  const refusal = `its pods refuse connections on port ${port}`;
  if (service.containerPorts?.some((one) => one.port === port))
    return { hop: 'backend', words: `Service ${name} has Ready pods, but nothing listens: ${refusal}` };
  return {
    hop: 'target_port',
    words: declared
      ? `Service ${name} has a wrong targetPort: ${refusal}, and declare ${declared}`
      : `Service ${name} may have a wrong targetPort: ${refusal}`,
  };
}

function allPodsFail(service: ServiceHop, pods: HopResult[]): BrokenHop {
  const base = { failing: pods, service };
  if (pods.some(({ failure }) => failure?.reason !== 'refused'))
    return { ...base, hop: 'backend', words: `every pod of Service ${nameOf(service)} fails (${howItFails(pods)})` };
  return { ...base, ...refusedByAllPods(service, pods[0]?.port) };
}

export function faultInPods(service: ServiceHop, results: HopResult[], isRouted: boolean): BrokenHop | undefined {
  const pods = resultsOf('backend', service, results);
  // Such a backend may speak another protocol than was guessed.
  const isMisunderstood = ({ failure }: HopResult): boolean =>
    isRouted && ['malformed', 'reset', 'tls'].includes(failure?.reason ?? '');
  if (allBroken(pods)) return pods.every(isMisunderstood) ? undefined : allPodsFail(service, pods);
  const failing = pods.filter(isBroken);
  if (failing.length === 0 || failsOften(pods.filter((one) => !isBroken(one)))) return undefined;
  const words = `the ${podsNamed(failing)} of Service ${nameOf(service)} (${howItFails(failing)})`;
  return { hop: 'backend', words, failing, service, carriesFailures: true };
}

export function faultInProxy(service: ServiceHop, results: HopResult[], node: string): BrokenHop | undefined {
  const [failing, pods] = [resultsOf('service', service, results), resultsOf('backend', service, results)];
  // Of a large Service, a pod that was not tried may be the one.
  const isWhole = allBroken(failing) || pods.length * service.clusterIps.length >= service.backends.length;
  if (!failsOften(failing) || !isWhole || pods.length === 0 || pods.some(({ failed }) => failed > 0)) return undefined;
  const words = `the ClusterIP of Service ${nameOf(service)} fails from ${node} (${howItFails(failing)}), while its pods answer directly`;
  return { hop: 'service', words, failing, service };
}

export function faultInName(service: ServiceHop, results: HopResult[]): BrokenHop | undefined {
  const failing = resultsOf('name', service, results);
  if (!allBroken(failing)) return undefined;
  const words = `the name ${failing[0]?.address} does not resolve to Service ${nameOf(service)} (${howItFails(failing)})`;
  return { hop: 'name', words, failing, service };
}
