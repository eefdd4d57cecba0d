import { messageFrom } from '../peers/protocol.ts';
import { jittered } from './context.ts';
import { type SharedInventory, inventoryMessage } from '../peers/inventory.ts';
import { onWholeSeconds } from '../util/whole-seconds.ts';

const LOOK_MS = 1000;
const POLL_MS = 3000;
/** A fetch that never ends must not end the polling. */
const PATIENCE_MS = 10_000;
/** A watch that is only reconnecting is no reason to ask, or to switch. */
const BEHIND_MS = 3000;
const STALE_MS = 15_000;

export interface BorrowedInventory {
  inventory: SharedInventory;
  ageMs: number;
  stale: boolean;
}

/** The inventory of this node's host agent, for while it is fresher than this agent's own. */
export class HostAgent {
  readonly #node: string;
  readonly #fetch: () => Promise<unknown>;
  readonly #ownAgeMs: () => number;
  #held: (BorrowedInventory & { at: number }) | undefined;
  readonly #stopLooking: () => void;
  #askAt = 0;
  #stopped = false;

  /** `ownAgeMs` is infinite while this agent has no whole inventory. */
  constructor(options: { node: string; fetch: () => Promise<unknown>; ownAgeMs: () => number }) {
    this.#node = options.node;
    this.#fetch = options.fetch;
    this.#ownAgeMs = options.ownAgeMs;
    this.#stopLooking = onWholeSeconds(LOOK_MS, () => this.#askIfBehind());
  }

  borrowed(): BorrowedInventory | undefined {
    if (!this.#held) return undefined;
    const { inventory, ageMs, stale, at } = this.#held;
    const since = performance.now() - at;
    return ageMs + since < this.#ownAgeMs()
      ? { inventory, ageMs: ageMs + since, stale: stale || since > STALE_MS }
      : undefined;
  }

  stop(): void {
    this.#stopped = true;
    this.#stopLooking();
  }

  #askIfBehind(): void {
    if (this.#ownAgeMs() < BEHIND_MS) this.#held = undefined;
    else if (performance.now() >= this.#askAt) void this.ask();
  }

  /** Never rejects. */
  async ask(): Promise<void> {
    if (this.#stopped) return;
    const at = performance.now();
    this.#askAt = at + PATIENCE_MS;
    try {
      const message = messageFrom(this.#node, inventoryMessage)(await this.#fetch());
      if (!message) return;
      const { inventory, freshness } = message;
      const ageMs = freshness.ageSeconds * 1000;
      const knowsMore =
        freshness.source !== 'environment' && (this.borrowed() !== undefined || ageMs + BEHIND_MS < this.#ownAgeMs());
      if (this.#stopped || inventory.node !== this.#node || !knowsMore || at < (this.#held?.at ?? 0)) return;
      this.#held = { inventory, ageMs, stale: freshness.stale, at };
    } catch {
      // There may be no host agent, or one of another version. Why this agent needs one is already among its problems.
    } finally {
      this.#askAt = performance.now() + jittered(POLL_MS) - LOOK_MS;
    }
  }
}
