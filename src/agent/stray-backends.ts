// A node may drop a request before its translation shows, so the address that a stale rule leads to can be unknown. It
// shows once another pod takes it and answers, which looks like a recovery. Only the API can say that it is none.
import type { NameFlows } from '../model/flow-names.ts';
import type { Handshake } from '../model/handshake.ts';
import type { FlowRecord } from '../traffic/flow-table.ts';
import { isSameDestination, takeSameRule } from '../traffic/suspects.ts';
import type { FlowCase } from './flow-case.ts';
import { questionOn } from './traffic-inquiry.ts';

const MOST_AT_ONCE = 24;
/** Where the API gave no answer. A finding clears soon after. */
const ASK_AGAIN_MS = 4000;

export class StrayBackends {
  /** One answer for each backend of the Services that have a finding. */
  private known: { answer: Handshake; isStray: boolean; askAgainAt?: number }[] = [];
  private readonly nameFlows: NameFlows | undefined;

  constructor(nameFlows: NameFlows | undefined) {
    this.nameFlows = nameFlows;
  }

  has(handshake: Handshake): boolean {
    return this.known.some(({ answer, isStray }) => isStray && takeSameRule(answer, handshake));
  }

  /** `isInherited` says whether an earlier agent's finding is about the rule that an answer has come by. */
  async review(cases: FlowCase[], all: FlowRecord[], isInherited: (answer: Handshake) => boolean): Promise<void> {
    const unseen = cases.filter(({ kind, wasReported }) => kind === 'no_rule' && wasReported);
    const isOfFinding = (answer: Handshake): boolean =>
      isInherited(answer) ||
      unseen.some(({ record, failure }) => isSameDestination(record.latest, answer) && answer.at > failure.since);
    this.known = this.known.filter(
      ({ answer, askAgainAt = Infinity }) => isOfFinding(answer) && performance.now() < askAgainAt,
    );
    const asked: typeof this.known = [];
    for (const { answered: answer } of all) {
      if (!answer?.backend || !isOfFinding(answer) || asked.length >= MOST_AT_ONCE) continue;
      if (![...this.known, ...asked].some((one) => takeSameRule(one.answer, answer)))
        asked.push({ answer, isStray: false });
    }
    if (asked.length === 0) return;
    this.known.push(...asked);
    const names = await this.nameFlows?.(asked.map(({ answer }) => questionOn(answer, Date.now())));
    for (const [index, one] of asked.entries()) {
      one.isStray = names?.[index]?.service?.backend === 'absent';
      if (!names?.[index]) one.askAgainAt = performance.now() + ASK_AGAIN_MS;
    }
  }
}
