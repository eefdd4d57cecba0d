import { NEW_NODE_GRACE_MS } from '../diagnosis/evidence.ts';
import { decodeNote, type Note } from '../diagnosis/note.ts';
import type { Check, Outcome } from '../model/check.ts';
import type { Inventory, InventorySource } from '../model/inventory.ts';
import type { Log } from '../model/log.ts';
import type { Settings } from '../model/settings.ts';
import type { Family, Path } from '../model/terms.ts';
import { NO_FOCUS, type Focus, type Peer } from '../plan/input.ts';
import { makePlan } from '../plan/plan.ts';
import { successors } from '../plan/ring.ts';
import { Results } from '../results/results.ts';
import { Scheduler, type Sample } from '../schedule/scheduler.ts';
import { Roster } from './roster.ts';
import { Sweep } from './sweep.ts';

/** A new pod's first packets can be lost to address resolution, or to a datapath that is still being set up. */
const START_GRACE_MS = 2000;
/** A note is forgotten after this many intervals without an echo. */
const NOTE_INTERVALS = 2.5;
const LEAST_NOTE_MS = 5000;
/** For so long after a probe found no descriptor, the responder may find none to accept with. */
const STARVED_MS = 5000;

export interface ProberOptions {
  settings: Settings;
  source: InventorySource;
  log: Log;
  families: Family[];
  icmpFamilies: Family[];
  resident: boolean;
  probe(check: Check): Promise<Outcome>;
  onLatency(path: Path, seconds: number): void;
}

/** Keeps the running checks in step with the inventory, and files their results. */
export class Prober {
  readonly results: Results;
  readonly scheduler: Scheduler;
  readonly roster = new Roster();
  readonly sweep: Sweep;
  inventory: Inventory;
  agents: Peer[] = [];
  zones = new Map<string, string>();
  /** The ring, and all other nodes in ring order. */
  peers: string[] = [];
  others: string[] = [];
  /** When a sample was last lost for want of descriptors or memory. */
  starvedAt = -Infinity;
  /** Called when a check begins or ceases to fail. */
  onTurn: () => void = () => {};
  private readonly heard = new Map<string, { node: string; variant: string; bytes: Uint8Array; at: number }>();
  private focus = JSON.stringify(NO_FOCUS);
  private startedAt: number | undefined;
  private readonly options: ProberOptions;

  constructor(options: ProberOptions) {
    const { settings, source } = options;
    this.options = options;
    this.inventory = source.current();
    this.results = new Results({ node: this.inventory.node, variant: settings.variant, windowMs: settings.window });
    this.scheduler = new Scheduler({
      intervalMs: settings.interval,
      probe: (check) => options.probe(check),
      onSample: (sample) => this.file(sample),
    });
    this.sweep = new Sweep((check) => options.probe(check));
  }

  /** Cheap when nothing has changed. */
  follow(focus: Focus, now: number): void {
    const { settings, source, log, families, icmpFamilies, resident } = this.options;
    const { stale } = source.freshness();
    const agents = this.roster.update(source.current(), stale, now);
    this.results.circumstances.inventoryStale = stale;
    if (agents === this.agents && JSON.stringify(focus) === this.focus) return;

    const inventory = this.roster.withoutDeletedNodes(source.current());
    const input = { settings, inventory, agents, focus, families, icmpFamilies, resident };
    const plan = makePlan(input);
    if (plan.peers.toSorted().join() !== this.peers.toSorted().join())
      log('info', 'peers_changed', { peers: plan.peers });
    this.zones = new Map(agents.map(({ node, zone }) => [node, zone]));
    [this.inventory, this.agents, this.peers, this.focus] = [inventory, agents, plan.peers, JSON.stringify(focus)];
    this.others = successors(inventory.node, this.zones.keys());

    this.startedAt ??= now;
    const nodeAge =
      Date.now() - Date.parse(inventory.nodes.find(({ name }) => name === inventory.node)?.createdAt ?? '');
    this.results.circumstances.graceUntil = this.startedAt + START_GRACE_MS;
    this.results.circumstances.podNetworkGraceUntil = resident && nodeAge >= 0 ? now + NEW_NODE_GRACE_MS - nodeAge : 0;
    // While all is well nobody reads the notes, and those of departed nodes would pile up.
    this.forgetOldNotes(now);
    this.results.apply(plan.checks);
    this.scheduler.apply(plan);
    if (resident)
      this.sweep.cover(
        this.others.filter((node) => !plan.peers.includes(node)),
        input,
      );
  }

  /** The latest note from each node; or from its agent of one variant. */
  notes(now: number, only?: { node: string; variant: string }): Map<string, Note> {
    this.forgetOldNotes(now);
    return new Map(
      [...this.heard.values()]
        .filter(({ node, variant }) => !only || (node === only.node && variant === only.variant))
        .sort((a, b) => a.at - b.at)
        .map(({ node, bytes }) => [node, decodeNote(bytes)]),
    );
  }

  stop(): void {
    this.scheduler.stop();
    this.sweep.stop();
  }

  private forgetOldNotes(now: number): void {
    const lifetime = Math.max(NOTE_INTERVALS * this.options.settings.interval, LEAST_NOTE_MS);
    for (const [key, { at }] of this.heard) if (now - at > lifetime) this.heard.delete(key);
  }

  /** When its own kernel takes the connection and its own responder does not answer, the network had no part in it. */
  private withOwnFault(sample: Sample, now: number): Sample {
    const { check, outcome } = sample;
    if (
      outcome.ok ||
      outcome.discard ||
      check.probe.kind !== 'echo' ||
      (outcome.reason !== 'no_reply' && outcome.reason !== 'reset')
    )
      return sample;
    const { node, variant } = check.probe.expect;
    const starved = now - this.starvedAt < STARVED_MS;
    if (
      node !== this.inventory.node ||
      variant !== this.options.settings.variant ||
      (check.path !== 'node_ip' && !starved)
    )
      return sample;
    return { ...sample, outcome: { ...outcome, discard: starved ? 'resources' : 'stall' } };
  }

  private file(taken: Sample): void {
    const now = performance.now();
    const sample = this.withOwnFault(taken, now);
    const { check, outcome } = sample;
    if (!outcome.ok && outcome.reason === 'wrong_peer')
      this.results.circumstances.inventoryStale = this.options.source.freshness().stale;
    const series = this.results.series.get(check.id);
    const wasFailing = series?.failing;
    if (this.results.record(sample, now) && outcome.ok && !outcome.untimed)
      this.options.onLatency(check.path, outcome.durationMs / 1000);

    if (outcome.ok && outcome.echo && check.probe.kind === 'echo') {
      const { node, variant } = check.probe.expect;
      // A copy, or the note would keep the whole receive buffer alive.
      this.heard.set(`${node}|${variant}`, { node, variant, bytes: Uint8Array.from(outcome.echo.note), at: now });
      if (outcome.echo.leaving && check.instance) this.roster.saidLeaving(check.instance, now);
    }
    if (!outcome.ok && outcome.reason === 'refused' && check.instance) this.roster.refused(check.instance);
    if (!outcome.ok && outcome.discard === 'resources' && sample === taken) this.starvedAt = now;
    if (series?.failing !== wasFailing && check.use !== 'scout') this.onTurn();
  }
}
