import { posix } from 'node:path';
import { messageOf } from '../util/errors.ts';
import { type Variant, VARIANTS } from '../model/terms.ts';
import { SIGNATURE_PARAMETER, signRequest } from '../net/signature.ts';
import { type Kubectl, WANTS_TOKEN } from './kubectl.ts';
import { AGENT_LABEL, findAgentNamespace, type NamespaceFlags } from './agent-namespace.ts';
import { howToGetViewRole, isForbidden, MissingRole, USUAL_NAMESPACE } from './roles.ts';
import { askWithFallback, type AgentTransport } from './agent-transports.ts';

/** Of each variant: enough to find live ones, however large the cluster. */
const MOST_PODS = 30;
const MOST_PAGES = 5;

interface SecretSource {
  secretName?: string;
  name?: string;
  items?: { key: string; path: string }[];
}

interface Container {
  image?: string;
  ports?: { name?: string; containerPort: number }[];
  env?: { name: string; value?: string }[];
  volumeMounts?: { name: string; mountPath: string; subPath?: string }[];
}

interface Pod {
  metadata: { name: string; deletionTimestamp?: string; ownerReferences?: { name: string }[] };
  spec: {
    nodeName?: string;
    serviceAccountName?: string;
    imagePullSecrets?: { name?: string }[];
    containers: Container[];
    volumes?: { name: string; secret?: SecretSource; projected?: { sources?: { secret?: SecretSource }[] } }[];
  };
  status?: { podIP?: string; conditions?: { type: string; status: string }[] };
}

export interface AgentPod {
  name: string;
  node: string;
  variant: Variant;
  port: number;
  ready: boolean;
  image?: string;
  address?: string;
  account?: string;
  pullSecrets?: string[];
  /** The chart's `name`, with which its DaemonSet's and its Service's begin. */
  install: string;
  /** Where its token is kept, if it has one. */
  secret: { name: string; key: string } | undefined;
}

function tokenSecret(pod: Pod, container: Container): AgentPod['secret'] {
  const file = container.env?.find(({ name }) => name === 'PATHPROBE_TOKEN_FILE')?.value;
  if (!file) return undefined;
  for (const mount of container.volumeMounts ?? []) {
    const within = posix.relative(mount.mountPath, file);
    if (within.startsWith('../')) continue;
    const path = posix.join(mount.subPath ?? '', within);
    const volume = pod.spec.volumes?.find(({ name }) => name === mount.name);
    for (const source of [volume?.secret, ...(volume?.projected?.sources ?? []).map(({ secret }) => secret)]) {
      const name = source?.secretName ?? source?.name;
      const key = source?.items ? source.items.find((item) => item.path === path)?.key : path;
      if (name && key) return { name, key };
    }
  }
  return undefined;
}

function agentOf(pod: Pod, variant: Variant): AgentPod[] {
  const { name, deletionTimestamp } = pod.metadata;
  const conditions = pod.status?.conditions ?? [];
  const ready = !deletionTimestamp && conditions.some(({ type, status }) => type === 'Ready' && status === 'True');
  for (const container of pod.spec.containers) {
    const port = container.ports?.find((one) => one.name === 'http')?.containerPort;
    if (port === undefined) continue;
    const secret = tokenSecret(pod, container);
    const { nodeName: node = '', serviceAccountName: account } = pod.spec;
    const pullSecrets = pod.spec.imagePullSecrets?.flatMap((one) => one.name || []);
    const { image } = container;
    const install = pod.metadata.ownerReferences?.[0]?.name.replace(/-(host|pod)$/, '') ?? USUAL_NAMESPACE;
    return [
      { name, install, node, variant, port, ready, image, pullSecrets, address: pod.status?.podIP, account, secret },
    ];
  }
  return [];
}

type AgentRoute = '/v1/cluster' | '/v1/cluster/history' | '/v1/report' | '/v1/recording';

/** The agents of one namespace, through the API server. */
export class AgentPods {
  readonly #flags: NamespaceFlags;
  #found: string | undefined;
  readonly #kubectl: Kubectl;
  readonly #token: string | undefined;
  /** Read once for each listing, so that a long wait follows a rotation. */
  readonly #secrets = new Map<string, Promise<unknown>>();
  readonly #keys = new Map<string, Promise<string | undefined>>();
  /** The one that worked last, so that a long wait pays only once for a proxy that hangs. */
  #firstTransport: AgentTransport = 'pod proxy';

  constructor(kubectl: Kubectl, flags: NamespaceFlags, token: string | undefined) {
    this.#kubectl = kubectl;
    this.#flags = { ...flags, hasToken: token !== undefined };
    this.#found = flags.agents;
    this.#token = token;
  }

  /** The usual one, until `locate` or `list` has found another. */
  get namespace(): string {
    return this.#found ?? USUAL_NAMESPACE;
  }

  /** It looks again until it has found them, since a wait may begin before the install. */
  async locate(): Promise<string> {
    this.#found ??= await findAgentNamespace(this.#kubectl, this.#flags);
    return this.namespace;
  }

