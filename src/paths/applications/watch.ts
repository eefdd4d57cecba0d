// One application, for one agent: a cheap look while it works, and walks of its whole way once that fails.
import { familyOf } from '../../model/address.ts';
import type {
  Application,
  ApplicationFault,
  ApplicationReport,
  ApplicationSource,
  Way,
  Ways,
} from '../../model/application.ts';
import type { Family } from '../../model/terms.ts';
import { distinct } from '../../util/groups.ts';
import { deflectionLine, unseenLegs } from './closed-hops.ts';
import { explains, type PlatformFault } from './cover.ts';
import { certificateFaultOf, faultOf } from './fault.ts';
import { frontOf, hopsOf, isBehindController, isRouted, openingOf, type WayHop } from './hops.ts';
import { ApplicationIncident } from './incident.ts';
import { PossibleLockout, type HarmTo } from './lockout.ts';
import { Neighbours } from './neighbours.ts';
import { Precedent, type EarlierFinding } from './precedent.ts';
import type { HopOutcome } from './probe.ts';
import { Recall } from './recall.ts';
import { certificateFault, certificateWarning } from './verdict-entry.ts';
import { faultInObjects } from './verdict-service.ts';
import { verdictOn, type Verdict } from './verdict.ts';
import { together, walkWay, type HopResult, type Walker } from './walk.ts';

/** A verdict rests on so many walks. */
const WALKS_KEPT = 3;
/** What explains a failure, such as a policy, is read again this often. */
const INSPECT_MS = 30_000;
/** More may have broken behind a hop that is closed to this agent, or beside a harmless fault. */
const WALK_AGAIN_MS = 300_000;
/** The platform's own diagnosis has come to a finding by then, if it is going to. */
const SUSPICION_MS = 30_000;
const MAY_BE_THE_NETWORK =
  "A fault of the cluster's network, found later, would explain this too. It may be the same one";

export interface Surroundings {
  source: ApplicationSource;
  walker: Walker;
  platformFaults(): PlatformFault[];
  harmTo: HarmTo;
  onResult(family: Family, ok: boolean): void;
}

export class Watch {
  application: Application;
  incident: ApplicationIncident | undefined;
  /** Of the scheduled probes of its front. */
  totals: { family: Family; sent: number; failed: number } | undefined;
  isCovered = false;
  private readonly around: Surroundings;
  private readonly precedent = new Precedent();
  private readonly neighbours: Neighbours;
  private readonly lockout: PossibleLockout;
  private readonly recall = new Recall();
  private isInherited = false;
  private hasPassed = false;
  private turn = 0;
  private closed = new Map<string, string>();
  private walkedAt = 0;
  private unseen: string[] | undefined;
  private hasFront = false;
  /** By the index of the way. */
  private walks: HopResult[][][] = [];
  private expiring: ({ summary: string; since: number } | undefined)[] = [];
  private deflected: (string | undefined)[] = [];
  private brokenWay: Way | undefined;
  private inspected: { of: Ways; ways: Ways; at: number } | undefined;

  constructor(application: Application, around: Surroundings) {
    this.application = application;
    this.around = around;
    this.neighbours = new Neighbours(around.source, around.walker);
    this.lockout = new PossibleLockout(around.harmTo);
  }

  /** The first look tries each hop, so that it is known what has worked. Later ones try the front, and one more in turn. */
  async look({ ways: known, skipped }: Ways, frontOnly = false): Promise<void> {
    const ways = this.precedent.complete(known);
    const isFirst = !this.unseen && !frontOnly;
    const turn = this.turn++;
    this.unseen = distinct([...skipped, ...ways.flatMap(unseenLegs)]);
    this.expiring.length = this.deflected.length = ways.length;
    this.hasFront = ways.length > 0;
    const isDue = (_: Way, index: number): boolean => isFirst || index === turn % ways.length;
    const looks = ways.filter(isDue).map((way) => {
      const [hops, round] = [hopsOf(way, this.around.walker), Math.floor(turn / ways.length)];
      const fronts = frontOf(hops.filter((hop) => !this.closed.has(openingOf(hop))));
      const front = fronts[round % fronts.length];
      const rest = hops.filter((hop) => hop !== front);
      const others = isFirst
        ? rest
        : rest.filter((_, index) => !frontOnly && !this.incident && index === round % rest.length);
      return Promise.all([
        front ? this.tryFront(front, way, ways.indexOf(way)) : this.countFailure(way),
        ...others.map(async (hop) => (await this.tryHop(hop, way)).isFine),
      ]);
    });
    const isFine = (await Promise.all(looks)).flat().every(Boolean) && !ways.some(hasFaultInObjects);
    this.hasPassed ||= isFine && ways.length > 0;
    const mustRetry = this.closed.size > 0 && Date.now() - this.walkedAt > WALK_AGAIN_MS;
    if (!isFine || mustRetry) this.incident ??= new ApplicationIncident(Date.now());
  }

