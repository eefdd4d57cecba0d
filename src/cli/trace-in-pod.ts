// `trace NAMESPACE/POD TARGET`
import { ClusterView, isNotFound } from '../trace/cluster-view.ts';
import { fullName } from '../discovery/objects/fields.ts';
import { type Pod, readPod } from '../discovery/objects/pod.ts';
import { parseTarget, type NamespacedName } from '../trace/target.ts';
import type { TraceRequest } from '../trace/trace.ts';
import { messageOf, OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import type { AgentPods } from './agent-pods.ts';
import { objectName } from './connection.ts';
import type { Kubectl } from './kubectl.ts';
import { fetchClusterReport, noAgents } from './fetch-reports.ts';
import { podPath, requireTraceable, walkInPod } from './trace-container.ts';

/** The part of a request that depends on where the trace runs. */
export type TraceLocation = Omit<TraceRequest, 'tls' | 'timeoutMs'>;

function podNamed(text: string): NamespacedName {
  const [namespace, name, ...more] = text.split('/');
  if (namespace === undefined || name === undefined || more.length > 0)
    throw new OperatorError(`the pod is "${plain(text)}"; give it as NAMESPACE/POD, as in shop/web-0`);
  return { namespace: objectName('NAMESPACE', namespace), name: objectName('POD', name) };
}

/** That of an agent on the pod's node if there is one, since that node need not pull it. */
async function agentsImage(agents: AgentPods, pod: Pod): Promise<string> {
  try {
    const nearby = await agents.list(pod.node);
    const image = (nearby.length > 0 ? nearby : await agents.list()).find((agent) => agent.image)?.image;
    if (!image) throw noAgents(agents);
    return image;
  } catch (error) {
    throw new OperatorError(`cannot learn the agents' image, so name it with --image: ${messageOf(error)}`);
  }
}

export async function locateInPod(
  given: { pod: string; target: string; image: string | undefined },
  agents: AgentPods,
  kubectl: Kubectl,
): Promise<TraceLocation> {
  const name = podNamed(given.pod);
  const target = parseTarget(given.target, name.namespace);
  const pod = await kubectl
    .get(podPath(name))
    .then(readPod)
    .catch((error: unknown) => {
      if (isNotFound(error)) throw new OperatorError(`there is no pod ${name.name} in the namespace ${name.namespace}`);
      throw new OperatorError(`cannot read the pod ${fullName(name)}: ${messageOf(error)}`);
    });
  requireTraceable(pod);
  return {
    source: { label: fullName(pod), namespace: pod.namespace, pod, inPod: true },
    target,
    cluster: { view: new ClusterView((path) => kubectl.get(path)), verdict: () => fetchClusterReport(agents) },
    walk: async (plan) => walkInPod(kubectl, pod, given.image ?? (await agentsImage(agents, pod)), plan),
  };
}
