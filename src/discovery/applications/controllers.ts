// Which Service has the address in an Ingress's or a Gateway's status. One search of all Services answers for all.
import { groupBy } from '../../util/groups.ts';
import type { Context } from '../context.ts';
import { fullName } from '../objects/fields.ts';
import type { Service } from '../objects/service.ts';
import { Task } from '../task.ts';
import { givenAddresses, isAt, searchServices, type Named, type Objects } from './objects.ts';
import { Waiters } from './paced.ts';

/** Many a balancer has no Service, so the search for one that was not found grows rare. */
const GAP_MS = { forNewAddress: 5000, first: 15_000, most: 600_000 };

export class Controllers {
  readonly #context: Context;
  readonly #expected: () => string[];
  readonly #searched: () => void;
  readonly #waiters = new Waiters();
  /** Asked for since the last search began. */
  readonly #asked = new Set<string>();
  #task: Task | undefined;
  /** Every balancer's address, and every other that was looked for. */
  #byAddress = new Map<string, Named[]>();
  #hasMiss = false;
  #isOutdated = false;
  #gapMs = GAP_MS.first / 2;

  /** `expected` gives the addresses that are likely to be asked for. */
  constructor(context: Context, expected: () => string[], searched: () => void) {
    this.#context = context;
    this.#expected = expected;
    this.#searched = searched;
  }

  /** Each is read with `read`, so an old search gives no wrong answer. */
  async servicesAt(addresses: string[], read: Objects['service']): Promise<Service[]> {
    for (const address of addresses) this.#asked.add(address);
    while (!addresses.every((address) => this.#byAddress.has(address))) {
      const next = this.#waiters.wait();
      this.#search();
      await next;
    }
    const names = groupBy(
      addresses.flatMap((address) => this.#byAddress.get(address) ?? []),
      fullName,
    );
    const services = await Promise.all(names.map(([name]) => read(name)));
    const found = services.filter((one): one is Service => one !== undefined && isAt(one, addresses));
    if (found.length === 0 || found.length < names.length) {
      this.#hasMiss = true;
      if (this.#isOutdated) this.#search();
    }
    return found;
  }

  serviceChanged(): void {
    this.#isOutdated = true;
    if (this.#hasMiss) this.#search();
  }

  stop(): void {
    this.#task?.stop();
    this.#task = undefined;
    this.#hasMiss = false;
    this.#byAddress.clear();
    this.#waiters.fail(new Error('it is no longer followed'));
  }

  #search(): void {
    const gapMs = (): number => (this.#waiters.isEmpty ? this.#gapMs : GAP_MS.forNewAddress) * this.#context.stretch();
    if (this.#task) return this.#task.soon();
    this.#task = new Task(this.#context, {
      what: "the Ingress controllers' Services",
      needs: 'list on services in all namespaces',
      get gapMs() {
        return gapMs();
      },
      run: (signal) =>
        this.#run(signal).catch((error: unknown) => {
          if (!signal.aborted) this.#waiters.fail(error);
          throw error;
        }),
    });
  }

  async #run(signal: AbortSignal): Promise<void> {
    const wanted = new Set([...this.#asked, ...this.#expected()]);
    const isOfUse = (address: string, { balancers }: Service): boolean =>
      wanted.has(address) || balancers.includes(address);
    this.#isOutdated = false;
    const services = await searchServices(this.#context.client, signal, (one) =>
      givenAddresses(one).some((address) => isOfUse(address, one)),
    );
    this.#byAddress = new Map([...wanted].map((address) => [address, []]));
    for (const one of services) {
      for (const address of givenAddresses(one).filter((address) => isOfUse(address, one))) {
        const name = { namespace: one.namespace, name: one.name };
        this.#byAddress.set(address, [...(this.#byAddress.get(address) ?? []), name]);
      }
    }
    for (const address of wanted) this.#asked.delete(address);
    this.#gapMs = this.#hasMiss ? Math.min(this.#gapMs * 2, GAP_MS.most) : GAP_MS.first;
    this.#hasMiss = false;
    this.#waiters.wake();
    this.#searched();
  }
}
