import * as v from 'valibot';
import type { ClusterWide } from '../../model/cluster-wide.ts';
import { reader, search, getIfThere } from '../api/lists.ts';
import type { Context } from '../context.ts';
import { text } from '../objects/fields.ts';
import { readService, serviceQuery } from '../objects/service.ts';
import { Task } from '../task.ts';
import { watchChanges } from '../watch.ts';

const SERVICES = '/api/v1/services';
/** Whoever asked for the name too early may have left an NXDOMAIN in a cache, for up to 30 s. */
const SETTLE_MS = 35_000;
const REVIEW_MS = 10_000;
/** The newest of those that have settled, to fall back on when one is deleted; and the oldest of the others. */
const KEPT = { settled: 8, waiting: 8 };

const readMetadata = reader(
  'a Service',
  v.object({ metadata: v.object({ namespace: v.string(), name: v.string(), creationTimestamp: text }) }),
  ({ metadata: { namespace, name, creationTimestamp } }) => ({
    namespace,
    name,
    createdAt: Date.parse(creationTimestamp ?? '') || 0,
  }),
);
type Candidate = ReturnType<typeof readMetadata>;

const isSettled = ({ createdAt }: Candidate): boolean => Date.now() - createdAt >= SETTLE_MS;

/** Finds the newest Service, whose name shows whether DNS is up to date. It creates nothing. */
export class NewServices {
  readonly #context: Context;
  readonly #watch: Task;
  readonly #review: Task;
  /** Newest first. */
  #candidates: Candidate[] = [];
  #hasListed = false;
  newest: ClusterWide['newService'];

  constructor(context: Context) {
    const subject = { what: 'new Services', needs: 'get, list and watch on services in all namespaces' };
    this.#context = context;
    this.#watch = watchChanges(context, {
      ...subject,
      query: { path: SERVICES },
      change: (object, isDeleted, isNew) => {
        if (isDeleted) this.#deleted(readMetadata(object));
        else if (isNew && readService(object).vips.length > 0)
          this.#add({ ...readMetadata(object), createdAt: Date.now() });
      },
    });
    this.#review = new Task(context, { ...subject, run: (signal) => this.#confirmNewest(signal) });
  }

  stop(): void {
    this.#watch.stop();
    this.#review.stop();
  }

  #deleted(service: Candidate): void {
    this.#forget(service);
    if (service.name === this.newest?.name) this.#review.soon();
  }

  #forget({ namespace, name }: Candidate): void {
    this.#candidates = this.#candidates.filter((other) => other.namespace !== namespace || other.name !== name);
  }

  #add(service: Candidate): void {
    this.#forget(service);
    const all = [...this.#candidates, service].sort((a, b) => b.createdAt - a.createdAt);
    const waiting = all.filter((candidate) => !isSettled(candidate));
    this.#candidates = [...waiting.slice(-KEPT.waiting), ...all.filter(isSettled).slice(0, KEPT.settled)];
  }

  /** DNS may have gone stale before this agent started. */
  async #listOnce(signal: AbortSignal): Promise<void> {
    if (this.#hasListed) return;
    const keep = (service: Candidate): boolean => {
      this.#add(service);
      return false;
    };
    await search(this.#context.client, { path: SERVICES, metadataOnly: true }, readMetadata, signal, {
      pageSize: 250,
      keep,
    });
    this.#hasListed = true;
  }

  /** A watch can miss a deletion, and a Service that has gone is rightly unknown to DNS. So the API is asked again. */
  async #confirmNewest(signal: AbortSignal): Promise<number> {
    await this.#listOnce(signal);
    for (const candidate of this.#candidates.filter(isSettled)) {
      const { namespace, name } = candidate;
      const listedAt = Date.now();
      const service = await getIfThere(this.#context.client, serviceQuery(namespace, name), readService, signal);
      // A headless Service has no name without endpoints, and an ExternalName leads out of the cluster.
      const address = service?.vips[0];
      if (address === undefined) {
        this.#forget(candidate);
        continue;
      }
      this.newest = { namespace, name, address, listedAt };
      return REVIEW_MS;
    }
    this.newest = undefined;
    return REVIEW_MS;
  }
}
