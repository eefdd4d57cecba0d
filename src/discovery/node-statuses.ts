import type { ApiQuestions, NodeStatus } from '../model/inventory.ts';
import { cached, search, getIfThere } from './api/lists.ts';
import { type Context, jittered } from './context.ts';
import { Mirror } from './mirror.ts';
import { NodeTasks } from './node-tasks.ts';
import { type DaemonSet, isKeptOff, readDaemonSet } from './objects/daemon-set.ts';
import { deletedNode, type Node, NODES, readNode } from './objects/node.ts';
import { serialQueue, Task } from './task.ts';

const SUSPECT_MS = 10_000;
const MOST_SUSPECTS = 24;
const DAEMON_SETS_MS = 30_000;

interface Suspect {
  task: Task;
  status?: NodeStatus;
}

/** This agent's Node, and what more a finding needs to know about it or about others. */
export class NodeStatuses {
  readonly mirror: Mirror<Node>;
  readonly #context: Context;
  readonly #suspects: NodeTasks<Suspect>;
  readonly #inTurn = serialQueue();
  #daemonSets: { task: Task; onHostNetwork?: DaemonSet[] } | undefined;
  /** As last seen, should it have been deleted since. */
  own: Node | undefined;

  constructor(context: Context) {
    this.#context = context;
    this.#suspects = new NodeTasks(MOST_SUSPECTS, (name) => this.#followSuspect(name));
    this.mirror = new Mirror(context, {
      what: 'this Node',
      needs: 'list and watch on nodes',
      query: { path: NODES, params: { fieldSelector: `metadata.name=${context.node}` } },
      read: readNode,
    });
  }

  statuses(): NodeStatus[] {
    const own = this.mirror.items && (this.mirror.items[0]?.status ?? deletedNode(this.#context.node));
    const suspects = this.#suspects.wanted().flatMap(([, { status }]) => status ?? []);
    return [...(own ? [own] : []), ...suspects.sort((a, b) => (a.name < b.name ? -1 : 1))];
  }

  /** Other labels are of no use, and a change of one would have the plan made anew. */
  selectedLabels(): Record<string, string> | undefined {
    const names = new Set(this.#context.settings.custom.flatMap(({ nodeSelector = {} }) => Object.keys(nodeSelector)));
    if (!this.own || names.size === 0) return undefined;
    return Object.fromEntries(Object.entries(this.own.labels).filter(([name]) => names.has(name)));
  }

  untoleratingDaemonSets(): string[] | undefined {
    const taints = this.own?.taints;
    return (
      taints &&
      this.#daemonSets?.onHostNetwork
        ?.filter((set) => isKeptOff(set, taints))
        .map(({ name }) => name)
        .sort()
    );
  }

  update({ suspects, podNetwork }: ApiQuestions): void {
    this.own = this.mirror.items?.[0] ?? this.own;
    this.#suspects.want(suspects.filter((name) => name !== this.#context.node));
    if (podNetwork) {
      this.#daemonSets ??= { task: this.#followDaemonSets() };
    } else {
      this.#daemonSets?.task.stop();
      this.#daemonSets = undefined;
    }
  }

  stop(): void {
    this.mirror.stop();
    this.#suspects.stop();
    this.#daemonSets?.task.stop();
  }

  #followSuspect(name: string): Suspect {
    const context = this.#context;
    const query = cached({ path: `${NODES}/${encodeURIComponent(name)}` });
    const suspect: Suspect = {
      task: new Task(context, {
        what: "failing peers' Nodes",
        needs: 'get on nodes',
        run: async (signal) => {
          const node = await this.#inTurn(() => getIfThere(context.client, query, readNode, signal));
          suspect.status = node?.status ?? deletedNode(name);
          return jittered(SUSPECT_MS * context.stretch());
        },
      }),
    };
    return suspect;
  }

  #followDaemonSets(): Task {
    const context = this.#context;
    return new Task(context, {
      what: "the cluster's DaemonSets",
      needs: 'list on daemonsets.apps in all namespaces',
      run: async (signal) => {
        const found = await search(context.client, { path: '/apis/apps/v1/daemonsets' }, readDaemonSet, signal, {
          pageSize: 25,
          keep: ({ hostNetwork }) => hostNetwork,
        });
        if (this.#daemonSets) this.#daemonSets.onHostNetwork = found;
        return jittered(DAEMON_SETS_MS * context.stretch());
      },
    });
  }
}
