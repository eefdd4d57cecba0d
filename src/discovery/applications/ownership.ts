// Whether all of a Service's endpoints are pods of its own namespace. Its owner can write any slice, but no Pod's status.
import { canonicalIp } from '../../config/addresses.ts';
import { isLocalAddress, isLoopback } from '../../net/ip.ts';
import { plain } from '../../util/text.ts';
import { cached, getIfThere, search } from '../api/lists.ts';
import type { Context } from '../context.ts';
import { fullName, inNamespace } from '../objects/fields.ts';
import { podQuery, readPod, type Pod } from '../objects/pod.ts';
import type { Service } from '../objects/service.ts';
import type { Api, ClaimedSlice } from './objects.ts';

/** Nothing removes a pod from a hand-written slice, and another namespace may get its address. */
export const PROOF_MS = 20_000;
const REFUSAL_MS = 60_000;
/** The controller takes a moment to remove a pod that has gone. */
const SETTLE_MS = 15_000;
/** For more pods than this, one list is cheaper. Up to `cached`, the API server's cache can send them in one piece. */
const MOST = { gets: 3, cached: 200 };

/** An endpoint is no pod's now, as happens for a moment in a rollout. */
export class Unsettled extends Error {}

export interface OwnershipVerdict {
  refusal?: string;
  /** An address that is a node's, since its pod is on the host's network. */
  onNode?: string;
  /** When to judge again though nothing has changed, by `performance.now()`. */
  until: number;
}

type Claim = ClaimedSlice['claims'][number] & { key: string; isKeptCurrent: boolean };
type Proof = { at: number; isOnNode: boolean };

interface State {
  proofs: Map<string, Proof>;
  unsettledSince?: number;
  judgedAt: number;
  last?: { service: Service; slices: ClaimedSlice[]; verdict: Promise<OwnershipVerdict>; until: number };
}

/** Loopback is this agent itself, unless the pods' network is there. */
export const isOffLimits = (address: string, { podIps }: Context['settings']): boolean =>
  isLocalAddress(address) && !(isLoopback(address) && podIps.some(isLoopback));

const holds = (pod: Pod, address: string): boolean => !pod.finished && pod.addresses.includes(address);

export class Ownership {
  readonly #api: Api;
  readonly #signal: AbortSignal;
  readonly #context: Context;
  readonly #seesAllChanges: boolean;
  readonly #states = new Map<string, State>();

  /** With `seesAllChanges`, a proof lasts for as long as Kubernetes' own controller lists the endpoint. */
  constructor(context: Context, api: Api, signal: AbortSignal, seesAllChanges: boolean) {
    this.#context = context;
    this.#api = api;
    this.#signal = signal;
    this.#seesAllChanges = seesAllChanges;
  }

  /** It throws `Unsettled`, and the API's errors. */
  judge(service: Service, slices: ClaimedSlice[]): Promise<OwnershipVerdict> {
    const state: State = this.#states.get(fullName(service)) ?? { proofs: new Map(), judgedAt: 0 };
    this.#states.set(fullName(service), state);
    state.judgedAt = performance.now();
    const { last } = state;
    if (last?.service === service && last.slices === slices && performance.now() < last.until) return last.verdict;
    const next = { service, slices, verdict: this.#judge(service, slices, state), until: Infinity };
    next.verdict.then(
      ({ until }) => (next.until = until),
      () => (next.until = 0),
    );
    state.last = next;
    return next.verdict;
  }

  keepOnly(isNeeded: (service: string, idleMs: number) => boolean): void {
    for (const [key, { judgedAt }] of this.#states)
      if (!isNeeded(key, performance.now() - judgedAt)) this.#states.delete(key);
  }

  async #judge(service: Service, slices: ClaimedSlice[], state: State): Promise<OwnershipVerdict> {
    const now = performance.now();
    const claims = slices.flatMap(({ claims, isManaged }) =>
      claims.map((one): Claim => {
        const address = canonicalIp(one.address) ?? one.address;
        const isKeptCurrent = isManaged && service.selector !== '';
        return { ...one, address, key: `${address} ${one.pod} ${one.uid} ${isKeptCurrent}`, isKeptCurrent };
      }),
    );
    const refuse = ({ address }: Claim, what: string): OwnershipVerdict => ({
      refusal: `its endpoint ${plain(address, 80)} is ${what}`,
      until: now + REFUSAL_MS * this.#context.stretch(),
    });
    const expiryOf = (claim: Claim, { at }: Proof): number =>
      claim.isKeptCurrent && this.#seesAllChanges ? Infinity : at + PROOF_MS;
    const proofs = new Map<string, Proof>();
    for (const claim of claims) {
      const proof = state.proofs.get(claim.key);
      if (proof && now < expiryOf(claim, proof)) proofs.set(claim.key, proof);
    }
    state.proofs = proofs;

    const unproven = claims.filter(({ key }) => !proofs.has(key));
    for (const claim of unproven) {
      if (!canonicalIp(claim.address)) return refuse(claim, 'a name');
      if (isOffLimits(claim.address, this.#context.settings)) return refuse(claim, 'a loopback or link-local address');
    }
    const pods = await this.#list(service, unproven, claims.length);
    for (const claim of unproven) {
      const pod = pods.find((one) => holds(one, claim.address)) ?? (await this.#get(service, claim));
      if (pod && holds(pod, claim.address)) {
        proofs.set(claim.key, { at: now, isOnNode: pod.hostNetwork });
        continue;
      }
      state.unsettledSince ??= now;
      if (claim.isKeptCurrent && now - state.unsettledSince < SETTLE_MS) throw new Unsettled();
      return refuse(claim, `not a pod of namespace ${service.namespace}`);
    }
    state.unsettledSince = undefined;
    return {
      onNode: claims.find(({ key }) => proofs.get(key)?.isOnNode)?.address,
      until: claims.reduce((until, claim) => Math.min(until, expiryOf(claim, proofs.get(claim.key)!)), Infinity),
    };
  }

  async #list({ namespace, selector }: Service, claims: Claim[], size: number): Promise<Pod[]> {
    if (claims.length <= MOST.gets && claims.every(({ pod }) => pod)) return [];
    const labelSelector = claims.every(({ isKeptCurrent }) => isKeptCurrent) ? selector : undefined;
    const query = { path: inNamespace('/api/v1', namespace, 'pods'), params: { labelSelector } };
    const addresses = new Set(claims.map(({ address }) => address));
    return search(this.#api, labelSelector && size <= MOST.cached ? cached(query) : query, readPod, this.#signal, {
      pageSize: 100,
      keep: (pod) => pod.addresses.some((address) => addresses.has(address)),
    });
  }

  /** The slice's word for the pod's name is only a hint, and its word for the namespace is not even that. */
  async #get({ namespace }: Service, { pod: name = '' }: Claim): Promise<Pod | undefined> {
    if (!/^[a-z0-9][a-z0-9.-]{0,252}$/.test(name)) return undefined;
    return getIfThere(this.#api, podQuery({ namespace, name }), readPod, this.#signal);
  }
}
