import { isDeepStrictEqual } from 'node:util';
import type { RefusedEntry } from '../config/entries.ts';
import type { Settings } from '../config/schema.ts';
import type { Check } from '../engine/check.ts';
import { streakOf } from '../engine/observations.ts';
import { isScarceAllowance } from '../engine/plan/budget.ts';
import type { FurtherChecks, Peer, PlanInput } from '../engine/plan/input.ts';
import { fastInterval } from '../engine/plan/intervals.ts';
import { makePlan, type Plan } from '../engine/plan/plan.ts';
import { successors } from '../engine/plan/ring.ts';
import { hasHistogram } from '../engine/results/ratio-metrics.ts';
import { Results } from '../engine/results/results.ts';
import { Borrowing, type FailingAtPeers } from '../engine/schedule/borrowing.ts';
import { Scheduler, type Sample } from '../engine/schedule/scheduler.ts';
import { GRACE, RESTART } from '../engine/thresholds.ts';
import { isEchoProbe, type EchoProbe, type Outcome, type Success } from '../model/check.ts';
import type { HandshakeSource } from '../model/handshake.ts';
import { startupTaintOf, type Inventory, type InventorySource } from '../model/inventory.ts';
import type { Log } from '../model/log.ts';
import type { Family } from '../model/terms.ts';
import type { SendHeartbeat } from '../net/heartbeat.ts';
import { withWhatHasWorked } from '../paths/control-plane/has-worked.ts';
import { closedToUdp } from '../paths/mesh/closed-udp.ts';
import { nameCode, saysNoEnforcement, workedIn } from '../peers/note.ts';
import { REGISTRY } from '../registry.ts';
import { Latencies } from './latencies.ts';
import { Leads } from './leads.ts';
import { withOwnFault } from './own-fault.ts';
import { PeerInbox } from './peer-inbox.ts';
import { FOUND_GRACE_MS, Membership } from './membership.ts';
import { Speed } from './speed.ts';
import { Sweep } from './sweep.ts';
import { Visits } from './visits.ts';

/** A new pod's first packets can be lost to address resolution, or to a datapath that is still being set up. */
const START_GRACE_MS = 2000;

/** What the agent has found out about its own node, and the plan must follow. */
export type NodeTraits = Pick<PlanInput, 'hairpinApplies' | 'hadRedirect' | 'podMayMissRedirect' | 'apiTunnel'>;

export interface ProberOptions {
  settings: Settings;
  source: InventorySource;
  log: Log;
  families: Family[];
  icmpFamilies: Family[];
  resident: boolean;
  mtuOverTcpOnly?: boolean;
  handshakes?: HandshakeSource | string;
  beatOffsetMs?: number;
  probe(check: Check): Promise<Outcome>;
  sendHeartbeat: SendHeartbeat;
  onLatency(path: string, seconds: number): void;
}

/** Whether two checks of one `id` ask the same of their target, so that the results of one hold for the other. */
function asksTheSame(one: Check, other: Check): boolean {
  const keys = ['probe', 'family', 'mustFail', 'timeoutMs', 'cron'] as const;
  return keys.every((key) => isDeepStrictEqual(one[key], other[key]));
}

/** Keeps the running checks in step with the inventory, and files their results. */
export class Prober {
  readonly results: Results;
  readonly scheduler: Scheduler;
  readonly speed: Speed;
  readonly borrowing: Borrowing;
  readonly membership = new Membership();
  readonly leads = new Leads();
  readonly sweep: Sweep;
  readonly visits: Visits;
  readonly peerInbox: PeerInbox;
  readonly latencies: Latencies;
  inventory: Inventory;
  agents: Peer[] = [];
  /** The nodes that are probed all the time, and all other nodes in ring order. */
  peers: string[] = [];
  others: { name: string; zone: string }[] = [];
  scarceBudgets: string[] = [];
  /** The keys of the echoes whose extra probes ask for the peer's report. */
  askForReports = new Set<string>();
  /** When a sample was last lost for want of descriptors or memory. */
  starvedAt = -Infinity;
  /** The start-up taint that a new pod agent waits out: until then it may be on an earlier plugin's network. */
  awaitedTaint: string | undefined;
  unplanned: Plan['unplanned'] = new Map();
  /** Why the last change to the settings was refused. */
  settingsProblem: string | undefined;
  refusedEntries: RefusedEntry[] = [];
  /** Called when a check begins or ceases to fail, and at its second failure in a row. */
  onChange: (key: string) => void = () => {};
  /** What the plan was last asked to add, as JSON. */
  private additions = '';
  private closedToUdp: string[] = [];
  private hasSeenNodeReady = false;
  private startedAt: number | undefined;
  private readonly options: ProberOptions;

