// Whether the flows behind one inherited finding still fail. A new agent has never seen them work, so it cannot prove
// that finding again. It can see it go on, or end.
import type { Handshake } from '../model/handshake.ts';
import type { FlowMark } from './flow-marks.ts';
import { isPassedOver } from './suspects.ts';

/** So many answers in a row show an end. The node can take a lone one for delivered, and loss lets many through. */
const ANSWERS = { outage: 2, loss: 12 };

export interface RecheckScope {
  /** A wrong rule fails for all its clients alike. */
  isOfRule: boolean;
  /** The finding is the whole cluster's, and its marks may be those of another node's clients. */
  isShared: boolean;
  isPartial: boolean;
  /** For so long a flow must not have failed. */
  quietMs: number;
}

/** A handshake, with the mark of its flow. */
export interface Marked {
  handshake: Handshake;
  mark: FlowMark;
}

export interface AwaitedFlow extends FlowMark {
  /** Its key, unless only an Event has told of it. */
  key?: string;
  failedAt?: number;
  /** Since then: its own answers, and those of the destination's other backends. */
  answers: number;
  byOthers: Map<string, number>;
}

export class Recheck {
  /** Without those that can no longer show the fault. */
  flows: AwaitedFlow[];
  readonly scope: RecheckScope;
  readonly startedAt: number;

  constructor(marks: (FlowMark & { key?: string })[], scope: RecheckScope, now: number) {
    this.flows = marks.map((mark) => ({ ...mark, answers: 0, byOthers: new Map() }));
    this.scope = scope;
    this.startedAt = now;
  }

  get lastFailureAt(): number {
    return Math.max(...this.flows.map(({ failedAt = -Infinity }) => failedAt));
  }

  has(seen: Marked): boolean {
    return this.flows.some((flow) => this.isSame(flow, seen));
  }

  /** Another pod may have taken the address that a stale rule leads to, so its answer is no recovery. */
  leadsAstray(seen: Marked): boolean {
    return this.scope.isOfRule && this.flows.some((flow) => flow.backend !== '' && this.isSame(flow, seen));
  }

  take(seen: Marked): void {
    const { handshake, mark } = seen;
    for (const flow of this.flows) {
      if (flow.destination !== mark.destination || handshake.at < (flow.failedAt ?? -Infinity)) continue;
      const isSame = this.isSame(flow, seen);
      if (handshake.outcome !== 'answered') {
        if (isSame) Object.assign(flow, { failedAt: handshake.at, answers: 0, byOthers: new Map() });
      } else if (isSame) flow.answers++;
      else if (flow.backend && (this.scope.isOfRule || flow.client === mark.client))
        flow.byOthers.set(mark.backend, (flow.byOthers.get(mark.backend) ?? 0) + 1);
    }
  }

  /** For a flow whose failures have turned out to show no fault. */
  dismiss(seen: Marked): void {
    const isOwn = (flow: AwaitedFlow): boolean => this.scope.isOfRule || flow.client === seen.mark.client;
    this.flows = this.flows.filter((flow) => !isOwn(flow) || !this.isSame(flow, seen));
  }

  /** Most of those that were tried work again. One that stays down may have a reason of its own. */
  hasPassed(now: number): boolean {
    const passed = this.flows.filter((flow) => this.works(flow, now));
    const failing = this.flows.filter((flow) => flow.failedAt !== undefined && !passed.includes(flow));
    return this.flows.length === 0 || passed.length > failing.length;
  }

  private works({ failedAt = this.startedAt, answers, byOthers }: AwaitedFlow, now: number): boolean {
    if (now - failedAt < this.scope.quietMs) return false;
    return isPassedOver([...byOthers.values()]) || answers >= (this.scope.isPartial ? ANSWERS.loss : ANSWERS.outage);
  }

  private isSame(flow: AwaitedFlow, { handshake, mark }: Marked): boolean {
    if (flow.destination !== mark.destination || (flow.backend && flow.backend !== mark.backend)) return false;
    if (flow.client === mark.client) return true;
    if (flow.backend) return this.scope.isOfRule;
    return this.scope.isShared && !mark.backend && handshake.reached === 'network';
  }
}
