// The chart's roles for teams, for the errors that say how to get one.
import { messageOf } from '../util/errors.ts';
import { distinct } from '../util/groups.ts';
import { plain, shellWord } from '../util/text.ts';

/** Also the chart's usual `name`. */
export const USUAL_NAMESPACE = 'pathprobe';

/** Asking another agent would not help. */
export class MissingRole extends Error {}

/** By the API server. An agent's own 403 has other words. */
export const isForbidden = (error: unknown): boolean => /\bcannot \w+ resource\b/.test(messageOf(error));

function binding(error: unknown, namespace: string, kind: 'role' | 'clusterrole', role: string): string {
  const user = plain(/User \\?"([^"\\]+)/.exec(messageOf(error))?.[1] ?? 'USER', 200);
  const name = `${role}-${user.toLowerCase().replace(/[^a-z0-9]+/g, '-')}`;
  const command = `kubectl -n ${namespace} create rolebinding ${name} --${kind}=${role} --user=${shellWord(user)}`;
  return `You need the role ${role}, which an administrator binds with: ${command}`;
}

/** A sentence for an error that `isForbidden`. */
export const howToGetViewRole = (error: unknown, agentNamespace: string, install = USUAL_NAMESPACE): string =>
  binding(error, agentNamespace, 'role', `${install}-view`);

/** Likewise. The chart puts the agents' namespace into a ClusterRole's name, unless it is the usual one. */
export const howToGetTraceRole = (error: unknown, namespace: string, agentNamespace: string): string =>
  binding(error, namespace, 'clusterrole', [...distinct([USUAL_NAMESPACE, agentNamespace]), 'trace'].join('-'));
