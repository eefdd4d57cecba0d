// Runs a pod agent's looks, walks and visits.
import type { Application, ApplicationFault, ApplicationReport, ApplicationSource } from '../../model/application.ts';
import type { Inventory } from '../../model/inventory.ts';
import type { Log } from '../../model/log.ts';
import type { Family } from '../../model/terms.ts';
import { messageOf } from '../../util/errors.ts';
import { anyOf, distinct } from '../../util/groups.ts';
import type { PlatformFault } from './cover.ts';
import { dutiesOf, type Duties } from './duties.ts';
import type { Vantage } from './hops.ts';
import type { HarmTo } from './lockout.ts';
import type { EarlierFinding } from './precedent.ts';
import type { HopProbe } from './probe.ts';
import { Watch, type Surroundings } from './watch.ts';

/** From the start of one walk to that of the next. */
const WALK_MS = { open: 4500, steady: 15_000 };
/** A walk holds a few dozen sockets at most, and a look two. */
const MOST_AT_ONCE = { walks: 8, looks: 32 };
/** First looks that start in one second. Each tries every hop. */
const NEW_A_SECOND = 10;
/** The failures that an agent follows up of applications that it only visits. */
const MOST_FROM_VISITS = 2;
/** Between the looks of an agent that is not one of a failing application's probers. */
const OTHER_LOOK_MS = 60_000;
const MOST_SUSPECT_NODES = 4;

export interface MonitorOptions {
  source: ApplicationSource;
  log: Log;
  /** Of the success ratio. */
  windowMs: number;
  families(): Family[];
  inventory: () => Inventory;
  platformFaults: () => PlatformFault[];
  harmTo: HarmTo;
  probe(from: Vantage): HopProbe;
}

interface Entry {
  watch: Watch;
  /** On the monotonic clock. Infinite while one is under way. */
  lookAt: number;
  walkAt: number;
  isVisitor: boolean;
}

export class ApplicationMonitor {
  /** As of the last tick. */
  faults: ApplicationFault[] = [];
  private readonly options: MonitorOptions;
  private readonly around: Surroundings;
  private readonly entries = new Map<string, Entry>();
  private readonly running = { walks: 0, looks: 0 };
  private readonly recent: { at: number; family: Family; ok: boolean }[] = [];
  private duties: Duties | undefined;
  private planned: { all: Application[]; inventory: Inventory; bySubject: Map<string, Application> } | undefined;
  private inherited = new Set<string>();
  private visitAt: number | undefined;
  private isStale = false;

  constructor(options: MonitorOptions) {
    this.options = options;
    const { inventory } = options;
    const from: Vantage = {
      get node() {
        return inventory().node;
      },
      get zone() {
        return inventory().zone;
      },
      get families() {
        return options.families();
      },
      get clusterDomain() {
        return inventory().dns.clusterDomain;
      },
      addressesOf: (name) =>
        inventory().agents.find(({ node, variant }) => node === name && variant === 'host')?.addresses ?? [],
    };
    this.around = {
      source: options.source,
      walker: Object.assign(from, { probe: options.probe(from) }),
      platformFaults: options.platformFaults,
      harmTo: options.harmTo,
      onResult: (family, ok) => this.recent.push({ at: performance.now(), family, ok }),
    };
  }

  /** `inherited` are the findings that this agent holds for an earlier one. */
  tick(inherited: EarlierFinding[], now: number): void {
    while ((this.recent[0]?.at ?? now) < now - this.options.windowMs) this.recent.shift();
    this.plan(now);
    for (const finding of inherited) if (!this.inherited.has(finding.subject)) this.inherit(finding, now);
    this.inherited = new Set(
      inherited.map(({ subject }) => subject).filter((subject) => this.planned?.bySubject.has(subject)),
    );
    this.visit(now);
    for (const [subject, entry] of this.entries) {
      // Whoever has seen it fail stays until it passes, though others have become its probers.
      if (!entry.watch.incident && !this.duties?.intervals.has(subject)) this.remove(subject);
      else if (entry.lookAt <= now) this.look(entry, now);
    }
    const due = [...this.entries.values()].filter(({ watch, walkAt }) => watch.incident && walkAt <= now);
    // What is not yet known goes before what is.
    const rank = ({ watch, walkAt }: Entry): number => walkAt + (watch.incident?.isSteady ? WALK_MS.steady : 0);
    for (const entry of due.sort((a, b) => rank(a) - rank(b))) this.walk(entry, now);
    this.publish();
  }

  /** The nodes whose own state may explain a failure, so that the agent's other probes should look there. */
  get suspectNodes(): string[] {
    const open = [...this.entries.values()].flatMap(({ watch: { incident } }) =>
      incident?.raised ? [] : (incident?.suspected ?? []),
    );
    return distinct(open.flatMap(({ nodes }) => nodes))
      .sort()
      .slice(0, MOST_SUSPECT_NODES);
  }

  /** Whether any is watched in the cluster, as far as this agent knows. */
  get isInUse(): boolean {
    return (this.planned?.all.length ?? 0) > 0;
  }

