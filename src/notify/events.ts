import { statusOf } from '../discovery/api/errors.ts';
import { identityOf, nodesNamed } from '../engine/explain/cause.ts';
import { TokenBucket } from '../engine/schedule/token-bucket.ts';
import { isPartOf } from '../engine/track/merge.ts';
import { SteadyClock } from '../history/clock.ts';
import type { FindingRecord } from '../model/history.ts';
import type { Finding } from '../model/report.ts';
import { REGISTRY } from '../registry.ts';
import { groupBy } from '../util/groups.ts';
import { eventPairOf, isAnnotated, type EventFinding, type EventWriter } from './event-pair.ts';
import { isRefusal } from './involved-object.ts';
import type { Witness } from './witness.ts';
import type { Job } from './writer.ts';

/** By then the other witnesses have their findings too, and the best of their accounts can be chosen. */
const AGREE_MS = 5000;
/** While other nodes still have the finding. */
const LINGER_MS = 10_000;
/** The API deletes an Event after an hour, so that of a long incident must be written again. */
const RENEW_MS = 20 * 60_000;
/** An agent's predecessor may have left a start with no end. By then this agent has found the fault again, if it is there. */
const ADOPT_AFTER_MS = 60_000;
/** Each node of the cluster adds so much to the time over which witnesses spread their requests. All may see a shared target. */
const SPREAD_MS = { ofNode: 20, shared: 200 };
/** How often a finding that went under another is looked at again. It may outlast that one. */
const REVIEW_MS = 30_000;
/** How often the Event is read while it lists other nodes. One of them may vanish without telling the end. */
const AWAIT_OTHERS_MS = 300_000;
export const REFUSED_MS = 300_000;
const WRITES = { perSecond: 1 / 20, burst: 12 };
/** While the API is away. Past this, the oldest that has ended is dropped. */
const MOST_WAITING = 100;

export interface Incident {
  /** This agent's own finding. */
  own: EventFinding;
  /** What the witnesses agree on, which may have another cause or subject. */
  agreed?: EventFinding;
  /** In epoch milliseconds. */
  start: number;
  end?: number;
  startIsTold: boolean;
  endIsAgreed: boolean;
  awaitsOthers?: true;
  /** On the monotonic clock. */
  dueAt: number;
  renewAt: number;
}

const isSymptom = ({ own, agreed = own }: Incident): boolean => identityOf(own) !== identityOf(agreed);

/** Tells the API of each finding's start and end. */
export class Events implements Job {
  readonly what: string = 'Events';
  readonly needs = 'get, create and update on events, or set events to false';
  protected readonly witness: Witness;
  private readonly leftOpen: () => FindingRecord[];
  /** The user's checks can fail by the hundred, and must not use up the writes of a graver finding. */
  private readonly writes = {
    cluster: new TokenBucket(WRITES),
    critical: new TokenBucket(WRITES),
    warning: new TokenBucket(WRITES),
  };
  private readonly clock = new SteadyClock();
  private incidents: Incident[] = [];
  private adoptAt = performance.now() + ADOPT_AFTER_MS;

  /** `leftOpen` gives the findings that this node has seen begin, and nobody has seen end. */
  constructor(witness: Witness, leftOpen: () => FindingRecord[]) {
    this.witness = witness;
    this.leftOpen = leftOpen;
  }

  observe(): void {
    const isNodeWriter = this.witness.writesForNode();
    const findings = isNodeWriter ? this.witness.findings() : [];
    if (!findings) return;
    const now = performance.now();
    const current = new Map(
      findings.filter((finding) => this.isMine(finding)).map((finding) => [identityOf(finding), finding]),
    );
    for (const incident of this.incidents) {
      if (incident.end !== undefined || current.delete(identityOf(incident.own)) || this.mayBeUnseen(incident.own))
        continue;
      incident.end = Math.max(this.stamp(), incident.start);
      incident.dueAt = Math.min(incident.dueAt, now + this.spreadFor(incident.own));
    }
    for (const own of current.values()) this.add(own, this.stamp(Date.now() - Date.parse(own.since)), now + AGREE_MS);
    if (now < this.adoptAt) return;
    const records = isNodeWriter ? this.leftOpen().filter((record) => this.isMine(record)) : [];
    if (records.some((record) => this.mayBeUnseen(record))) return;
    this.adoptAt = Infinity;
    for (const record of records) {
      if (this.incidents.some(({ own }) => identityOf(own) === identityOf(record))) continue;
      Object.assign(this.add(record, this.stamp(), now), { end: record.end, startIsTold: true });
    }
  }

  async step(signal: AbortSignal): Promise<boolean> {
    const due = this.incidents.filter(({ dueAt }) => dueAt <= performance.now());
    // The witnesses are asked first, and for all: the API may be away until their findings have gone.
    const undecided = due.filter(
      (incident) => !incident.agreed || (incident.end === undefined ? isSymptom(incident) : !incident.endIsAgreed),
    );
    if (undecided.length > 0) await this.agreeOn(undecided);
    let hasUsedApi = false;
    for (const incident of this.inTurn(due)) {
      if (incident.dueAt > performance.now() || !this.writesFor(incident).has(performance.now())) continue;
      await this.tell(incident, signal).catch((error: unknown) => {
        // The API will never take this one, and it must not hold up the others.
        if (statusOf(error) === 400 || statusOf(error) === 422) this.forget(incident);
        // Nor must one that is refused in pathprobe's own namespace too.
        if (isRefusal(error)) incident.dueAt = performance.now() + REFUSED_MS;
        throw error;
      });
      hasUsedApi = true;
    }
    return hasUsedApi;
  }

