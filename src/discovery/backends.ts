import { type Backend, MOST_BACKENDS } from '../model/inventory.ts';
import type { ServiceName } from '../model/settings.ts';
import { statusOf } from './api/errors.ts';
import { cached, list } from './api/lists.ts';
import { type Context, jittered } from './context.ts';
import { portNamed, readSlice, SERVICE_LABEL, type Slice, sliceRights, slicesIn } from './objects/slice.ts';
import { Task } from './task.ts';

const READ_EVERY_MS = 60_000;
/** A large Service's slices cost the most to send, and are of no use until it shrinks. */
const READ_LARGE_EVERY_MS = 600_000;
/** However often an early read is asked for. */
const SHORTEST_GAP_MS = 10_000;

/**
 * The ready endpoints of a Service that the user named. They are read now and then, not watched: a watch would send
 * every change of a busy Service to every agent, and each would rebuild its plan.
 */
export class Backends {
  readonly task: Task;
  readonly #context: Context;
  /** With their ready endpoints only. Undefined while unknown, forbidden or too many. */
  #slices: Slice[] | undefined;
  #tooMany = false;

  constructor(context: Context, { namespace, name }: ServiceName) {
    const query = cached(slicesIn(namespace, { labelSelector: `${SERVICE_LABEL}=${name}` }));
    this.#context = context;
    this.task = new Task(context, {
      what: `the EndpointSlices of Service ${namespace}/${name}`,
      needs: sliceRights(namespace),
      get gapMs() {
        return SHORTEST_GAP_MS * context.stretch();
      },
      run: async (signal) => {
        try {
          this.#keep((await list(context.client, query, readSlice, signal)).items);
        } catch (error) {
          // An outage ends, so the last answer stays. Without the permission it would only grow more wrong.
          if (statusOf(error) === 403) this.#slices = undefined;
          throw error;
        }
        return jittered((this.#tooMany ? READ_LARGE_EVERY_MS : READ_EVERY_MS) * context.stretch());
      },
    });
  }

  /** For when the backends may have moved. */
  readEarly(): void {
    if (!this.#tooMany) this.task.soon(SHORTEST_GAP_MS * (this.#context.stretch() - 1));
  }

  /** Those behind the Service's port of this name, in a fixed order. */
  behind(portName: string): Backend[] | undefined {
    if (!this.#slices) return undefined;
    // An endpoint is in two slices while it moves between them.
    const found = new Map<string, Backend>();
    for (const slice of this.#slices) {
      const port = portNamed(slice, portName);
      if (port === undefined) continue;
      for (const { address, node } of slice.endpoints) found.set(address, { address, port, node });
    }
    return [...found.keys()].sort().map((address) => found.get(address)!);
  }

  #keep(slices: Slice[]): void {
    const ready = slices.map((slice) => ({ ...slice, endpoints: slice.endpoints.filter((one) => one.ready) }));
    const addresses = new Set(ready.flatMap(({ endpoints }) => endpoints.map(({ address }) => address)));
    this.#tooMany = addresses.size > MOST_BACKENDS;
    this.#slices = this.#tooMany ? undefined : ready;
  }
}
