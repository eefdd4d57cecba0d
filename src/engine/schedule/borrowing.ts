// In a large cluster an agent's share of a budget is too small to measure a fault, or to notice its end. So an agent
// whose probes of a shared target fail borrows the shares of its peers. Each note says which targets fail, and that keeps
// the borrowers few: a share is lent only by an agent that does not spend it.
import { ALL_TARGETS, nameCode } from '../../peers/note.ts';
import type { Check } from '../check.ts';
import { accountOf } from '../plan/budget.ts';
import type { Plan } from '../plan/plan.ts';
import type { Series } from '../results/series.ts';
import { BORROW, EVIDENCE, FURTHER, PROBE_GAP_MS } from '../thresholds.ts';
import type { ExtraProbes } from './scheduler.ts';

/** For each peer that is heard, the codes of the accounts that fail there. */
export type FailingAtPeers = number[][];

interface Account {
  name: string;
  toLend: number;
  /** Not every agent could afford to watch for the end of an outage, so only the first of its peers to see it does. */
  isForFew: boolean;
}

const SAMPLE: ExtraProbes = { gapMs: PROBE_GAP_MS.lossWatch, priority: 0 };

function peersFailing({ name }: Account, peers: FailingAtPeers): number {
  const code = nameCode(name);
  return peers.filter((codes) => codes.includes(code) || codes.includes(ALL_TARGETS)).length;
}

export class Borrowing {
  /** By account, the extra probes a second that peers lend. */
  rates = new Map<string, number>();
  /** For the note: the codes of the accounts that fail here. */
  failing: number[] = [];
  /** The budgets whose checks fail here, while the peers go on passing. */
  alone: string[] = [];
  private allowances: Plan['allowances'] = {};
  private mostLenders = 0;
  /** The accounts that this agent looks into, and since when. */
  private since = new Map<string, number>();
  /** The ids of the checks that are sampled for a fault which lets some probes pass. */
  private sampled = new Set<string>();
  private readonly node: string;

  constructor(node: string) {
    this.node = node;
  }

  apply({ allowances, peers }: Pick<Plan, 'allowances' | 'peers'>): void {
    this.allowances = allowances;
    // Many agents may have the same peer for its zone.
    this.mostLenders = Math.max(peers.length - FURTHER.zoneSlots, 0);
  }

  /** Whether a failure of this check is for a peer to look into. If no peer does yet, this agent takes it up. */
  leavesToPeers(check: Check, peers: () => FailingAtPeers, now: number): boolean {
    const account = this.accountOf(check);
    if (!account?.isForFew || this.since.has(account.name)) return false;
    if (peersFailing(account, peers()) > 0) return true;
    this.since.set(account.name, now);
    return false;
  }

  /** `failingForPods` is what this node's pod agent says, for the host agent. */
  review(all: Iterable<Series>, hearPeers: () => FailingAtPeers, now: number, failingForPods: number[] = []): void {
    const before = this.since;
    [this.since, this.rates, this.sampled] = [new Map<string, number>(), new Map<string, number>(), new Set<string>()];
    const [told, alone] = [new Set<number>(), new Set<string>()];
    let peers: FailingAtPeers | undefined;
    for (const { check, failing, lastFailedAt, isLeftToPeers, excluded } of all) {
      const hasFailed = failing || now - lastFailedAt < EVIDENCE.windowMs;
      const account = (hasFailed || isLeftToPeers) && !excluded && this.accountOf(check);
      if (!account) continue;
      const { name, toLend, isForFew } = account;
      told.add(nameCode(name));
      peers ??= hearPeers();
      // A stray loss at one peer must not take away the probes that a finding rests on.
      const isAlone = peersFailing(account, peers) <= Number(before.has(name));
      // An extra probe can fail after a peer has taken up the account. If each such agent borrowed, all would.
      if (!hasFailed || !(isAlone || (isForFew && before.has(name)))) continue;
      const since = before.get(name) ?? now;
      this.since.set(name, since);
      const lent = toLend * Math.min(peers.length, this.mostLenders);
      // One of a node's two agents is enough to notice the end.
      if (isForFew && !failingForPods.includes(nameCode(name))) this.rates.set(name, Math.min(lent, BORROW.mostForFew));
      if (!isForFew && now - since >= BORROW.aloneMs && lent > 0) {
        alone.add(check.budget ?? '');
        this.rates.set(name, lent);
        this.sampled.add(check.id);
      }
    }
    [this.failing, this.alone] = [[...told], [...alone]];
  }

  isForFew(budget: string): boolean {
    return (this.allowances[budget]?.toLend ?? Infinity) < BORROW.leastForAll;
  }

  extraProbesOf({ id }: Check): ExtraProbes | undefined {
    return this.sampled.has(id) ? SAMPLE : undefined;
  }

  /** What is on this node is no peer's to look into. */
  private accountOf(check: Check): Account | undefined {
    const allowance = this.allowances[check.budget ?? ''];
    const toLend = allowance?.toLend;
    if (!allowance || !toLend || !check.canRaiseFinding || check.use === 'optional') return undefined;
    if (check.node === this.node) return undefined;
    return { name: accountOf(check, allowance), toLend, isForFew: this.isForFew(check.budget ?? '') };
  }
}
