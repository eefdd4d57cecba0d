import { MOST_BACKENDS, MOST_PROBED_BACKENDS, type Backend, type ServiceInfo } from '../model/service.ts';
import type { ServiceName } from '../model/settings.ts';
import { hash32 } from '../util/hash.ts';
import { statusOf } from './api/errors.ts';
import { cached, list } from './api/lists.ts';
import { jittered, type Context } from './context.ts';
import { portNamed } from './objects/fields.ts';
import { readSlice, SERVICE_LABEL, sliceRights, slicesIn, type Slice } from './objects/slice.ts';
import { Task } from './task.ts';

/** A large Service's slices cost the most to send. An empty one's cost nothing, and its finding must end soon. */
const READ_EVERY_MS = { usual: 60_000, large: 600_000, empty: 15_000 };
/** However often an early read is asked for. */
const SHORTEST_GAP_MS = { usual: 10_000, large: 120_000 };

/**
 * The ready endpoints of a Service. They are read now and then, not watched: a watch would send every change of a busy
 * Service to every agent, and each would rebuild its plan.
 */
export class Backends {
  readonly task: Task;
  readonly #context: Context;
  /** With their ready endpoints only, and of a large Service only a sample. Undefined while unknown or forbidden. */
  #slices: Slice[] | undefined;
  #size: keyof typeof READ_EVERY_MS = 'usual';
  /** When the last good read, and the last of any, began. In epoch milliseconds. */
  #listedAt: number | undefined;
  #triedAt = 0;
  #isResting = false;

  constructor(context: Context, { namespace, name }: Omit<ServiceName, 'port'>) {
    const query = cached(slicesIn(namespace, { labelSelector: `${SERVICE_LABEL}=${name}` }));
    const gapMs = (): number => SHORTEST_GAP_MS[this.#size === 'large' ? 'large' : 'usual'] * context.stretch();
    this.#context = context;
    this.task = new Task(context, {
      what: `the EndpointSlices of Service ${namespace}/${name}`,
      needs: sliceRights(namespace),
      get gapMs() {
        return gapMs();
      },
      run: async (signal) => {
        this.#triedAt = Date.now();
        try {
          this.#keep((await list(context.client, query, readSlice, signal)).items);
          this.#listedAt = this.#triedAt;
        } catch (error) {
          // An outage ends, so the last answer stays. Without the permission it would only grow more wrong.
          if (statusOf(error) === 403) this.#slices = undefined;
          throw error;
        }
        return this.#isResting ? undefined : jittered(READ_EVERY_MS[this.#size] * context.stretch());
      },
    });
  }

  get hasBeenRead(): boolean {
    return this.#slices !== undefined;
  }

  /** While nothing here probes them, they are not read again. */
  rest(isResting: boolean): void {
    if (this.#isResting && !isResting) this.task.soon();
    this.#isResting = isResting;
  }

  /** For when a node fails: whether it hosts a backend decides whether it explains a failing Service. */
  readEarly(): void {
    if (this.#size !== 'large' && !this.#isResting) this.readAfter(Infinity);
  }

  /** Sees to it that a read begins after this epoch time. */
  readAfter(time: number): void {
    if (this.#triedAt < time) this.task.soon(SHORTEST_GAP_MS.usual * (this.#context.stretch() - 1));
  }

  /** Those behind the Service's port of this name, in a fixed order. */
  behind(portName: string): Pick<ServiceInfo, 'backends' | 'someBackends' | 'listedAt'> {
    if (!this.#slices) return {};
    // An endpoint is in two slices while it moves between them.
    const found = new Map<string, Backend>();
    for (const slice of this.#slices) {
      const port = portNamed(slice, portName);
      if (port === undefined) continue;
      for (const { address, node, pod, hints } of slice.endpoints)
        found.set(address, { address, port, node, pod, ...hints });
    }
    const backends = [...found.keys()].sort().map((address) => found.get(address)!);
    return { [this.#size === 'large' ? 'someBackends' : 'backends']: backends, listedAt: this.#listedAt };
  }

  #keep(slices: Slice[]): void {
    const ready = slices.flatMap(({ endpoints }) => endpoints.filter((one) => one.ready));
    let addresses = new Set(ready.map(({ address }) => address));
    this.#size = addresses.size === 0 ? 'empty' : 'usual';
    if (addresses.size > MOST_BACKENDS) {
      this.#size = 'large';
      // Each node takes a sample of its own, so that together the nodes cover them all. A traffic policy may
      // send it to its own backends alone, so those come first.
      const { node } = this.#context;
      const local = new Set(ready.filter((one) => one.node === node).map(({ address }) => address));
      const ranked = [...addresses].map((address) => ({
        address,
        rank: local.has(address) ? -1 : hash32(`${node}/${address}`),
      }));
      ranked.sort((a, b) => a.rank - b.rank);
      addresses = new Set(ranked.slice(0, MOST_PROBED_BACKENDS).map(({ address }) => address));
    }
    this.#slices = slices.map((slice) => ({
      ...slice,
      endpoints: slice.endpoints.filter((one) => one.ready && addresses.has(one.address)),
    }));
  }
}
