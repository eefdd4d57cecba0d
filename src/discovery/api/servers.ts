import { type Endpoint, hostPort } from '../../model/address.ts';

/** The usual address spreads the load and follows the control plane, so a detour does not last. */
const DETOUR_MS = 5 * 60_000;

/** Which address to ask: the usual one, and while that fails, each other known one in turn. */
export class Servers {
  readonly #usual: Endpoint;
  readonly #others: () => Endpoint[];
  /** Agents begin their detours at different servers. */
  readonly #offset = Math.floor(Math.random() * 1000);
  #detour: { server: Endpoint; since: number } | undefined;

  constructor(usual: Endpoint, others: () => Endpoint[]) {
    this.#usual = usual;
    this.#others = others;
  }

  pick(): Endpoint {
    if (this.#detour && performance.now() - this.#detour.since > DETOUR_MS) this.#detour = undefined;
    return this.#detour?.server ?? this.#usual;
  }

  failed(server: Endpoint): void {
    // Requests that fail together move on by one step, not by one each.
    if (hostPort(server) !== hostPort(this.pick())) return;
    const others = this.#others().filter((other) => hostPort(other) !== hostPort(this.#usual));
    const order = others.map((_, index) => others[(index + this.#offset) % others.length]!);
    const next = order[order.findIndex((other) => hostPort(other) === hostPort(server)) + 1];
    this.#detour = next && { server: next, since: performance.now() };
  }
}