  /** `followed` is what the watches say now. */
  async walk(followed: Ways): Promise<void> {
    const { incident } = this;
    if (!incident) return;
    if (await this.isStillHarmless(followed)) return;
    const ways = this.precedent.complete((await this.withReasons(followed)).ways);
    const { walker, source } = this.around;
    // It has changed while the API was asked, and may now lead elsewhere.
    if (source.waysOf(this.application) !== followed) return;
    const latest = await Promise.all(ways.map((way) => walkWay(way, walker)));
    const wallClock = (this.walkedAt = Date.now());
    // The agent's own trouble spoilt them all, which is no recovery.
    if (latest.flat().length > 0 && latest.flat().every(({ sent }) => sent === 0)) return;
    for (const result of latest.flat()) if (result.failed < result.sent) this.precedent.passed(result);
    this.walks = latest.map((results, index) => [...(this.walks[index] ?? []), results].slice(-WALKS_KEPT));

    const judge = { node: walker.node, wallClock, hasWorked: this.precedent.hasWorked };
    const verdicts = ways.map((way, index) => {
      const now = verdictOn(way, latest[index] ?? [], judge);
      // One walk shows whether it still fails, and several show where.
      const all = now.broken && verdictOn(way, together(this.walks[index] ?? []), judge);
      return { way, closed: now.closed, broken: all?.broken };
    });
    this.closed = new Map(verdicts.flatMap(({ closed }) => [...closed]));
    const recalled = await this.recall.read(this.application, [...this.closed.values()], source);
    if (recalled) return this.precedent.presume(recalled);
    const [worst] = verdicts.sort((a, b) => gravityOf(b.broken) - gravityOf(a.broken));
    const placed = worst?.broken && (await this.neighbours.place(worst.broken, worst.way, this.application));
    const broken = placed && (await this.lockout.qualify(placed, worst.way, incident.raised));
    this.isCovered = broken !== undefined && this.platformExplains(broken, wallClock - incident.opened);
    if (worst && broken) {
      const { services, controller } = (this.brokenWay = worst.way);
      const changedAt = Math.max(...[controller, ...services].map((one) => one?.changedAt ?? 0));
      const circumstances = { hasWorked: this.hasPassed || this.isInherited, changedAt, isCovered: this.isCovered };
      incident.failed(
        this.recall.qualify(broken, broken.failing.every(this.precedent.hasAnswered)),
        circumstances,
        wallClock,
      );
    } else {
      incident.passed();
      this.hasPassed ||= !incident.suspected;
    }
    if (this.isCovered) this.walks = [];
    if (incident.isOver) this.endIncident();
  }

  /** An earlier agent had a finding about it. So it has worked, and no later fault covers that. */
  inherit(finding: EarlierFinding): void {
    this.precedent.presume(finding);
    this.recall.inherit(finding);
    this.neighbours.inherit(finding);
    this.lockout.inherit(finding);
    this.isInherited = true;
    this.incident ??= new ApplicationIncident(Date.now());
  }

  endIncident(): void {
    this.incident = this.inspected = undefined;
    this.walks = [];
    this.precedent.presume(undefined);
    this.neighbours.forget();
    this.lockout.forget();
    this.recall.end();
    this.isInherited = this.isCovered = false;
  }

  faults(): ApplicationFault[] {
    const { application, incident } = this;
    const expiring = this.expiring.find(Boolean);
    const failing =
      incident?.raised &&
      faultOf(application, incident.raised, this.around.walker.node, { first: incident.first, last: incident.last });
    if (failing && this.isCovered) failing.evidence.unshift(MAY_BE_THE_NETWORK);
    const warning =
      expiring &&
      certificateFaultOf(application, expiring.summary, this.around.walker.node, {
        first: expiring.since,
        last: expiring.since,
      });
    return [failing ?? [], warning ?? []].flat();
  }

