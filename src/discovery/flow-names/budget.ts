// How much one agent may ask, so that the API servers bear it when every node asks at once.

/** Each agent's reads a second, in a cluster of this many nodes. A scan's cost grows with the cluster too, hence the squares. */
const RATES = {
  /** A get, or a list within one node or namespace. */
  plain: (nodes: number) => Math.min(20, 1000 / nodes),
  /** The server goes through all Services, or all Pods, in its cache. */
  serviceScan: (nodes: number) => Math.min(3, 1_000_000 / nodes ** 2),
  podScan: (nodes: number) => Math.min(3, 60_000 / nodes ** 2),
  /** It sends all Services, in pages. */
  serviceSearch: (nodes: number) => Math.min(0.2, 10_000 / nodes ** 2),
};
export type ReadCost = keyof typeof RATES;

const SAVED_SECONDS = 15;
/** Enough for a few questions, since mostly one node fails alone. */
const LEAST_SAVED_PLAIN = 20;

/** A token bucket. */
export class RequestBudget {
  readonly #cost: ReadCost;
  readonly #nodes: () => number;
  #tokens = Infinity;
  #filledAt = Date.now();

  constructor(cost: ReadCost, nodes: () => number) {
    this.#cost = cost;
    this.#nodes = nodes;
  }

  get #rate(): number {
    return RATES[this.#cost](Math.max(this.#nodes(), 1));
  }

  get left(): number {
    const most = Math.max(this.#rate * SAVED_SECONDS, this.#cost === 'plain' ? LEAST_SAVED_PLAIN : 0);
    const seconds = Math.max(Date.now() - this.#filledAt, 0) / 1000;
    this.#filledAt = Date.now();
    this.#tokens = Math.min(this.#tokens + seconds * this.#rate, most);
    return this.#tokens;
  }

  /** It may go into debt. */
  spend(tokens: number): void {
    this.#tokens = this.left - tokens;
  }

  rest(seconds: number): void {
    this.spend(seconds * this.#rate);
  }

  /** Part of a token is that chance of a read. Agents that saved up for a whole one would all spend it in the same moment. */
  take(): boolean {
    const chance = Math.min(Math.max(this.left, 0), 1);
    this.spend(chance);
    return Math.random() < chance;
  }
}
