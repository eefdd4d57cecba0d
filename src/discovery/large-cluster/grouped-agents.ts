import { distinct } from '../../util/groups.ts';
import type { AgentInfo, ApiQuestions } from '../../model/inventory.ts';
import type { Variant } from '../../model/terms.ts';
import { agentsInSlices } from '../agent-list.ts';
import { AGENT_SLICES, type AgentView } from '../all-agents.ts';
import { MalformedError } from '../api/errors.ts';
import { sureProbersAmong } from '../cluster-wide/pool.ts';
import { type Context, jittered } from '../context.ts';
import { findSlices, holdsNode } from './find-slices.ts';
import { Mirror } from '../mirror.ts';
import { hasEndpoints, readSlice, type Slice, sliceRights, slicesIn } from '../objects/slice.ts';
import { PeerPods } from './peer-pods.ts';
import { Task } from '../task.ts';

const FIRST_RETRY_MS = 2000;
const MOST_RETRY_MS = 10 * 60_000;

interface Watched {
  /** As the search saw it. */
  found: Slice;
  mirror: Mirror<Slice>;
}

const latest = (watched: Watched | undefined): Slice | undefined =>
  watched && (watched.mirror.items ?? [watched.found])[0];

const nodesOf = (slice: Slice | undefined): string[] =>
  distinct(slice?.endpoints.flatMap(({ node }) => node ?? []) ?? []).sort();

/**
 * For a large cluster, where watching every slice would make a rollout quadratic. The EndpointSlice controller has
 * already cut the agents into groups of at most 100: this watches two of them, and reads the rest of what it needs
 * to know about its few peers from their Pods.
 */
export class GroupedAgents implements AgentView {
  readonly firstAttempt: Promise<void>;
  readonly #context: Context;
  readonly #finder: Task;
  readonly #peers: PeerPods;
  #own: Watched | undefined;
  #next: Watched | undefined;
  /** Outlives the slices: while they are being found again, the last ones serve. */
  #view: { own: Slice | undefined; next: Slice | undefined; agents: AgentInfo[] } | undefined;
  #lostSince: number | undefined = performance.now();
  #misses = 0;

  constructor(context: Context, variants: () => readonly Variant[]) {
    this.#context = context;
    this.#peers = new PeerPods(context, variants);
    this.#finder = new Task(context, {
      what: AGENT_SLICES,
      needs: sliceRights(context.settings.namespace),
      gapMs: FIRST_RETRY_MS,
      run: (signal) => this.#find(signal),
    });
    this.firstAttempt = this.#finder.firstAttempt;
  }

  read(): ReturnType<AgentView['read']> {
    if (!this.#view) return undefined;
    const own = this.#view.own ? nodesOf(this.#view.own) : [this.#context.node];
    const next = nodesOf(this.#view.next).filter((node) => !own.includes(node));
    const { own: slice, next: following } = this.#view;
    const isLast = slice && (!following || following.name < slice.name);
    return {
      agents: [...this.#view.agents, ...this.#peers.agents()],
      groups: {
        own,
        next,
        ...(isLast && { sureProbers: sureProbersAmong(agentsInSlices([slice], this.#context.settings)) }),
      },
    };
  }

  ageMs(): number {
    const lost = this.#lostSince === undefined ? 0 : performance.now() - this.#lostSince;
    return Math.max(lost, ...this.#watched().map(({ mirror }) => mirror.ageMs()));
  }

  update(questions: ApiQuestions): void {
    const [own, next] = [latest(this.#own), latest(this.#next)];
    const leftOwn = this.#own && !(own && holdsNode(own, this.#context.node));
    const lostNext = this.#next && !(next && hasEndpoints(next));
    if ((leftOwn || lostNext) && this.#lostSince === undefined) {
      this.#lostSince = performance.now();
      // Up to 200 agents have seen the same event.
      this.#finder.soon(FIRST_RETRY_MS);
    }
    if (this.#view) this.#show(own ?? this.#view.own, next ?? this.#view.next);
    this.#peers.update(questions, this.#view?.agents ?? []);
  }

  /** A new slice may have come between the two. */
  refresh(): void {
    this.#finder.soon();
  }

  resync(): void {
    for (const { mirror } of this.#watched()) mirror.resync();
  }

  stop(): void {
    this.#finder.stop();
    this.#peers.stop();
    for (const { mirror } of this.#watched()) mirror.stop();
  }

  #watched(): Watched[] {
    return [this.#own, this.#next].flatMap((watched) => watched ?? []);
  }

  #show(own: Slice | undefined, next: Slice | undefined): void {
    if (this.#view && own === this.#view.own && next === this.#view.next) return;
    this.#view = {
      own,
      next,
      agents: agentsInSlices(
        [own, next].flatMap((slice) => slice ?? []),
        this.#context.settings,
      ),
    };
  }

  async #find(signal: AbortSignal): Promise<number | void> {
    const { node, settings } = this.#context;
    const known = latest(this.#own);
    const { own, next } = await findSlices(this.#context, known && holdsNode(known, node) ? known : undefined, signal);
    signal.throwIfAborted();
    if (!own && !next && this.#view?.agents.length) {
      throw new MalformedError(
        `the API lists none, so the last known are kept. Check the Service ${settings.name}-${settings.variant}`,
      );
    }
    this.#own = this.#watch(this.#own, own, own === known);
    this.#next = this.#watch(this.#next, next, Boolean(latest(this.#next)?.endpoints.length));
    this.#lostSince = undefined;
    this.#show(latest(this.#own), latest(this.#next));
    this.#misses = own ? 0 : this.#misses + 1;
    if (!own) return jittered(Math.min(FIRST_RETRY_MS * 2 ** (this.#misses - 1), MOST_RETRY_MS));
  }

  #watch(old: Watched | undefined, found: Slice | undefined, sound: boolean): Watched | undefined {
    if (sound && old?.found.name === found?.name) return old;
    old?.mirror.stop();
    const { namespace } = this.#context.settings;
    return (
      found && {
        found,
        mirror: new Mirror(this.#context, {
          what: AGENT_SLICES,
          needs: sliceRights(namespace),
          query: slicesIn(namespace, { fieldSelector: `metadata.name=${found.name}` }),
          read: readSlice,
        }),
      }
    );
  }
}
