import type { Observed } from '../engine/evidence.ts';
import { agentOn } from '../engine/plan/input.ts';
import type { Decision } from '../engine/think.ts';
import { isAboutFailures } from '../engine/track/tracker.ts';
import type { Observation } from '../model/observation.ts';
import { HAIRPIN } from '../paths/api/index.ts';
import { encodeNews, withLeavingAndLeads } from '../peers/news.ts';
import { encodeNote, nameCode } from '../peers/note.ts';
import { encodeReport, targetCode, type PeerReport } from '../peers/peer-report.ts';
import { REGISTRY } from '../registry.ts';
import { hasOpenFailure, lastLook } from './looks.ts';
import { reachOf, reportRows } from './peer-observations.ts';
import type { Prober } from './prober.ts';
import type { Sibling } from './sibling.ts';

/** However many peers ask, a report is written no more often than this. */
const REPORT_CACHE_MS = 200;
/** Peers wait for this node's word only when they have just begun to ask. They go on asking while a finding lasts. */
const AWAITED = { forMs: 12_000, afterQuietMs: 6000, siblingMs: 1400 };

/** What this agent tells those who probe it. */
export class PayloadWriter {
  note = encodeNote({ redirectWorks: false, causeCode: 0, reach: [] });
  private newsOfNote = 0;
  private claims: string[] = [];
  private understood: Decision['understood'];
  private asked = { first: -Infinity, last: -Infinity };
  private report: { bytes: Uint8Array; at: number } | undefined;
  private readonly prober: Prober;
  private readonly sibling: Sibling;

  constructor(prober: Prober, sibling: Sibling) {
    this.prober = prober;
    this.sibling = sibling;
  }

  /** `observations` are those of this node's two agents. */
  update(
    { findings, claims, understood, memory }: Decision,
    observations: Observed[],
    needsAttention: boolean,
    revision: number,
  ): void {
    const { inventory, results } = this.prober;
    const own = findings.filter(
      ({ subject, cause }) => subject === inventory.node || (subject === 'cluster' && cause === 'packet_loss'),
    );
    // The note has room for one cause, so it takes one that peers cannot find by themselves.
    const told = own.find(({ cause }) => claims.includes(cause)) ?? own[0];
    this.claims = claims;
    this.understood = understood;
    this.note = encodeNote({
      redirectWorks: [...results.series.values()].some(
        ({ check, tried, failing }) => check.definition === HAIRPIN && tried && !failing,
      ),
      nodeLeaves: inventory.nodes.some(({ name, leaving }) => name === inventory.node && leaving),
      needsAttention,
      revision,
      noEnforcement: results.coverage.seesNoEnforcement,
      worked: results.coverage.successes.encode(),
      causeCode: told ? nameCode(told.cause) : 0,
      failing: this.prober.borrowing.failing,
      reach: reachOf(observations),
    });
    this.newsOfNote = encodeNews(inventory.node, this.note, memory.tracked.some(isAboutFailures));
  }

  news(leaving: boolean): number {
    return withLeavingAndLeads(this.newsOfNote, leaving, this.prober.leads.ages(performance.now()));
  }

  reportWithin(room: number): Uint8Array {
    const now = performance.now();
    if (this.report && now - this.report.at < REPORT_CACHE_MS && this.report.bytes.length <= room)
      return this.report.bytes;
    this.fetchSiblingIfAwaited(now);
    const { inventory, results, peerInbox } = this.prober;
    const own = this.claims.map((cause) => ({ node: inventory.node, causeCode: nameCode(cause) }));
    const claims = [...own, ...peerInbox.firstHandClaims(inventory.node)].map(({ node, causeCode }) => ({
      node: targetCode(node),
      causeCode,
    }));
    const observations = results.observations();
    const report = { claims, rows: reportRows(observations), lookedAt: this.lookedAt(observations, now) };
    this.report = { bytes: encodeReport(report, room, now), at: now };
    return this.report.bytes;
  }

  /** Peers may be unable to reach the node's other agent, so this one speaks for both even if nothing fails for it. */
  private fetchSiblingIfAwaited(now: number): void {
    this.asked = { first: now - this.asked.last > AWAITED.afterQuietMs ? now : this.asked.first, last: now };
    if (now - this.asked.first < AWAITED.forMs) void this.sibling.refresh(AWAITED.siblingMs);
  }

  /** From the results as they are now, which may be well after the last diagnosis. */
  private lookedAt(observations: Observation[], now: number): PeerReport['lookedAt'] {
    const { prober, sibling, understood } = this;
    const own = REGISTRY.resolve(observations);
    const ofSibling = REGISTRY.resolve(sibling.latest(now)?.observations ?? []);
    if (!understood || hasOpenFailure([...own, ...ofSibling], understood)) return undefined;
    const { node, variant } = prober.results.self;
    const hasSibling = agentOn(prober.agents, node, sibling.variant) !== undefined;
    return { [variant]: lastLook(own), [sibling.variant]: lastLook(hasSibling ? ofSibling : own) };
  }
}
