// A new agent goes on where the last one on its node stopped. It asks those that keep a copy, and else the Events.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../config/schema.ts';
import { nodesNamed } from '../engine/explain/cause.ts';
import { RESTART } from '../engine/thresholds.ts';
import { changesOf } from '../engine/track/changes.ts';
import type { Holdover } from '../engine/track/holdover.ts';
import { wasWatched } from '../engine/watched.ts';
import {
  accountOf,
  handoverSchema,
  type HandoverMessage,
  type Knowledge,
  type OpenIncident,
} from '../model/handover.ts';
import type { AgentInfo, Inventory, InventorySource } from '../model/inventory.ts';
import type { Finding } from '../model/report.ts';
import { messageFrom } from '../peers/protocol.ts';
import { REGISTRY } from '../registry.ts';
import { distinct } from '../util/groups.ts';
import { hash32 } from '../util/hash.ts';
import { endpointsOf, type AskAgent } from './agent-client.ts';
import { Copies, copyName, keepersOf } from './copies.ts';
import type { Prober } from './prober.ts';

const QUESTION = { timeoutMs: 1500, maxBytes: 2 << 20 };
/** A new pod's first packets can be lost, and a keeper may be out of reach for a moment. */
const ASKING = { rounds: 3, gapMs: 2000 };
/** Each node past the first few adds so much to the time over which agents spread their reads: about one a second. */
const READING = { freeNodes: 10, spreadMs: 2000, retryMs: 15_000 };
/** What the Events said is passed from neighbour to neighbour for this long, so that few agents read them. */
const EVENTS_FRESH_MS = 120_000;

/** Counted from the start, and well within the time for which another node waits for this one's summary. */
const READER = { patienceMs: 2000, pollMs: 50 };

export interface HandoverOptions {
  settings: Settings;
  source: Pick<InventorySource, 'freshness'>;
  ask: AskAgent;
  resident: boolean;
  /** Absent where no Events are written. */
  readOpenIncidents?: () => Promise<OpenIncident[]>;
}

export class Handover {
  /** Called when it has inherited something. */
  onChange: () => void = () => {};
  readonly copies: Copies;
  private readonly startedAt = Date.now();
  private readonly createdAt = performance.now();
  private leaving = false;
  private hasCopy = false;
  private rounds = 0;
  /** Until its keepers have been asked, what it knows must not take the place of their copies. */
  private hasAsked: boolean;
  private knowsIncidents: boolean;
  private hasTriedEvents = false;
  private askAt = 0;
  private readAt = Infinity;
  private events: { incidents: OpenIncident[]; at: number } | undefined;
  private step: Promise<void> | undefined;
  private readonly options: HandoverOptions;
  private readonly prober: Prober;
  private readonly holdover: Holdover;

  constructor(options: HandoverOptions, prober: Prober, holdover: Holdover) {
    this.options = options;
    this.prober = prober;
    this.holdover = holdover;
    this.hasAsked = !options.resident;
    this.knowsIncidents = !options.resident || !options.readOpenIncidents;
    this.copies = new Copies(prober, options.settings.variant, (agent) => this.fetch(agent, ''));
  }

  /** False while "no findings" may only mean that it has not yet heard of them. */
  get isInformed(): boolean {
    return this.hasCopy || ((this.hasAsked || this.rounds > 0) && (this.knowsIncidents || this.hasTriedEvents));
  }

  /** For a reader of the findings, who waits for a moment rather than get none from an agent that has just started. */
  async informedSoon(): Promise<void> {
    while (this.isAwaited) await sleep(READER.pollMs);
  }

  get isAwaited(): boolean {
    return !this.isInformed && performance.now() - this.createdAt < READER.patienceMs;
  }

  follow(now: number): void {
    if (!this.options.resident) return;
    this.copies.follow(now);
    // By then, what is open is no longer what was open when it started.
    this.knowsIncidents ||= now - this.createdAt > RESTART.staleMs;
    const mustAsk = !this.hasAsked && now >= this.askAt;
    if (this.step || (!mustAsk && (this.knowsIncidents || now < this.readAt))) return;
    this.step = (mustAsk ? this.askKeepers() : Promise.resolve())
      .then(() => this.readEvents())
      .finally(() => (this.step = undefined));
  }

  leave(): void {
    this.leaving = true;
  }

  /** For the note. It changes when there is more to keep. */
  revision(findings: Finding[]): number {
    const { results, latencies } = this.prober;
    const found = findings.map((one) => `${one.cause} ${one.subject} ${one.severity} ${changesOf(one).length}`);
    const state = [this.hasAsked, this.knowsIncidents, results.coverage.successes.added, latencies.added];
    return hash32([this.startedAt, ...state, ...found].join()) & 0xffff;
  }

  /** `name` is that of the agent whose copy is wanted, if any. */
  message(name: string, now: number): HandoverMessage {
    const { incidents = [], at = -Infinity } = this.events ?? {};
    return {
      own: this.hasAsked || this.leaving ? this.knowledge() : undefined,
      copy: this.copies.of(name, now),
      ended: name ? this.holdover.endings.recent(now) : undefined,
      events: now - at < EVENTS_FRESH_MS ? { incidents, ageMs: now - at } : undefined,
    };
  }

  private knowledge(): Knowledge {
    const { inventory, results, latencies } = this.prober;
    return {
      zone: inventory.zone,
      startedAt: this.startedAt,
      leaving: this.leaving,
      worked: results.coverage.successes.keys(),
      usual: latencies.all(),
      findings: this.holdover.standing(),
      presumed: this.knowsIncidents ? results.coverage.presumed.incidents : undefined,
    };
  }