  /** Some of the running agents, or those on one node. */
  async list(node?: string): Promise<AgentPod[]> {
    await this.locate();
    this.#secrets.clear();
    this.#keys.clear();
    return (await Promise.all(VARIANTS.map((variant) => this.#listVariant(variant, node)))).flat();
  }

  async #listVariant(variant: Variant, node: string | undefined): Promise<AgentPod[]> {
    const agents: AgentPod[] = [];
    const query = new URLSearchParams({
      labelSelector: `${AGENT_LABEL},app.kubernetes.io/component=${variant}`,
      fieldSelector: `status.phase=Running${node ? `,spec.nodeName=${node}` : ''}`,
      limit: String(MOST_PODS),
    });
    for (let page = 0; page < MOST_PAGES; page++) {
      const list = (await this.#listPods(query)) as { items?: Pod[]; metadata?: { continue?: string } };
      agents.push(...(list.items ?? []).flatMap((pod) => agentOf(pod, variant)));
      if (!list.metadata?.continue || agents.some(({ ready }) => ready)) break;
      query.set('continue', list.metadata.continue);
    }
    return agents;
  }

  async ask(agent: AgentPod, route: AgentRoute, signal: AbortSignal): Promise<unknown> {
    const token = this.#token ?? (agent.secret && (await this.#readToken(agent.secret)));
    const refusals: unknown[] = [];
    const noting = (error: unknown): never => {
      if (isForbidden(error)) refusals.push(error);
      throw error;
    };
    const to = { namespace: this.namespace, pod: agent.name, port: agent.port };
    const { transport, answer } = await askWithFallback(this.#firstTransport, signal, {
      'pod proxy': (stop) => this.#askThroughProxy(agent, route, token, stop).catch(noting),
      'port-forward': (stop) => this.#kubectl.getThroughPortForward(to, { path: route, token }, stop).catch(noting),
    }).catch((error: unknown) => {
      if (refusals.length < 2 || route === '/v1/recording') throw error;
      const advice = howToGetViewRole(refusals[0], this.namespace, agent.install);
      throw new MissingRole(`you may not ask the agents in the namespace ${this.namespace}. ${advice}`);
    });
    this.#firstTransport = transport;
    return answer;
  }

  #listPods(query: URLSearchParams): Promise<unknown> {
    return this.#kubectl.get(`${this.#base}/pods?${query.toString()}`).catch((error: unknown) => {
      if (!isForbidden(error)) throw error;
      const elsewhere = this.#found ? '' : ' If they run in another, give --agent-namespace.';
      throw new MissingRole(
        `you may not list the agents in the namespace ${this.namespace}.${elsewhere} ${howToGetViewRole(error, this.namespace)}`,
      );
    });
  }

  /** Whoever may read the agents' ServiceAccount has their key, which is its UID. */
  async #signed({ account, address }: AgentPod, route: string): Promise<string> {
    if (!account || !address) return route;
    const reading =
      this.#keys.get(account) ??
      this.#kubectl.get(`${this.#base}/serviceaccounts/${encodeURIComponent(account)}`).then(
        (json) => (json as { metadata?: { uid?: string } }).metadata?.uid,
        () => undefined,
      );
    this.#keys.set(account, reading);
    const key = await reading;
    return key ? `${route}?${SIGNATURE_PARAMETER}=${signRequest(key, address, route)}` : route;
  }

  /** The view role has only the Services' proxy, which leads to any one agent. That fetches another node's report. */
  async #askThroughProxy(
    agent: AgentPod,
    route: AgentRoute,
    token: string | undefined,
    signal: AbortSignal,
  ): Promise<unknown> {
    // The token is proof enough, and a port-forward arrives on loopback.
    const signed = token === undefined ? await this.#signed(agent, route) : route;
    try {
      return await this.#get(`pods/${encodeURIComponent(agent.name)}:${agent.port}/proxy${signed}`, token, signal);
    } catch (error) {
      if (!isForbidden(error) || route === '/v1/recording') throw error;
      const service = encodeURIComponent(`${agent.install}-${agent.variant}`);
      const ofAny = route === '/v1/report' ? `/v1/node?name=${encodeURIComponent(agent.node)}` : route;
      return this.#get(`services/${service}:http/proxy${ofAny}`, token, signal);
    }
  }

  #get(within: string, token: string | undefined, signal: AbortSignal): Promise<unknown> {
    const path = `${this.#base}/${within}`;
    if (token !== undefined) return this.#kubectl.getWithToken(path, token, signal);
    return this.#kubectl.get(path, signal).catch((error: unknown) => {
      // kubectl takes the agent's 401 for the API server's.
      throw /must be logged in/.test(messageOf(error)) ? new Error(WANTS_TOKEN) : error;
    });
  }

  get #base(): string {
    return `/api/v1/namespaces/${this.namespace}`;
  }

  async #readToken({ name, key }: { name: string; key: string }): Promise<string> {
    const reading = this.#secrets.get(name) ?? this.#kubectl.get(`${this.#base}/secrets/${encodeURIComponent(name)}`);
    this.#secrets.set(name, reading);
    try {
      const encoded = ((await reading) as { data?: Record<string, string> }).data?.[key];
      if (!encoded) throw new Error(`it has no key ${key}`);
      return Buffer.from(encoded, 'base64').toString().trim();
    } catch (error) {
      throw new Error(
        `cannot read its token from the Secret ${name}, so give that with --token-file FILE: ${messageOf(error)}`,
        { cause: error },
      );
    }
  }
}
