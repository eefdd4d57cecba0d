// Whether the NetworkPolicies of DNS and of the named Services keep the agents out. They are read once at the start,
// and then only while a check of the target fails.
import type { AgentInfo, ApiQuestions } from '../model/inventory.ts';
import { familyOf } from '../model/address.ts';
import { CLUSTER_DNS, type Lockout, type TargetPolicy } from '../model/policy.ts';
import type { Backend } from '../model/service.ts';
import type { Variant } from '../model/terms.ts';
import { statusOf } from './api/errors.ts';
import { cached, getIfThere, list, type ObjectReader } from './api/lists.ts';
import { jittered, type Context } from './context.ts';
import { readLabels } from './objects/fields.ts';
import { policiesIn, readNetworkPolicy, type NetworkPolicy } from './objects/network-policy.ts';
import { podQuery, readPod, type Pod } from './objects/pod.ts';
import { keepingOut, type FlowEnd, type PolicyFlow } from './policy-flow.ts';
import { otherKindsReader } from './policy-kinds.ts';
import { Problems } from './problems.ts';
import { serialQueue, Task } from './task.ts';

/** The pods of one Service have the same labels as a rule. */
const SAMPLED_PODS = 3;
/** A plugin takes a moment to lift a policy. */
const LIFTING_MS = 10_000;
const READ_EVERY_MS = 30_000;
const FORBIDDEN_RETRY_MS = 300_000;
const SHORTEST_GAP_MS = 5000;

export interface PolicyTarget {
  target: string;
  namespace: string;
  protocol: 'TCP' | 'UDP';
  backends(): Backend[];
}

/** This node's addresses, and its pod agent if it has one. */
type Clients = () => { nodeAddresses: string[]; podAgent: AgentInfo | undefined };

/** What all targets have in common, so that many of them cost the API little more than one. */
interface Shared {
  clients: Clients;
  inTurn: ReturnType<typeof serialQueue>;
  /** How many targets are being read again and again. */
  repeating: () => number;
  otherKinds: (signal: AbortSignal) => Promise<boolean | undefined>;
}

class FollowedTarget {
  known: TargetPolicy;
  readonly #task: Task;
  readonly #context: Context;
  readonly #target: PolicyTarget;
  readonly #clients: Clients;
  readonly #otherKinds: Shared['otherKinds'];
  #triedAt = 0;
  #isFailing = false;