  blindSpots(): ReturnType<ApplicationSource['blindSpots']> {
    return this.options.source.blindSpots();
  }

  reports(): ApplicationReport[] {
    return [...this.entries.values()].map(({ watch }) => watch.report());
  }

  /** Only its regular probers export a target's counters. */
  counters(): (NonNullable<Watch['totals']> & { check: string })[] {
    return [...this.entries].flatMap(([subject, { watch }]) =>
      watch.totals && this.duties?.intervals.has(subject) && !this.duties.reserves.has(subject)
        ? { ...watch.totals, check: subject }
        : [],
    );
  }

  ratios(): { family: Family; ratio: number }[] {
    return distinct(this.recent.map(({ family }) => family)).map((family) => {
      const own = this.recent.filter((one) => one.family === family);
      return { family, ratio: own.filter(({ ok }) => ok).length / own.length };
    });
  }

  private plan(now: number): void {
    const [all, inventory] = [this.options.source.all(), this.options.inventory()];
    if (this.planned?.all === all && this.planned.inventory === inventory) return;
    const bySubject = new Map(all.map((application) => [application.subject, application]));
    this.planned = { all, inventory, bySubject };
    this.duties = dutiesOf(all, inventory);
    for (const [subject, { watch }] of this.entries) {
      const application = bySubject.get(subject);
      if (application) watch.application = application;
      else this.remove(subject);
    }
    const added = all.filter(({ subject }) => this.duties?.intervals.has(subject) && !this.entries.has(subject));
    added.forEach((application, index) =>
      this.add(new Watch(application, this.around), now + (1000 * index) / NEW_A_SECOND),
    );
    this.isStale = true;
  }

  private add(watch: Watch, lookAt: number, isVisitor = false): Entry {
    const entry = { watch, lookAt, walkAt: 0, isVisitor };
    this.entries.set(watch.application.subject, entry);
    this.isStale = true;
    return entry;
  }

  private remove(subject: string): void {
    this.entries.delete(subject);
    this.isStale = true;
  }

  private inherit(finding: EarlierFinding, now: number): void {
    const { subject } = finding;
    const application = this.planned?.bySubject.get(subject);
    if (!application) return;
    const { watch } = this.entries.get(subject) ?? this.add(new Watch(application, this.around), now);
    watch.inherit(finding);
  }

  private look(entry: Entry, now: number): void {
    const { watch } = entry;
    const ways = this.options.source.waysOf(watch.application);
    if (!ways || this.running.looks >= MOST_AT_ONCE.looks) return;
    const intervalMs = this.duties?.intervals.get(watch.application.subject) ?? OTHER_LOOK_MS;
    entry.lookAt = Infinity;
    // Probers that began together must not stay in step.
    const gapMs = intervalMs * (0.75 + Math.random() / 2);
    void this.run('looks', () => watch.look(ways)).then(() => (entry.lookAt = now + gapMs));
  }

  private walk(entry: Entry, now: number): void {
    const { watch } = entry;
    const ways = this.options.source.waysOf(watch.application);
    if (!ways || this.running.walks >= MOST_AT_ONCE.walks) return;
    entry.walkAt = Infinity;
    void this.run('walks', () => watch.walk(ways)).then(() => {
      const { incident, isCovered } = watch;
      entry.walkAt = now + (incident?.isSteady || isCovered ? WALK_MS.steady : WALK_MS.open);
      // Its regular probers see all else, and a failing target must not draw every node to it.
      const isLeftToProbers = entry.isVisitor && !this.duties?.intervals.has(watch.application.subject);
      if (isLeftToProbers && !incident?.raised && incident?.suspected?.hop !== 'service') watch.endIncident();
    });
  }

  private visit(now: number): void {
    const { visited = [], visitMs = 0 } = this.duties ?? {};
    if (visited.length === 0 || now < (this.visitAt ??= now + Math.random() * visitMs)) return;
    this.visitAt = now + visitMs;
    const application = anyOf(visited);
    const visitors = [...this.entries.values()].filter(({ isVisitor }) => isVisitor);
    if (!application || this.entries.has(application.subject) || visitors.length >= MOST_FROM_VISITS) return;
    void this.run('looks', async () => {
      const watch = new Watch(application, { ...this.around, onResult: () => {} });
      const ways = await this.options.source.inspect(application, false);
      if (ways) await watch.look(ways, true);
      if (watch.incident && this.planned?.bySubject.has(application.subject) && !this.entries.has(application.subject))
        this.add(watch, now + OTHER_LOOK_MS, true);
    });
  }

  private async run(kind: 'looks' | 'walks', job: () => Promise<void>): Promise<void> {
    this.running[kind]++;
    try {
      await job();
    } catch (error) {
      this.options.log('error', 'cause_failed', { cause: 'application', error: messageOf(error) });
    }
    this.running[kind]--;
  }

  private publish(): void {
    const watches = [...this.entries.values()].map(({ watch }) => watch);
    if (this.isStale) this.options.source.follow(watches.map(({ application }) => application));
    this.isStale = false;
    this.faults = watches.flatMap((watch) => watch.faults());
  }
}