  protected isMine(finding: EventFinding): boolean {
    return !isAnnotated(finding);
  }

  protected async verdict(): Promise<Finding[]> {
    return (await this.witness.nearbyVerdict()).findings;
  }

  protected pairOf({ own, agreed = own }: Incident, signal: AbortSignal): EventWriter {
    return eventPairOf(agreed, this.witness, signal);
  }

  /** A backlog must not hold up what has only just begun. The incidents of one subject keep their order. */
  protected inTurn(incidents: Incident[]): Incident[] {
    if (incidents.length <= WRITES.burst) return incidents;
    return groupBy(incidents, ({ own }) => identityOf(own))
      .reverse()
      .flat();
  }

  /** An annotated object's findings come from the pod agent, and a new one needs time to find them again. */
  private mayBeUnseen(finding: EventFinding): boolean {
    return isAnnotated(finding) && this.witness.isAfterRestart();
  }

  private add(own: EventFinding, start: number, dueAt: number): Incident {
    // The earlier one would take this node off the Event's list.
    this.incidents = this.incidents.filter((one) => !one.awaitsOthers || identityOf(one.own) !== identityOf(own));
    const ended = this.incidents.filter(({ end }) => end !== undefined);
    if (ended[0] && ended.length >= MOST_WAITING) this.forget(ended[0]);
    const incident = { own, start, dueAt, renewAt: 0, startIsTold: false, endIsAgreed: false };
    this.incidents.push(incident);
    return incident;
  }

  /** An end that seemed to come before its start would never be told. */
  private stamp(agoMs = 0): number {
    return this.clock.stamp(performance.now()) - Math.max(agoMs, 0);
  }

  protected writesFor({ own }: Incident): TokenBucket {
    return this.writes[own.subjectKind === 'check' ? own.severity : 'cluster'];
  }

  private forget(incident: Incident): void {
    this.incidents = this.incidents.filter((other) => other !== incident);
  }

  protected spreadFor(own: EventFinding): number {
    const { node, nodeCount } = this.witness.inventory();
    const isNear = nodesNamed(own).some((named) => named === node || this.witness.peers().includes(named));
    const eachMs = isNear ? SPREAD_MS.ofNode : SPREAD_MS.shared;
    return Math.random() * eachMs * nodeCount;
  }

  private async agreeOn(incidents: Incident[]): Promise<void> {
    const findings = await this.verdict();
    const { node, zone, agents } = this.witness.inventory();
    const zones = new Map(agents.map((agent) => [agent.node, agent.zone]));
    const byIdentity = new Map(findings.map((finding) => [identityOf(finding), finding]));
    const named = (own: EventFinding): EventFinding | undefined => byIdentity.get(identityOf(own));
    for (const incident of incidents) {
      if (!incident.agreed) {
        const own = { ...incident.own, seenBy: [node] };
        const isWhole = (finding: Finding): boolean => isPartOf(own, { seenBy: [], ...finding }, zones, zone, REGISTRY);
        incident.agreed = named(own) ?? findings.find(isWhole) ?? own;
        incident.dueAt = performance.now() + this.spreadFor(incident.agreed);
      }
      // Its own finding, which goes on, then becomes an incident of its own.
      if (isSymptom(incident) && !named(incident.agreed)) incident.end ??= this.stamp();
      if (incident.end === undefined) continue;
      const { own } = incident;
      const hasRecurred = this.incidents.some(
        (other) => other.start > incident.start && identityOf(other.own) === identityOf(own),
      );
      incident.endIsAgreed = hasRecurred || !named(incident.agreed);
      if (incident.endIsAgreed) continue;
      incident.end = this.stamp();
      if (incident.startIsTold) incident.dueAt = performance.now() + LINGER_MS;
    }
  }

  protected async tell(incident: Incident, signal: AbortSignal): Promise<void> {
    const pair = this.pairOf(incident, signal);
    const { start, end, endIsAgreed, startIsTold } = incident;
    const now = performance.now();
    // Before an end, the start of a long incident may have expired.
    const mustRenew = end === undefined ? now >= incident.renewAt : endIsAgreed && end - start > RENEW_MS;
    if (!startIsTold || (mustRenew && !incident.awaitsOthers)) {
      // A renewal also mends an end that a witness with a narrower view has told too early.
      const time = startIsTold && end === undefined ? this.stamp() : start;
      if (await pair.start(time, end === undefined)) this.writesFor(incident).take();
      incident.startIsTold = true;
      incident.renewAt = now + RENEW_MS;
    }
    if (end === undefined || !endIsAgreed) {
      const nextAt = isSymptom(incident) ? now + REVIEW_MS : incident.renewAt;
      incident.dueAt = incident.end === undefined ? nextAt : now + LINGER_MS;
      return;
    }
    const { wrote, goesOn } = await pair.end(end, start);
    if (wrote) this.writesFor(incident).take();
    if (goesOn) Object.assign(incident, { awaitsOthers: true, dueAt: now + AWAIT_OTHERS_MS });
    else this.forget(incident);
  }
}
