// What may explain a Service's failure: its pods' ports, their absence, and NetworkPolicies.
import { familyOf } from '../../model/address.ts';
import type { ServiceHop, Way } from '../../model/application.ts';
import { distinct, groupBy } from '../../util/groups.ts';
import { statusOf } from '../api/errors.ts';
import { cached, getIfThere, list, search } from '../api/lists.ts';
import { inNamespace, portNamed, readLabels } from '../objects/fields.ts';
import { policiesIn, readNetworkPolicy } from '../objects/network-policy.ts';
import { podQuery, readPod, type Pod } from '../objects/pod.ts';
import { denialOf, keepingOut, type FlowEnd, type PolicyFlow } from '../policy-flow.ts';
import type { Api, Named } from './objects.ts';

/** The pods of one Service are alike as a rule. */
const SAMPLED_PODS = 3;

/** Adds to the way's Services what an inspection knows. What may not be read is left out. */
export async function withReasons(way: Way, prober: Named | undefined, api: Api, signal: AbortSignal): Promise<Way> {
  const getPod = (name: Named): Promise<Pod | undefined> => getIfThere(api, cached(podQuery(name)), readPod, signal);

  async function backendPods({ namespace, backends }: ServiceHop): Promise<Pod[]> {
    const names = distinct(backends.flatMap(({ pod }) => pod ?? [])).slice(0, SAMPLED_PODS);
    return (await Promise.all(names.map((name) => getPod({ namespace, name })))).flatMap((pod) => pod ?? []);
  }

  async function podsOf(hop: ServiceHop): Promise<Pod[]> {
    const ready = await backendPods(hop);
    if (ready.length > 0 || !hop.selector) return ready;
    const query = { path: inNamespace('/api/v1', hop.namespace, 'pods'), params: { labelSelector: hop.selector } };
    const keep = ({ terminating, finished }: Pod): boolean => !terminating && !finished;
    return (await search(api, query, readPod, signal, { pageSize: 20, keep, enough: 1 })).slice(0, SAMPLED_PODS);
  }

  async function clientsAmong(pods: Pod[]): Promise<(FlowEnd & { pod: Pod })[]> {
    if (!pods[0]) return [];
    const path = `/api/v1/namespaces/${encodeURIComponent(pods[0].namespace)}`;
    const namespaceLabels = await getIfThere(api, cached({ path }), readLabels, signal);
    return pods.map((pod) => ({ address: undefined, pod, namespaceLabels }));
  }

  async function addDenials(hop: ServiceHop, pods: Pod[], isBackend: boolean): Promise<void> {
    const { items } = await list(api, cached({ path: policiesIn(hop.namespace) }), readNetworkPolicy, signal);
    const policies = items.filter(({ ingress }) => ingress);
    if (policies.length === 0) return;
    const flowsFrom = async (clients: Pod[]): Promise<PolicyFlow[]> =>
      (await clientsAmong(clients)).flatMap((from) =>
        pods.map((pod): PolicyFlow => {
          const backend = hop.backends.find((one) => one.pod === pod.name);
          const to = backend?.address ?? pod.addresses[0];
          const address = from.pod.addresses.find((own) => familyOf(own) === familyOf(to ?? ''));
          const port =
            backend?.port ?? (typeof hop.targetPort === 'number' ? hop.targetPort : portNamed(pod, hop.targetPort));
          return { from: { ...from, address }, to: { address: to, pod, policies }, port, protocol: 'TCP' };
        }),
      );
    const own = prober && (await getPod(prober));
    const deniesProber = keepingOut(await flowsFrom(own ? [own] : []));
    if (deniesProber.length > 0) hop.deniesProber = deniesProber;
    const flows = await flowsFrom(way.controller && isBackend ? await backendPods(way.controller) : []);
    const denials = flows.map((flow) => denialOf(flow)?.ingress ?? []);
    if (denials.length > 0 && denials.every(({ length }) => length > 0))
      hop.deniesController = distinct(denials.flat()).sort();
  }

  async function explained(known: ServiceHop): Promise<ServiceHop> {
    if (known.problem) return known;
    const hop = { ...known };
    try {
      const pods = await podsOf(hop);
      if (pods.length === 0) return hop.selector ? { ...hop, hasNoPods: true } : hop;
      const ports = pods.flatMap((pod) => pod.ports).filter(({ protocol }) => protocol === 'TCP');
      hop.containerPorts = groupBy(ports, ({ port, name }) => `${port} ${name}`).map(([{ port, name }]) =>
        name ? { port, name } : { port },
      );
      await addDenials(hop, pods, known !== way.controller);
    } catch (error) {
      if (statusOf(error) !== 403) throw error;
    }
    return hop;
  }

  const services = await Promise.all(way.services.map(explained));
  return { ...way, services, ...(way.controller && { controller: await explained(way.controller) }) };
}
