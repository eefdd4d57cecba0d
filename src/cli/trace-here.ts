// `trace TARGET`: from a pod that someone has entered, from a node, or from a laptop.
import { hostname } from 'node:os';
import { ownAddresses } from '../net/ip.ts';
import { ClusterView } from '../trace/cluster-view.ts';
import { ownNameSettings } from '../net/name-settings.ts';
import { fullName } from '../discovery/objects/fields.ts';
import type { Pod } from '../discovery/objects/pod.ts';
import { isAgentPod } from '../trace/flows.ts';
import { hasMeshListeners } from '../trace/mesh.ts';
import { parseTarget } from '../trace/target.ts';
import type { Walk, TracePlan } from '../trace/walk-format.ts';
import { walk } from '../trace/walk.ts';
import type { AgentPods } from './agent-pods.ts';
import type { Kubectl } from './kubectl.ts';
import { fetchClusterReport } from './fetch-reports.ts';
import { accountFile, asServiceAccount } from './trace-account.ts';
import type { TraceLocation } from './trace-in-pod.ts';
import { askOwnAgent } from './trace-own-agent.ts';
import { contextNamespace } from './trace-pod.ts';

/** A pod's host name is usually its name. Its address tells whether this is that pod. */
async function ownPod(view: ClusterView, namespace: string): Promise<Pod | undefined> {
  const pod = await view.pod(namespace, hostname());
  const own = ownAddresses().map(({ address }) => address);
  return pod?.addresses.some((address) => own.includes(address)) ? pod : undefined;
}

export async function locateHere(
  given: { target: string; namespace: string | undefined; choseCluster: boolean },
  agents: AgentPods,
  kubectl: Kubectl,
): Promise<TraceLocation> {
  const names = ownNameSettings();
  const apiHost = process.env.KUBERNETES_SERVICE_HOST;
  const inPod = Boolean(apiHost);
  const searched = names.search.flatMap((domain) => /^([^.]+)\.svc\./.exec(domain)?.[1] ?? []);
  const walkHere = (plan: TracePlan): Promise<Walk> => walk(plan, names);
  const alone = parseTarget(given.target, 'default');
  // Whatever cluster kubectl happens to point at has nothing to do with a host on the internet.
  if (!inPod && !alone.onlyService && !alone.route && !given.choseCluster && given.namespace === undefined)
    return { target: alone, walk: walkHere, source: { label: 'this machine', namespace: 'default', inPod } };

  const own = inPod ? (accountFile('namespace') ?? searched[0] ?? 'default') : undefined;
  const namespace = given.namespace ?? own ?? (await contextNamespace(kubectl));
  // The pod's resolver looks for a short name in the pod's own namespace, whatever -n says.
  const target = parseTarget(given.target, alone.onlyService || alone.route ? namespace : (own ?? namespace));
  const token = given.choseCluster ? undefined : accountFile('token');
  const view = new ClusterView(apiHost && token ? asServiceAccount(apiHost, token) : (path) => kubectl.get(path));
  const pod = own ? await ownPod(view, own) : undefined;
  const meshProxy = inPod && !pod && hasMeshListeners() ? "a service mesh's proxy" : undefined;
  const unnamed = inPod ? 'this pod' : 'this machine';
  return {
    target,
    walk: walkHere,
    source: { label: pod ? fullName(pod) : unnamed, namespace, pod, inPod, meshProxy },
    cluster: { view, verdict: () => (pod && isAgentPod(pod) ? askOwnAgent(pod) : fetchClusterReport(agents)) },
  };
}