  private async fetch(agent: AgentInfo, query: string): Promise<HandoverMessage | undefined> {
    const question = { ...QUESTION, route: `/v1/handover${query}`, read: messageFrom(agent.node, handoverSchema, {}) };
    const message = await this.options.ask(endpointsOf(agent), question).catch(() => undefined);
    if (message?.own) this.prober.results.coverage.successes.learn(message.own.worked);
    // What this agent has been handed is better than any Event.
    if (message?.events && this.rounds > 0) this.takeEvents(message.events);
    return message;
  }

  private async askKeepers(): Promise<void> {
    const { inventory } = this.prober;
    const { variant } = this.options.settings;
    const query = `?of=${copyName({ node: inventory.node, variant })}`;
    const answers = await Promise.all(
      keepersOf(inventory, variant).map(async (keeper) => {
        const message = await this.fetch(keeper, query);
        if (message?.ended) this.holdover.hear(message.ended, performance.now());
        if (message?.copy) this.takeCopy(message.copy);
        // A node's two agents have the same findings.
        if (message?.own && keeper.node === inventory.node) this.takeFindings(message.own, 0);
        return message;
      }),
    );
    const now = performance.now();
    this.askAt = now + ASKING.gapMs;
    // With no list of agents yet, it does not know whom to ask.
    const knowsAgents =
      inventory.agents.some(({ node }) => node !== inventory.node) || !this.options.source.freshness().stale;
    this.rounds += knowsAgents || this.rounds === 0 ? 1 : 0;
    this.hasAsked ||= (knowsAgents && answers.every(Boolean)) || this.rounds >= ASKING.rounds;
    for (const answer of answers) if (answer?.events) this.takeEvents(answer.events);
    if (this.readAt === Infinity) this.readAt = now + spreadOver(inventory);
  }

  private takeCopy({ knowledge, ageMs }: NonNullable<HandoverMessage['copy']>): void {
    const { inventory, results, latencies } = this.prober;
    const now = performance.now();
    [this.hasCopy, this.hasAsked] = [true, true];
    results.coverage.successes.inherit(knowledge.worked);
    // A new machine elsewhere may have been given the name of an old one.
    if (!inventory.zone || knowledge.zone === inventory.zone)
      latencies.inherit(
        knowledge.usual,
        (path) => this.options.settings.acknowledge.some((one) => one.path === path),
        now,
      );
    if (ageMs > RESTART.staleMs) return;
    this.takeFindings(knowledge, ageMs);
    if (!knowledge.presumed || this.knowsIncidents) return;
    results.coverage.presumed.set(knowledge.presumed, now);
    this.knowsIncidents = true;
  }

  private takeFindings({ findings }: Knowledge, ageMs: number): void {
    const now = performance.now();
    for (const standing of findings) this.holdover.inherit(standing, now, { toldAt: now - ageMs });
    if (findings.length > 0) this.onChange();
  }

  private async readEvents(): Promise<void> {
    if (this.knowsIncidents || performance.now() < this.readAt) return;
    const incidents = await this.options.readOpenIncidents?.().catch(() => undefined);
    this.hasTriedEvents = true;
    this.readAt = performance.now() + READING.retryMs + spreadOver(this.prober.inventory);
    if (incidents) this.takeEvents({ incidents, ageMs: 0 });
  }

  private takeEvents({ incidents, ageMs }: NonNullable<HandoverMessage['events']>): void {
    if (this.knowsIncidents) return;
    const { inventory, peers, results } = this.prober;
    const { presumed } = results.coverage;
    const now = performance.now();
    this.knowsIncidents = true;
    this.events = { incidents, at: now - ageMs };
    presumed.set(incidents, now);
    for (const incident of incidents.map((one) => asSeenFrom(inventory, one))) {
      const { cause, subject, subjectKind, writer } = incident;
      const named = nodesNamed(incident);
      const isWriter = writer === inventory.node;
      const isNear = named.length === 0 || named.some((one) => one === inventory.node || peers.includes(one));
      if (!isWriter && (!isNear || (subjectKind === 'zone' && subject === inventory.zone))) continue;
      const isProbed = !wasWatched(incident);
      // A neighbour cannot see another node's traffic, nor therefore its recovery.
      if (!isProbed && !isWriter && named.length > 0 && !named.includes(inventory.node)) continue;
      const partial = !isProbed || REGISTRY.cause(cause)?.letsThrough !== undefined;
      // The node that told of its start could see the fault, so it is the one to tell of an end that it finds.
      this.holdover.inherit({ finding: accountOf(incident), checks: [], partial }, now, {
        recalled: {
          concerns: (check) => isProbed && presumed.concerns(incident, check),
          isHearsay: !isWriter,
          marks: incident.marks,
        },
      });
    }
    this.onChange();
  }
}

/** Of two zones, each names the other, and the Events hold only one side's account. */
function asSeenFrom({ node, zone, agents }: Inventory, incident: OpenIncident): OpenIncident {
  if (incident.subjectKind !== 'zone' || incident.subject !== zone || incident.writer === node) return incident;
  const [other, third] = distinct(agents.map((agent) => agent.zone)).filter((one) => one !== zone);
  return other && third === undefined ? { ...incident, subject: other } : incident;
}

const spreadOver = ({ nodeCount }: Inventory): number =>
  Math.random() * Math.max(0, nodeCount - READING.freeNodes) * READING.spreadMs;
