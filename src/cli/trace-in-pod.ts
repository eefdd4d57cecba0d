// `trace POD TARGET`
import { ClusterView } from '../trace/cluster-view.ts';
import { fullName } from '../discovery/objects/fields.ts';
import { type Pod, readPod } from '../discovery/objects/pod.ts';
import { parseTarget } from '../trace/target.ts';
import type { TraceRequest } from '../trace/trace.ts';
import type { Walk, TracePlan } from '../trace/walk-format.ts';
import { messageOf, OperatorError } from '../util/errors.ts';
import type { AgentPods } from './agent-pods.ts';
import type { Kubectl } from './kubectl.ts';
import { fetchClusterReport, noAgents } from './fetch-reports.ts';
import { howToGetTraceRole, isForbidden } from './roles.ts';
import { requireTraceable, walkInPod } from './trace-container.ts';
import { type AgentImage, lackOfPullSecret } from './trace-image.ts';
import { lackOfMemory } from './trace-memory.ts';
import { choosePod, contextNamespace, parsePod } from './trace-pod.ts';

/** The part of a request that depends on where the trace runs. */
export type TraceLocation = Omit<TraceRequest, 'tls' | 'timeoutMs'>;

function withRoleAdvice(error: unknown, namespace: string, agentNamespace: string): unknown {
  const refusal = error instanceof Error ? error.cause : undefined;
  if (!isForbidden(refusal)) return error;
  return new OperatorError(`${messageOf(error)}. ${howToGetTraceRole(refusal, namespace, agentNamespace)}`);
}

/** That of an agent on the pod's node if there is one, since that node need not pull it. */
async function agentsImage(agents: AgentPods, pod: Pod): Promise<AgentImage> {
  try {
    const nearby = await agents.list(pod.node);
    const agent = (nearby.length > 0 ? nearby : await agents.list()).find(({ image }) => image);
    if (!agent?.image) throw noAgents(agents);
    return { image: agent.image, node: agent.node, pullSecrets: agent.pullSecrets ?? [] };
  } catch (error) {
    throw new OperatorError(`cannot learn the agents' image, so name it with --image: ${messageOf(error)}`);
  }
}

export async function locateInPod(
  given: { pod: string; target: string; namespace: string | undefined; image: string | undefined; force: boolean },
  agents: AgentPods,
  kubectl: Kubectl,
): Promise<TraceLocation> {
  const choice = parsePod(given.pod);
  const namespace = choice.namespace ?? given.namespace ?? (await contextNamespace(kubectl));
  // A mistake in it is said before the cluster is asked.
  parseTarget(given.target, namespace);
  const get = (path: string): Promise<unknown> => kubectl.get(path);
  const json = await choosePod(choice, namespace, get).catch((error: unknown) => {
    throw withRoleAdvice(error, namespace, agents.namespace);
  });
  const pod = readPod(json);
  const target = parseTarget(given.target, pod.namespace);
  requireTraceable(pod);

  // A container cannot be taken out of a pod again, so whatever could harm the pod is looked at first.
  const walk = async (plan: TracePlan): Promise<Walk> => {
    const asked = agentsImage(agents, pod);
    const ofAgents = await asked.catch(() => undefined);
    const image = given.image ?? (await asked).image;
    if (!given.force) {
      const risk =
        (await lackOfMemory(pod, json, get)) ??
        (ofAgents?.image === image ? await lackOfPullSecret(pod, json, ofAgents, get) : undefined);
      if (risk) throw new OperatorError(`${risk}, or give --force to start all the same`);
    }
    return walkInPod(kubectl, pod, image, plan).catch((error: unknown) => {
      throw withRoleAdvice(error, pod.namespace, agents.namespace);
    });
  };
  return {
    source: { label: fullName(pod), namespace: pod.namespace, pod, inPod: true },
    target,
    cluster: { view: new ClusterView(get), verdict: () => fetchClusterReport(agents) },
    walk,
  };
}
