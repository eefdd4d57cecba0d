// Finds the namespace in which the agents run.
import { distinct } from '../util/groups.ts';
import { listOf, plain } from '../util/text.ts';
import { OperatorError } from '../util/errors.ts';
import type { Kubectl } from './kubectl.ts';
import { isForbidden, USUAL_NAMESPACE } from './roles.ts';

export const AGENT_LABEL = 'app.kubernetes.io/name=pathprobe';

export interface NamespaceFlags {
  /** `--agent-namespace` */
  agents?: string;
  /** `--namespace`, which may be a team's or the agents'. */
  given?: string;
  hasToken?: boolean;
}

/** One entry for each object. What the user may not list is not there. */
async function namespacesIn(kubectl: Kubectl, path: string, limit: number): Promise<string[]> {
  const query = new URLSearchParams({ labelSelector: AGENT_LABEL, limit: String(limit) });
  try {
    const list = (await kubectl.get(`${path}?${query.toString()}`)) as {
      items?: { metadata?: { namespace?: string } }[];
    };
    return (list.items ?? []).map(({ metadata }) => metadata?.namespace ?? '');
  } catch (error) {
    if (isForbidden(error)) return [];
    throw error;
  }
}

const severalInstalls = (namespaces: string[]): Error =>
  new OperatorError(
    `pathprobe seems to be installed in ${plain(listOf(namespaces))}. Choose one with --agent-namespace`,
  );

/** Undefined if it finds none. Anybody can give a pod the agents' labels, so it does not choose among several. */
export async function findAgentNamespace(kubectl: Kubectl, flags: NamespaceFlags): Promise<string | undefined> {
  const { agents, given = USUAL_NAMESPACE, hasToken } = flags;
  if (agents !== undefined) return agents;
  const hasAgents = async (namespace: string): Promise<boolean> =>
    (await namespacesIn(kubectl, `/api/v1/namespaces/${namespace}/pods`, 1)).length > 0;
  const isUsual = given === USUAL_NAMESPACE;
  if (await hasAgents(given)) {
    // The token must not go to a team's pod.
    if (hasToken && !isUsual && (await hasAgents(USUAL_NAMESPACE))) throw severalInstalls([given, USUAL_NAMESPACE]);
    return given;
  }
  if (!isUsual && (await hasAgents(USUAL_NAMESPACE))) return USUAL_NAMESPACE;
  const found = distinct(await namespacesIn(kubectl, '/apis/apps/v1/daemonsets', 100));
  if (found.length > 1) throw severalInstalls(found);
  return found[0];
}
