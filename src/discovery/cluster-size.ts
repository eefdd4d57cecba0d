import { VARIANTS, type Variant } from '../model/terms.ts';
import { statusOf } from './api/errors.ts';
import { cached, readList, getIfThere } from './api/lists.ts';
import type { Context } from './context.ts';
import { readDaemonSet } from './objects/daemon-set.ts';
import { inNamespace } from './objects/fields.ts';
import { NODES } from './objects/node.ts';
import { Task } from './task.ts';

/** How many nodes run an agent, learnt without reading anything that grows with their number. */
export class ClusterSize {
  /** Undefined until the API has answered; 0 if it would not say. */
  nodes: number | undefined;
  /** Those that are installed. */
  variants: readonly Variant[] = VARIANTS;
  readonly task: Task;
  readonly #context: Context;

  constructor(context: Context) {
    this.#context = context;
    this.task = new Task(context, {
      what: "the agents' DaemonSets",
      needs: `get on daemonsets.apps in namespace ${context.settings.namespace}`,
      run: (signal) => this.#read(signal),
    });
  }

  async #read(signal: AbortSignal): Promise<void> {
    const { namespace, name } = this.#context.settings;
    const sizes = new Map<Variant, number>();
    try {
      for (const variant of VARIANTS) {
        const path = inNamespace('/apis/apps/v1', namespace, `daemonsets/${name}-${variant}`);
        const daemonSet = await getIfThere(this.#context.client, cached({ path }), readDaemonSet, signal);
        if (daemonSet) sizes.set(variant, daemonSet.nodes);
      }
    } catch (error) {
      if (statusOf(error) === 403) this.nodes ??= await this.#countNodes(signal);
      throw error;
    }
    this.nodes = Math.max(0, ...sizes.values()) || (await this.#countNodes(signal));
    this.variants = sizes.size > 0 ? [...sizes.keys()] : VARIANTS;
  }

  /** For when no DaemonSet tells. The first page of a list says how many items remain. */
  async #countNodes(signal: AbortSignal): Promise<number> {
    try {
      const page = readList(
        await this.#context.client.get({ path: NODES, params: { limit: 1 }, metadataOnly: true }, signal),
      );
      return page.items.length + (page.remainingItemCount ?? 0);
    } catch (error) {
      if (statusOf(error) === 403) return 0;
      throw error;
    }
  }
}
