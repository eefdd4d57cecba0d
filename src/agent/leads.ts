// How a finding on a node that `/cluster` does not ask becomes known. Every note says how long ago some agent last had
// one, and each agent remembers who told it the freshest word. Following those leads ends at the agent that has it.
import type { Decision } from '../engine/think.ts';
import type { Identity } from '../model/check.ts';
import { leadAgesIn } from '../peers/note.ts';

/** Word of a suspicion travels ahead of its finding. */
export const LEAD_KINDS = ['critical', 'warning', 'suspicion'] as const;
export type LeadKind = (typeof LEAD_KINDS)[number];

/** Word is passed on for so many times as long as it usually takes to reach every agent. */
const KEPT_FOR = 10;
const MOST_WITNESSES = 32;
const NODES_IN_SLICE = 100;

export interface Lead {
  /** When the witness was last known to have it, on the monotonic clock. */
  at: number;
  /** Undefined if this agent is the witness. */
  from?: Identity;
}

export class Leads {
  /** The nodes that had a finding when they were last heard, the most recent last. */
  readonly witnesses = new Set<string>();
  /** How long word usually takes to reach every agent. */
  spreadMs = 0;
  private readonly leads = new Map<LeadKind, Lead>();
  private own: LeadKind[] = [];

  update({ findings, undecided }: Pick<Decision, 'findings' | 'undecided'>, now: number): void {
    const before = this.own;
    this.own = LEAD_KINDS.filter((kind) =>
      kind === 'suspicion' ? undecided : findings.some(({ severity }) => severity === kind),
    );
    for (const kind of before) this.leads.set(kind, { at: now });
  }

  /** The sweep doubles the nodes that know at each step, but a large cluster's slices hear of it one after another. */
  resize(nodeCount: number, intervalMs: number): void {
    this.spreadMs = (Math.log2(nodeCount + 1) + nodeCount / NODES_IN_SLICE) * (intervalMs / 2);
  }

  /** `askedAt` is when the probe began, so that word cannot keep itself fresh by going round in a circle. */
  hear({ node, variant }: Identity, note: Uint8Array, askedAt: number): void {
    const ages = leadAgesIn(note);
    this.witnesses.delete(node);
    if (ages.length === 0) return;
    LEAD_KINDS.forEach((kind, index) => {
      const ageMs = ages[index] ?? Infinity;
      if (ageMs === 0 && kind !== 'suspicion') this.witnesses.add(node);
      if (askedAt - ageMs > (this.leads.get(kind)?.at ?? -Infinity))
        this.leads.set(kind, { at: askedAt - ageMs, from: { node, variant } });
    });
    const [oldest] = this.witnesses;
    if (oldest && this.witnesses.size > MOST_WITNESSES) this.witnesses.delete(oldest);
  }

  of(kind: LeadKind, now: number): Lead | undefined {
    if (this.own.includes(kind)) return { at: now };
    const lead = this.leads.get(kind);
    return lead && now - lead.at < KEPT_FOR * this.spreadMs ? lead : undefined;
  }

  /** The kinds that there is word of. */
  kinds(now: number): LeadKind[] {
    return LEAD_KINDS.filter((kind) => this.of(kind, now));
  }

  /** For the note. Only a witness says 0. */
  ages(now: number): number[] {
    return LEAD_KINDS.map((kind) => (this.own.includes(kind) ? 0 : now + 1 - (this.of(kind, now)?.at ?? -Infinity)));
  }
}
