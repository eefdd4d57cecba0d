import type { EchoPayload, Identity } from '../model/check.ts';
import type { NodeStatus } from '../model/inventory.ts';
import type { Claim, Look, Observation } from '../model/observation.ts';
import { VARIANTS } from '../model/terms.ts';
import { decodeNote, failingIn, revisionIn, saysNeedsAttention, saysNodeLeaves, type Note } from '../peers/note.ts';
import { decodeReport } from '../peers/peer-report.ts';
import type { HeardReport } from '../peers/snapshot.ts';
import { distinct, groupBy } from '../util/groups.ts';
import { observationsInReport, type Names } from './peer-observations.ts';

/** A note is forgotten after this many intervals without an echo. */
const NOTE_INTERVALS = 2.5;
const LEAST_NOTE_MS = 5000;
/** Reports are asked for every few seconds while they are needed. */
const REPORT_MS = 6000;
/** The same report, handed on by the node's other agent, seems this much newer at most. */
const SAME_REPORT_MS = 100;
/** A node that said it was being removed, and then fell silent, has been deleted by then. */
const LEAVING_MS = 600_000;

interface Heard extends Identity {
  bytes: Uint8Array;
  at: number;
}

export interface PeerEvidence {
  observations: Observation[];
  claims: Claim[];
  looks: Look[];
  omitted: number;
}

const keyOf = ({ node, variant }: Identity): string => `${node}|${variant}`;

/** What other agents have lately said in their echoes. */
export class PeerInbox {
  private readonly notes = new Map<string, Heard>();
  private readonly reports = new Map<string, Heard & { relayed: boolean; decoded?: PeerEvidence }>();
  private readonly saidLeavingAt = new Map<string, number>();
  private readonly intervalMs: () => number;

  /** `intervalMs` gives how often each peer is probed just now. */
  constructor(intervalMs: () => number) {
    this.intervalMs = intervalMs;
  }

  hear({ node, variant }: Identity, { note, report }: EchoPayload, at: number): void {
    const key = keyOf({ node, variant });
    this.notes.set(key, { node, variant, bytes: note, at });
    if (saysNodeLeaves(note)) this.saidLeavingAt.set(node, at);
    else this.saidLeavingAt.delete(node);
    if (report?.length) this.reports.set(key, { node, variant, bytes: report, at, relayed: false });
  }

  /** From the node's other agent, which may reach peers that this one does not. */
  takeRelayed(reports: HeardReport[], now: number): void {
    for (const { node, variant, ageMs, base64 } of reports) {
      const key = keyOf({ node, variant });
      const at = now - ageMs;
      if (at < (this.reports.get(key)?.at ?? -Infinity) + SAME_REPORT_MS) continue;
      this.reports.set(key, { node, variant, bytes: Buffer.from(base64, 'base64'), at, relayed: true });
    }
  }

  /** For the node's other agent. */
  heardReports(now: number): HeardReport[] {
    this.forgetOld(now);
    return [...this.reports.values()]
      .filter(({ relayed }) => !relayed)
      .map(({ node, variant, bytes, at }) => ({
        node,
        variant,
        ageMs: Math.round(now - at),
        base64: Buffer.from(bytes).toString('base64'),
      }));
  }

  noteOf(agent: Identity): Note | undefined {
    const heard = this.notes.get(keyOf(agent));
    return heard && decodeNote(heard.bytes);
  }

  revisionOf(agent: Identity): number | undefined {
    const heard = this.notes.get(keyOf(agent));
    return heard && revisionIn(heard.bytes);
  }

  needsAttention(agent: Identity): boolean {
    const heard = this.notes.get(keyOf(agent));
    return heard !== undefined && saysNeedsAttention(heard.bytes);
  }

  /** The API's word on each node. Where it has none, what the node last said of its removal, or the other agent knows. */
  withLeavingNodes(known: NodeStatus[], relayed: string[] = []): NodeStatus[] {
    const said = distinct([...this.saidLeavingAt.keys(), ...relayed]);
    const others = said.filter((node) => !known.some(({ name }) => name === node));
    return [...known, ...others.map((name) => ({ name, deleted: false, leaving: true, taints: [] }))];
  }

  /** The notes of other nodes' agents. */
  peerNotes(self: string): (Identity & { note: Note })[] {
    return [...this.notes.values()]
      .filter(({ node }) => node !== self)
      .map(({ node, variant, bytes }) => ({ node, variant, note: decodeNote(bytes) }));
  }

  failingFor(agent: Identity): number[] {
    const heard = this.notes.get(keyOf(agent));
    return heard ? failingIn(heard.bytes) : [];
  }

  /** For each of these nodes that is heard, the codes of the shared targets that fail for either of its agents. */
  failingAt(nodes: string[]): number[][] {
    const notes = [...this.notes.values()].filter(({ node }) => nodes.includes(node));
    return groupBy(notes, ({ node }) => node).map((ofNode) => ofNode.flatMap(({ bytes }) => failingIn(bytes)));
  }

  /** What each peer says of itself in its note. This agent hands that on, for nodes that cannot hear the peer. */
  firstHandClaims(self: string): Claim[] {
    const byNode = new Map(
      this.peerNotes(self)
        .filter(({ note }) => note.causeCode !== 0)
        .map(({ node, note }) => [node, note.causeCode]),
    );
    return [...byNode].map(([node, causeCode]) => ({ node, causeCode }));
  }

  evidence(names: Names): PeerEvidence {
    const reports = [...this.reports.values()].map((heard) => (heard.decoded ??= decode(heard, names)));
    return {
      observations: reports.flatMap(({ observations }) => observations),
      claims: [...reports.flatMap(({ claims }) => claims), ...this.firstHandClaims(names.self)],
      looks: reports.flatMap(({ looks }) => looks),
      omitted: reports.reduce((sum, { omitted }) => sum + omitted, 0),
    };
  }

  forgetOld(now: number): void {
    const noteMs = Math.max(NOTE_INTERVALS * this.intervalMs(), LEAST_NOTE_MS);
    for (const [key, { at }] of this.notes) if (now - at > noteMs) this.notes.delete(key);
    for (const [node, at] of this.saidLeavingAt) if (now - at > LEAVING_MS) this.saidLeavingAt.delete(node);
    for (const [key, { at }] of this.reports) if (now - at > REPORT_MS) this.reports.delete(key);
  }
}

function decode(heard: Heard, names: Names): PeerEvidence {
  if (heard.node === names.self) return { observations: [], claims: [], looks: [], omitted: 0 };
  const { rows, claims, lookedAt, omitted } = decodeReport(heard.bytes, heard.at);
  return {
    observations: observationsInReport(heard, rows, names),
    claims: claims.flatMap(({ node: code, causeCode }) => {
      const node = names.nodes.get(code);
      return node === undefined ? [] : [{ node, causeCode }];
    }),
    looks: VARIANTS.flatMap((variant) => {
      const at = lookedAt?.[variant];
      return at === undefined ? [] : [{ node: heard.node, variant, at }];
    }),
    omitted,
  };
}