  constructor(options: ProberOptions) {
    const { settings, source } = options;
    this.options = options;
    this.inventory = source.current();
    this.results = new Results(
      { node: this.inventory.node, variant: settings.variant, windowMs: settings.window },
      REGISTRY,
      settings.acknowledge,
    );
    this.scheduler = new Scheduler({
      intervalMs: fastInterval(settings),
      offsetMs: options.beatOffsetMs,
      isCalm: (check) => this.speed.isCalmFor(check) && !this.failsForPeer(check),
      probe: (check, scheduled) => options.probe(scheduled ? this.asScheduled(check) : this.asExtra(check)),
      onSample: (sample) => this.file(sample),
    });
    this.speed = new Speed(this.scheduler, this.results, fastInterval(settings), options.sendHeartbeat);
    this.borrowing = new Borrowing(this.inventory.node);
    const { coverage } = this.results;
    this.latencies = new Latencies(this.inventory.node, (check) =>
      coverage.isAcknowledged(check) ? Infinity : coverage.presumed.usualMs(check),
    );
    this.peerInbox = new PeerInbox(() => (this.speed.hasBeenFast() ? fastInterval(settings) : settings.interval));
    const probe = (check: Check): Promise<Outcome> => options.probe(check);
    const isWanted = (check: Check): boolean => !this.awaitedTaint && !coverage.reasonToExpectFailure(check);
    this.sweep = new Sweep({
      probe,
      sendHeartbeat: options.sendHeartbeat,
      onAnswer: (check, outcome) => this.hearLeads(check, outcome),
      isWanted,
      mayUseHeartbeat: () => this.speed.isCalm() && this.leads.kinds(performance.now()).length === 0,
    });
    this.visits = new Visits({ intervalMs: fastInterval(settings), node: this.inventory.node, probe, isWanted });
  }

