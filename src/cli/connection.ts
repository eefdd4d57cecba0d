// How the commands that go through kubectl find the agents.
import { readText } from '../config/read-text.ts';
import { isNamespaceName, NAMESPACE_RULE } from '../model/namespace.ts';
import { isNotFound } from '../trace/cluster-view.ts';
import { messageOf, OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import { AgentPods } from './agent-pods.ts';
import type { ParsedFlags } from './command-flags.ts';
import { Kubectl } from './kubectl.ts';
import { isForbidden } from './roles.ts';

/** Each command says for itself what `-n` does. */
export const CONNECTION_HELP = `  --agent-namespace NAME Where pathprobe is installed (default: pathprobe, or wherever it is found)
  --context NAME         The kubeconfig context to use
  --kubeconfig FILE      The kubeconfig file to use
  --token-file FILE      The agents' token, if they have one and you may not read its Secret`;

export const CONNECTION_FLAGS = {
  namespace: { type: 'string', short: 'n' },
  'agent-namespace': { type: 'string' },
  context: { type: 'string' },
  kubeconfig: { type: 'string' },
  'token-file': { type: 'string' },
} as const;

type Connection = ParsedFlags<{ options: typeof CONNECTION_FLAGS }>['values'];

export const nodeName = (given: string): string => objectName('NODE', given.replace(/^nodes?\//, ''));

/** Both go into URLs and selectors. */
export function objectName(what: string, name: string): string {
  if (/^[a-z0-9][a-z0-9.-]{0,252}$/.test(name)) return name;
  throw new OperatorError(
    `${what} is "${plain(name)}"; it must be a Kubernetes name: lower-case letters, digits, dots and dashes`,
  );
}

function namespaceName(flag: string, name: string | undefined): string | undefined {
  if (name === undefined || isNamespaceName(name)) return name;
  throw new OperatorError(`${flag} is "${plain(name)}"; ${NAMESPACE_RULE}`);
}

/** The namespace that `-n` names, unless that only says where the agents run. */
export async function teamNamespace(flags: Connection, pods: AgentPods, kubectl: Kubectl): Promise<string | undefined> {
  const { namespace } = flags;
  if (namespace === undefined) return undefined;
  if (flags['agent-namespace'] === undefined && namespace === (await pods.locate())) return undefined;
  await kubectl.get(`/api/v1/namespaces/${namespace}`).catch((error: unknown) => {
    // A wait goes on, since it may be about to be made.
    if (isNotFound(error)) throw new Error(`there is no namespace ${namespace}`);
    if (!isForbidden(error)) throw error;
  });
  return namespace;
}

export function readFileOf(flag: string, file: string): string {
  try {
    return readText(file);
  } catch (error) {
    throw new OperatorError(`${flag}: ${messageOf(error)}`);
  }
}

function readToken(file: string): string {
  const token = readFileOf('--token-file', file).trim();
  if (!/^[ -~]+$/.test(token))
    throw new OperatorError(`--token-file: ${plain(file)} must hold the token alone, on one line`);
  return token;
}

export async function withAgentPods<T>(
  flags: Connection,
  use: (pods: AgentPods, kubectl: Kubectl) => Promise<T>,
): Promise<T> {
  const token = flags['token-file'] === undefined ? undefined : readToken(flags['token-file']);
  const given = namespaceName('--namespace', flags.namespace);
  const agents = namespaceName('--agent-namespace', flags['agent-namespace']);
  const kubectl = new Kubectl(
    (['context', 'kubeconfig'] as const).flatMap((flag) => (flags[flag] ? [`--${flag}=${flags[flag]}`] : [])),
  );
  try {
    return await use(new AgentPods(kubectl, { given, agents }, token), kubectl);
  } finally {
    kubectl.close();
  }
}
