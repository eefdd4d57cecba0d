import type { ApiQuestions, Inventory } from '../model/inventory.ts';
import { MOST_NODES_WITH_OWN_SERVICE } from '../model/service.ts';
import { readClusterSize, SHRUNK } from './cluster-size.ts';
import type { Context } from './context.ts';
import { PROXY_LABEL, serviceQuery } from './objects/service.ts';
import { FollowedService } from './services.ts';
import { Task } from './task.ts';

const NO_PROXY = 'none';
/** For the proxies to take the Service up again. */
const PROXY_LAG_MS = 60_000;
/** The read for a failure that comes so soon after another is spread over this time. */
const FLAPPING_MS = 30_000;

/**
 * pathprobe's own ClusterIP Service. Each proxy receives all of its endpoints, which costs the square of the cluster's
 * size, so in a large cluster the first agent to notice labels it for the proxies to ignore.
 */
export class OwnService {
  readonly service: FollowedService;
  readonly #context: Context;
  readonly #mayWrite: boolean;
  /** A new object with each read. */
  #labels: Record<string, string> | undefined;
  #relabelling: Task | undefined;
  #resuming: NodeJS.Timeout | undefined;
  #wasFailing = false;
  #failedAt = -Infinity;

  constructor(context: Context, mayWrite: boolean) {
    const { namespace, name, echoPort } = context.settings;
    this.#context = context;
    this.#mayWrite = mayWrite;
    this.service = new FollowedService(context, { namespace, name, port: echoPort });
  }

  read(): Pick<Inventory, 'ownService' | 'ownServiceIgnored'> {
    if (this.#isIgnored() || this.#resuming) return { ownServiceIgnored: true };
    const info = this.service.info();
    return { ownService: info?.clusterIps.length ? info : undefined };
  }

  /** `nodeCount` is undefined until it is known. */
  update(nodeCount: number | undefined, { ownServiceFails = false }: ApiQuestions): void {
    const now = performance.now();
    // Another agent may have labelled it. A read takes less time than a failure needs to become a finding.
    if (ownServiceFails && !this.#wasFailing) {
      this.service.task.soon(now - this.#failedAt < FLAPPING_MS ? FLAPPING_MS : 0);
      this.#failedAt = now;
    }
    this.#wasFailing = ownServiceFails;

    const { labels } = this.service;
    if (labels === this.#labels || nodeCount === undefined) return;
    if (this.#labels?.[PROXY_LABEL] === NO_PROXY && !this.#isIgnored()) this.#resumeSoon();
    this.#labels = labels;
    this.#relabelling?.stop();
    this.#relabelling = this.#mayWrite && this.#mustRelabel(nodeCount) ? this.#relabel() : undefined;
  }

  stop(): void {
    this.#relabelling?.stop();
    clearTimeout(this.#resuming);
  }

  #resumeSoon(): void {
    clearTimeout(this.#resuming);
    this.#resuming = setTimeout(() => {
      this.#resuming = undefined;
      this.#context.changed();
    }, PROXY_LAG_MS);
  }

  #isIgnored(): boolean {
    return this.service.labels?.[PROXY_LABEL] === NO_PROXY;
  }

  /** Any other value is the operator's. */
  #mustRelabel(nodes: number): boolean {
    if (this.#isIgnored()) return nodes > 0 && nodes < MOST_NODES_WITH_OWN_SERVICE * SHRUNK;
    const { labels } = this.service;
    return labels !== undefined && !(PROXY_LABEL in labels) && nodes > MOST_NODES_WITH_OWN_SERVICE;
  }

  #relabel(): Task {
    const { client, log, settings } = this.#context;
    const { namespace, name } = settings;
    return new Task(this.#context, {
      what: `the status of Service ${namespace}/${name}, to label it for the cluster's size`,
      needs: `patch on services/status of ${name} in namespace ${namespace}`,
      run: async (signal) => {
        // With a size that is minutes old, agents would undo each other's work.
        const { nodes } = await readClusterSize(this.#context, signal);
        if (!this.#mustRelabel(nodes)) return;
        const ignored = !this.#isIgnored();
        // `status` takes labels and no spec. The right to change a spec would let an agent claim any address.
        const path = `${serviceQuery(namespace, name).path}/status`;
        const body = { metadata: { labels: { [PROXY_LABEL]: ignored ? NO_PROXY : null } } };
        await client.write({ method: 'PATCH', path, body }, signal);
        log('info', 'own_service_labelled', { ignored, nodes });
        this.service.task.soon();
      },
    });
  }
}