  /** Cheap when nothing has changed. */
  follow(further: FurtherChecks, traits: NodeTraits, now: number): void {
    const { settings, source, log, resident } = this.options;
    const { stale, source: origin } = source.freshness();
    const agents = this.membership.update(source.current(), stale, now);
    this.results.circumstances.inventoryStale = stale;
    this.results.coverage.mayBeIsolated = settings.variant === 'pod' && resident && origin === 'environment';
    const mtuOverTcp = this.options.mtuOverTcpOnly ? ('all' as const) : this.closedToUdp;
    const handshakes = typeof this.options.handshakes === 'object' || this.options.handshakes;
    const additions = JSON.stringify([further, traits, mtuOverTcp, origin, handshakes, this.visits.stays()]);
    if (agents === this.agents && additions === this.additions) return;

    const inventory = this.membership.withoutDeletedNodes(source.current());
    const { families, icmpFamilies } = this.options;
    const input = {
      settings,
      inventory,
      origin,
      agents,
      further,
      failingTargets: this.visits.failing,
      ...traits,
      mtuOverTcp,
      handshakes,
      families,
      icmpFamilies,
      resident,
    };
    this.followTaint(inventory);
    const plan = this.awaitedTaint ? { ...makePlan(input, REGISTRY), checks: [] } : makePlan(input, REGISTRY);
    if (this.startedAt === undefined || !isDeepStrictEqual(inventory.policy, this.inventory.policy))
      this.results.coverage.policyChanged(now);
    if (plan.peers.toSorted().join() !== this.peers.toSorted().join())
      log('info', 'peers_changed', { peers: plan.peers });
    if (agents !== this.agents) {
      const zones = new Map(agents.map(({ node, zone }) => [node, zone]));
      // A node whose agents are being replaced is still in its zone, and peers still report on it.
      const away = [...this.others, ...inventory.agents.map(({ node, zone }) => ({ name: node, zone }))].filter(
        ({ name }) => !zones.has(name) && now - this.membership.restartedAt([name], now) < RESTART.absentMs,
      );
      const known = new Map([...zones, ...away.map(({ name, zone }) => [name, zone] as const)]);
      this.others = successors(inventory.node, known.keys()).map((name) => ({ name, zone: known.get(name) ?? '' }));
      this.results.zones = zones;
      this.leads.resize(Math.max(inventory.nodeCount, zones.size), fastInterval(settings));
      this.latencies.zones = zones;
      this.latencies.forgetOld(now);
    }
    this.inventory = inventory;
    this.agents = agents;
    this.peers = plan.peers;
    this.unplanned = plan.unplanned;
    this.visits.follow(plan, input, now);
    this.additions = additions;
    this.scarceBudgets = Object.entries(plan.allowances).flatMap(([name, limit]) =>
      isScarceAllowance(limit) ? name : [],
    );

    this.startedAt ??= now;
    const nodeAge =
      Date.now() - Date.parse(inventory.nodes.find(({ name }) => name === inventory.node)?.createdAt ?? '');
    this.results.circumstances.graceUntil = this.startedAt + START_GRACE_MS;
    if (origin === 'file' && resident) this.results.circumstances.refusalGraceUntil = this.startedAt + FOUND_GRACE_MS;
    this.results.circumstances.podNetworkGraceUntil = resident && nodeAge >= 0 ? now + GRACE.newNodeMs - nodeAge : 0;
    this.forgetEdited(plan.checks);
    this.results.apply(plan.checks);
    this.scheduler.apply(plan);
    this.borrowing.apply(plan);
    const outsideRing = this.others
      .map(({ name }) => name)
      .filter((node) => this.results.zones.has(node) && !plan.peers.includes(node));
    if (!resident) return;
    this.sweep.cover(outsideRing, input);
    this.speed.follow(plan.checks, further.watched);
  }

  /** The next `follow` makes the plan anew. */
  settingsChanged(problem: string | undefined, refused: RefusedEntry[]): void {
    this.refusedEntries = refused;
    this.settingsProblem = problem;
    this.additions = '';
  }

  /** Takes effect at the next `follow`. */
  reviewUdp(): void {
    this.closedToUdp = closedToUdp(this.results.series.values(), this.closedToUdp);
  }

  reviewBorrowing(now: number): void {
    const isHost = this.options.settings.variant === 'host';
    const ofPods = isHost ? this.peerInbox.failingFor({ node: this.inventory.node, variant: 'pod' }) : [];
    this.borrowing.review(this.results.series.values(), this.failingAtPeers, now, ofPods);
    this.scheduler.borrow(this.borrowing.rates);
  }

  private readonly failingAtPeers = (): FailingAtPeers => this.peerInbox.failingAt(this.peers);

  /** The inventory's, with what has never worked marked. */
  clusterWide(): Inventory['clusterWide'] {
    const { clusterWide } = this.inventory;
    const { successes, presumed } = this.results.coverage;
    return clusterWide && withWhatHasWorked(clusterWide, successes, (target) => presumed.isPaging(target));
  }

  stop(): void {
    this.scheduler.stop();
    this.speed.stop();
    this.sweep.stop();
    this.visits.stop();
  }

  /** A light probe may pass where a peer has found a fault. Only the whole one can tell if this node has it too. */
  private failsForPeer({ lightProbe, path }: Check): boolean {
    if (!lightProbe) return false;
    const codes = REGISTRY.path(path)?.causes.map(({ name }) => nameCode(name)) ?? [];
    return this.peerInbox.firstHandClaims(this.inventory.node).some(({ causeCode }) => codes.includes(causeCode));
  }

  /** A check that the user has edited starts afresh. Its `id` cannot show the edit, which may be to a secret header. */
  private forgetEdited(checks: Check[]): void {
    for (const check of checks.filter(({ definition }) => definition.userDefined)) {
      const known = this.results.series.get(check.id);
      if (!known || asksTheSame(known.check, check)) continue;
      this.results.series.delete(check.id);
      this.scheduler.remove(check.id);
    }
  }