  report(): ApplicationReport {
    const { subject, namespace } = this.application;
    const covered = this.isCovered
      ? ["It is not checked for faults of its own, since one of the cluster's network explains its failures."]
      : [];
    const notChecked = [
      ...covered,
      ...this.closed.values(),
      ...(this.unseen ?? []),
      ...distinct(this.deflected).flatMap((line) => line ?? []),
    ];
    return { subject, namespace, status: this.status(), ...(notChecked.length > 0 && { notChecked }) };
  }

  private status(): ApplicationReport['status'] {
    if (this.incident?.raised || this.isCovered) return 'failing';
    if (!this.unseen || this.incident?.suspected) return 'pending';
    if (!this.hasFront) return 'not_checked';
    return this.hasPassed ? 'passing' : 'pending';
  }

  /** While its clients are well, a target keeps its budget: one probe shows that the fault is still there. */
  private async isStillHarmless(followed: Ways): Promise<boolean> {
    const { incident, brokenWay: way } = this;
    const isCurrent = this.inspected?.of === followed && Date.now() - this.walkedAt < WALK_AGAIN_MS;
    if (!incident?.isSteady || !incident.raised?.isHarmless || !way || !isCurrent) return false;
    const [hop] = incident.raised.failing;
    if (hop && (await this.around.walker.probe(hop, way, false)).ok) return false;
    incident.last = Date.now();
    return true;
  }

  private platformExplains(verdict: Verdict, ageMs: number): boolean {
    if (this.isInherited) return false;
    return this.around
      .platformFaults()
      .some(
        (fault) => (!fault.isSuspicion || ageMs < SUSPICION_MS) && explains(fault, verdict, this.around.walker.node),
      );
  }

  /** While the API is away, the last that was known must do. */
  private async withReasons(followed: Ways): Promise<Ways> {
    const known = this.inspected?.of === followed ? this.inspected : undefined;
    if (known && Date.now() - known.at < INSPECT_MS) return known.ways;
    const ways = (await this.around.source.inspect(this.application, true)) ?? known?.ways ?? followed;
    this.inspected = { of: followed, ways, at: Date.now() };
    return ways;
  }

  private async tryHop(hop: WayHop, way: Way): Promise<HopOutcome & { isFine: boolean }> {
    const outcome = await this.around.walker.probe(hop, way, isBehindController(hop, way));
    const opening = openingOf(hop);
    if (outcome.ok) {
      this.precedent.passed(hop);
      this.closed.delete(opening);
    }
    return { ...outcome, isFine: outcome.ok || outcome.discard !== undefined || this.closed.has(opening) };
  }

  private async tryFront(hop: WayHop, way: Way, index: number): Promise<boolean> {
    const outcome = await this.tryHop(hop, way);
    const { certificate, deflectedWith } = outcome;
    if (outcome.ok)
      this.deflected[index] = deflectedWith && isRouted(way) ? deflectionLine(way, deflectedWith) : undefined;
    const wallClock = Date.now();
    const isFine = outcome.isFine && !certificateFault(way, certificate, wallClock);
    // What has never worked may prove to be closed to this agent, and is then in no ratio.
    const counts = this.precedent.hasWorked(openingOf(hop)) || this.incident?.raised !== undefined;
    // That calls for a whole walk.
    if (!isFine) this.walkedAt = 0;
    if (counts && (outcome.ok || !outcome.discard)) this.count(familyOf(hop.address), isFine);
    if (certificate || !way.request?.tls) {
      const summary = certificateWarning(way, certificate, wallClock);
      this.expiring[index] = summary ? { summary, since: this.expiring[index]?.since ?? wallClock } : undefined;
    }
    return isFine;
  }

  /** There is nothing to send to: it fails its clients, or all of it is closed to this agent. */
  private countFailure(way: Way): boolean {
    if (hasFaultInObjects(way)) this.count(this.totals?.family ?? this.around.walker.families[0] ?? 'ipv4', false);
    else this.hasFront = false;
    return true;
  }

  private count(family: Family, ok: boolean): void {
    this.totals ??= { family, sent: 0, failed: 0 };
    this.totals.sent++;
    if (!ok) this.totals.failed++;
    this.around.onResult(family, ok);
  }
}

const gravityOf = (broken: Verdict | undefined): number =>
  broken ? 4 - 2 * Number(broken.isHarmless) - Number(broken.isOpenQuestion ?? false) : 0;

const hasFaultInObjects = ({ services, controller }: Way): boolean =>
  services.some(faultInObjects) || controller?.backends.length === 0;
