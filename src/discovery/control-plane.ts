import { hostPort } from '../model/address.ts';
import type { ApiEndpoint, Inventory } from '../model/inventory.ts';
import { cached, list } from './api/lists.ts';
import { type Context, jittered } from './context.ts';
import { Mirror } from './mirror.ts';
import { NODES, readNode } from './objects/node.ts';
import { portNamed } from './objects/fields.ts';
import { hasEndpoints, readSlice, SERVICE_LABEL, type Slice, sliceRights, slicesIn } from './objects/slice.ts';
import { Task } from './task.ts';

/** A selector cannot say "or". */
const LABELS = ['node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master', 'kubernetes.io/role=master'];
const GAP_MS = 10_000;
/** An API server joins the Service before its node is labelled, so one look is not enough. */
const LOOKS = 4;

/** The addresses behind the `kubernetes` Service, and the control-plane nodes. */
export class ControlPlane {
  nodes: Inventory['controlPlane'] = [];
  readonly slices: Mirror<Slice>;
  readonly task: Task;
  readonly #context: Context;
  #addresses: string[] | undefined;
  #looksLeft = 0;

  constructor(context: Context) {
    this.#context = context;
    this.slices = new Mirror(context, {
      what: "the API servers' EndpointSlice",
      needs: sliceRights('default'),
      query: slicesIn('default', { labelSelector: `${SERVICE_LABEL}=kubernetes` }),
      read: readSlice,
      whenEmpty: 'Check that an API server is ready',
      counts: hasEndpoints,
    });
    this.task = new Task(context, {
      what: 'the control-plane Nodes',
      needs: 'list on nodes',
      gapMs: GAP_MS,
      run: (signal) => this.#list(signal),
    });
  }

  endpoints(): ApiEndpoint[] {
    const found = new Map<string, ApiEndpoint>();
    for (const slice of this.slices.items ?? []) {
      const port = portNamed(slice, 'https') ?? slice.ports[0]?.port;
      for (const { address, ready } of slice.endpoints) {
        const node = this.nodes.find(({ addresses }) => addresses.includes(address))?.name;
        if (port && ready) found.set(hostPort({ address, port }), { address, port, node });
      }
    }
    return [...found.keys()].sort().map((key) => found.get(key)!);
  }

  /** Looks for the node of an address that is new to the Service. */
  update(): void {
    if (!this.slices.items) return;
    const endpoints = this.endpoints();
    const before = this.#addresses;
    this.#addresses = endpoints.map(({ address }) => address);
    if (!before || endpoints.every(({ address, node }) => node !== undefined || before.includes(address))) return;
    this.#looksLeft = LOOKS;
    // Every agent has seen the same event.
    this.task.soon(1000 + 20_000 * (this.#context.stretch() - 1));
  }

  /** The next list would tell the same, but only in minutes. */
  forget(deleted: string): void {
    this.nodes = this.nodes.filter(({ name }) => name !== deleted);
  }

  stop(): void {
    this.slices.stop();
    this.task.stop();
  }

  async #list(signal: AbortSignal): Promise<number | void> {
    const found = new Map<string, string[]>();
    for (const labelSelector of LABELS) {
      const { items } = await list(
        this.#context.client,
        cached({ path: NODES, params: { labelSelector } }),
        readNode,
        signal,
      );
      for (const { name, addresses } of items) found.set(name, addresses);
    }
    this.nodes = [...found.keys()].sort().map((name) => ({ name, addresses: found.get(name)! }));
    // A managed control plane has no nodes to wait for.
    const waiting = this.nodes.length > 0 && this.endpoints().some(({ node }) => node === undefined);
    this.#looksLeft = waiting ? this.#looksLeft - 1 : 0;
    if (this.#looksLeft > 0) return jittered(GAP_MS * 2 ** (LOOKS - this.#looksLeft) * this.#context.stretch());
  }
}