  /** A plugin may set its taint again when it crashes, and an agent that is already on its network must go on. */
  private followTaint({ node, nodes }: Inventory): void {
    const { settings, resident } = this.options;
    const status = nodes.find(({ name }) => name === node);
    const mustWait = settings.variant === 'pod' && resident && !this.hasSeenNodeReady;
    this.awaitedTaint = mustWait ? startupTaintOf(status) : undefined;
    this.hasSeenNodeReady ||= status !== undefined && !this.awaitedTaint;
  }

  private asScheduled(check: Check): Check {
    if (!isEchoProbe(check.probe) || !this.speed.maySendShortEcho(check)) return check;
    const probe: EchoProbe = { ...check.probe, isShort: true };
    return { ...check, probe };
  }

  /** Only an extra probe asks for a report, so the probes behind the ratios stay as they are. */
  private asExtra(check: Check): Check {
    if (!isEchoProbe(check.probe) || !this.askForReports.has(this.results.keyOf(check))) return check;
    const probe: EchoProbe = { ...check.probe, askForReport: true };
    return { ...check, probe };
  }

  private file(taken: Sample): void {
    const now = performance.now();
    const sample = withOwnFault(taken, this.results.self, now - this.starvedAt);
    const { check, outcome } = sample;
    if (!outcome.ok && outcome.reason === 'wrong_peer')
      this.results.circumstances.inventoryStale = this.options.source.freshness().stale;
    const series = this.results.series.get(check.id);
    const wasFailing = series?.failing;
    if (outcome.ok) sample.slowness = this.latencies.judge(check, outcome, now);
    else sample.isLeftToPeers = this.borrowing.leavesToPeers(check, this.failingAtPeers, now) && sample.scheduled;
    if (this.results.record(sample, now) && outcome.ok && !outcome.untimed && hasHistogram(check))
      this.options.onLatency(check.path, outcome.durationMs / 1000);

    if (outcome.ok) this.hearLeads(check, outcome);
    if (outcome.ok) this.hear(check, outcome, now);
    else void outcome.late?.then((late) => this.recordLate(sample, late));
    if (!outcome.ok && outcome.reason === 'refused' && check.instance) this.membership.refused(check.instance);
    // An agent that crashes says no goodbye.
    const hasStopped =
      !outcome.ok && outcome.reason === 'refused' && !wasFailing && series && series.lastOkAt > -Infinity;
    if (hasStopped && check.definition.echo && check.node) this.membership.restarted(check.node, now);
    if (!outcome.ok && outcome.discard === 'resources' && sample === taken) this.starvedAt = now;
    // One failure is chance, and the diagnosis that saw it may not come again for seconds.
    const hasFailedAgain = wasFailing && series && streakOf(series).length === 2;
    if (series?.failing !== wasFailing || hasFailedAgain) this.onChange(this.results.keyOf(check));
  }

  private recordLate(sample: Sample, outcome: Outcome): void {
    const now = performance.now();
    const answer = outcome.ok ? outcome : undefined;
    const usualMs = answer ? this.latencies.usualMs(sample.check) : 0;
    this.results.recordLate(sample, answer, { connectTimeout: this.options.settings.connectTimeout, usualMs }, now);
    // The times in a report count back from its writing, and nobody knows how long a late one was under way.
    if (answer?.echo) this.hear(sample.check, { ...answer, echo: { ...answer.echo, report: undefined } }, now);
  }

  private hearLeads({ probe }: Check, { echo, durationMs }: Success): void {
    if (echo && isEchoProbe(probe)) this.leads.hear(probe.expect, echo.note, performance.now() - durationMs);
  }

  private hear({ probe, instance }: Check, { echo }: Success, now: number): void {
    if (!echo || !isEchoProbe(probe)) return;
    const { coverage } = this.results;
    this.peerInbox.hear(probe.expect, echo, now);
    coverage.hear(workedIn(echo.note), saysNoEnforcement(echo.note));

    if (echo.leaving && instance) this.membership.saidLeaving(instance, now);
  }
}