  constructor(context: Context, target: PolicyTarget, { clients, inTurn, repeating, otherKinds }: Shared) {
    this.#context = context;
    this.#target = target;
    this.#clients = clients;
    this.#otherKinds = otherKinds;
    this.known = { target: target.target, readAt: 0 };
    // Without these reads the inventory is still whole. An outage is in the log already, and the right may be withdrawn.
    const quiet = { ...context, problems: new Problems(() => {}) };
    this.#task = new Task(quiet, {
      what: `the NetworkPolicies of ${target.target}`,
      needs: 'list on networkpolicies.networking.k8s.io, and get on pods and namespaces',
      get gapMs() {
        return SHORTEST_GAP_MS * context.stretch();
      },
      run: async (signal) => {
        // A finding waits for the read of a target that fails.
        await (this.#isFailing ? this.#refresh(signal) : inTurn(() => this.#refresh(signal)));
        if (!this.isRepeating) return undefined;
        const everyMs = this.known.forbidden ? FORBIDDEN_RETRY_MS : READ_EVERY_MS;
        // A policy can keep the nodes from every named Service for good, so the targets share one rate.
        return jittered(everyMs * context.stretch() * repeating());
      },
    });
  }

  get isRepeating(): boolean {
    return this.#isFailing || this.known.forbidden === true;
  }

  stop(): void {
    this.#task.stop();
  }

  failsSince(time: number | undefined): void {
    const hasBegun = time !== undefined && (!this.#isFailing || this.#triedAt < time);
    const mayBeLifted = time === undefined && this.#isFailing && (this.known.host ?? this.known.pod);
    this.#isFailing = time !== undefined;
    if (hasBegun || mayBeLifted) this.#task.soon();
  }

  async #refresh(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    this.#triedAt = Date.now();
    try {
      const known = await this.#read(signal);
      const hasOtherKinds = known.target !== CLUSTER_DNS && (await this.#otherKinds(signal));
      this.known = hasOtherKinds ? { ...known, hasOtherKinds } : known;
    } catch (error) {
      if (statusOf(error) !== 403 || signal.aborted) throw error;
      this.known = { target: this.#target.target, readAt: this.#triedAt, forbidden: true };
    }
  }

  async #read(signal: AbortSignal): Promise<TargetPolicy> {
    const { target, namespace } = this.#target;
    const query = cached({ path: policiesIn(namespace) });
    const { items } = await list(this.#context.client, query, readNetworkPolicy, signal);
    const policies = items.filter(({ ingress }) => ingress);
    if (policies.length === 0) return { target, readAt: this.#triedAt };
    const flows = await this.#flows(policies, signal);
    // The pods have been replaced since they were listed, and their successors will be like them.
    if (flows.host.length === 0) return { ...this.known, readAt: this.#triedAt, forbidden: undefined };
    const lockout = (from: Variant): Lockout | undefined => this.#lockout(keepingOut(flows[from]), policies, from);
    return { target, readAt: this.#triedAt, host: lockout('host'), pod: lockout('pod') };
  }

  async #flows(policies: NetworkPolicy[], signal: AbortSignal): Promise<Record<Variant, PolicyFlow[]>> {
    const get = <T>(path: string, read: ObjectReader<T>): Promise<T | undefined> =>
      getIfThere(this.#context.client, cached({ path }), read, signal);
    const podIn = (namespace: string, name: string): Promise<Pod | undefined> =>
      get(podQuery({ namespace, name }).path, readPod);
    const { namespace, protocol } = this.#target;
    const home = this.#context.settings.namespace;
    const { nodeAddresses, podAgent } = this.#clients();
    const ownPod = podAgent && (await podIn(home, podAgent.instance));
    const namespaceLabels = await get(`/api/v1/namespaces/${encodeURIComponent(home)}`, readLabels);

    const flows: Record<Variant, PolicyFlow[]> = { host: [], pod: [] };
    for (const { pod: name, address, port } of this.#target.backends().slice(0, SAMPLED_PODS)) {
      const pod = name === undefined ? undefined : await podIn(namespace, name);
      if (!pod) continue;
      const among = (addresses: string[]): string | undefined =>
        addresses.find((own) => familyOf(own) === familyOf(address));
      const flowFrom = (from: FlowEnd): PolicyFlow => ({ from, to: { address, pod, policies }, port, protocol });
      flows.host.push(flowFrom({ address: among(nodeAddresses), pod: 'outside' }));
      flows.pod.push(flowFrom({ address: among(ownPod?.addresses ?? []), pod: ownPod, namespaceLabels }));
    }
    return flows;
  }

  /** A policy that was deleted, or a label that changed, leaves no time behind. Then it may have been just now. */
  #lockout(names: string[], policies: NetworkPolicy[], from: Variant): Lockout | undefined {
    const { readAt, [from]: before } = this.known;
    const written = Math.max(...policies.map(({ changedAt }) => changedAt));
    if (names.length === 0) return this.#triedAt - written < LIFTING_MS ? before : undefined;
    return { policies: names, since: written >= readAt ? written : (before?.since ?? this.#triedAt) };
  }
}

export class TargetPolicies {
  readonly #context: Context;
  readonly #shared: Shared;
  readonly #followed = new Map<string, FollowedTarget>();

  constructor(context: Context, clients: Clients) {
    this.#context = context;
    const repeating = (): number => [...this.#followed.values()].filter(({ isRepeating }) => isRepeating).length;
    this.#shared = { clients, inTurn: serialQueue(), repeating, otherKinds: otherKindsReader(context.client) };
  }

  update(targets: PolicyTarget[], { failingTargets = [] }: ApiQuestions): void {
    const wanted = new Map(targets.map((one) => [`${one.namespace} ${one.target}`, one]));
    for (const [key, followed] of this.#followed) {
      if (wanted.has(key)) continue;
      followed.stop();
      this.#followed.delete(key);
    }
    for (const [key, one] of wanted) {
      const followed = this.#followed.get(key) ?? new FollowedTarget(this.#context, one, this.#shared);
      this.#followed.set(key, followed);
      followed.failsSince(failingTargets.find(({ target }) => target === one.target)?.since);
    }
  }

  read(): TargetPolicy[] | undefined {
    return this.#followed.size > 0 ? [...this.#followed.values()].map(({ known }) => known) : undefined;
  }

  stop(): void {
    for (const followed of this.#followed.values()) followed.stop();
  }
}
