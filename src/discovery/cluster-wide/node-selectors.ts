import type { ClusterWide } from '../../model/cluster-wide.ts';
import { listOf } from '../../util/text.ts';
import { search } from '../api/lists.ts';
import { jittered, type Context } from '../context.ts';
import { readLabels } from '../objects/fields.ts';
import { NODES } from '../objects/node.ts';
import { Task } from '../task.ts';

const READ_EVERY_MS = 120_000;

/** The checks that have a `nodeSelector`, with that as the API takes it. */
export const selectorsIn = ({ settings }: Context): { name: string; selector: string }[] =>
  settings.custom.flatMap(({ name, nodeSelector }) => {
    const labels = Object.entries(nodeSelector ?? {}).map(([label, value]) => `${label}=${value}`);
    return labels.length > 0 ? { name, selector: labels.join() } : [];
  });

/** Finds the checks that no node runs. Each agent knows only its own Node's labels. */
export class NodeSelectors {
  readonly #context: Context;
  readonly #task: Task;
  #unmatched = new Set<string>();

  constructor(context: Context) {
    this.#context = context;
    this.#task = new Task(context, {
      what: "the nodes of your checks' nodeSelector",
      needs: 'list on nodes',
      run: (signal) => this.#read(signal),
    });
  }

  stop(): void {
    this.#task.stop();
  }

  /** It gives no warning, since a pool of nodes may be scaled to zero. */
  blindSpots(): ClusterWide['blindSpots'] {
    const names = selectorsIn(this.#context).flatMap(({ name, selector }) =>
      this.#unmatched.has(selector) ? name : [],
    );
    if (names.length === 0) return [];
    const message = `No node runs ${listOf(names)}, since none has the labels in the nodeSelector.`;
    return [{ path: 'custom', reason: 'no_such_node', message }];
  }

  async #read(signal: AbortSignal): Promise<number> {
    const unmatched = new Set<string>();
    for (const labelSelector of new Set(selectorsIn(this.#context).map(({ selector }) => selector))) {
      const query = { path: NODES, params: { labelSelector }, metadataOnly: true };
      const paging = { pageSize: 50, keep: () => true, enough: 1 };
      const found = await search(this.#context.client, query, readLabels, signal, paging);
      if (found.length === 0) unmatched.add(labelSelector);
    }
    this.#unmatched = unmatched;
    return jittered(READ_EVERY_MS * this.#context.stretch());
  }
}
