import { distinct } from '../util/groups.ts';
import type { Task } from './task.ts';

/** A node that is no longer asked about and then is again within this time costs no new read. */
const LINGER_MS = 10_000;

/** A task, and what it has learnt, for each of a changing, bounded set of nodes. */
export class NodeTasks<Entry extends { task: Task }> {
  readonly #most: number;
  readonly #start: (node: string) => Entry;
  /** `expiry` is set on those that linger. */
  readonly #all = new Map<string, { entry: Entry; expiry?: NodeJS.Timeout }>();

  constructor(most: number, start: (node: string) => Entry) {
    this.#most = most;
    this.#start = start;
  }

  /** Past the bound, the first ones count. */
  want(nodes: readonly string[]): void {
    const wanted = new Set(distinct(nodes).slice(0, this.#most));
    for (const node of wanted) {
      const held = this.#all.get(node);
      clearTimeout(held?.expiry);
      this.#all.set(node, { entry: held?.entry ?? this.#start(node) });
    }
    for (const [node, held] of this.#all) {
      if (wanted.has(node)) continue;
      if (this.#all.size > 2 * this.#most) this.#drop(node);
      else held.expiry ??= setTimeout(() => this.#drop(node), LINGER_MS);
    }
  }

  wanted(): [string, Entry][] {
    return [...this.#all].filter(([, { expiry }]) => !expiry).map(([node, { entry }]) => [node, entry]);
  }

  stop(): void {
    for (const node of this.#all.keys()) this.#drop(node);
  }

  #drop(node: string): void {
    const held = this.#all.get(node);
    clearTimeout(held?.expiry);
    held?.entry.task.stop();
    this.#all.delete(node);
  }
}
