// Cheap limits on what a hypothesis could gain. With them a diagnosis fits a few dozen hypotheses, and not thousands.
import { LIKELIHOOD, SEARCH } from '../thresholds.ts';
import { SILENT } from './failure-kinds.ts';
import type { Hypothesis } from './fit.ts';
import type { Mode } from './modes.ts';
import type { FailedProbe, Samples, Suspect } from './samples.ts';

/** What explaining some failures would gain, at most. */
interface Worth {
  all: number;
  /** From checks that matter, and from those of their failures that look like the symptom. */
  reliable: number;
  typical: number;
  /** From failures that an assumed loss already explains, with their number and the sum of their chances. */
  lossy: number;
  lossyCount: number;
  lossyChances: number;
}

const nothing = (): Worth => ({ all: 0, reliable: 0, typical: 0, lossy: 0, lossyCount: 0, lossyChances: 0 });

/** They hold for as long as the faults that are already assumed stay the same. */
export class Bounds {
  private readonly samples: Samples;
  /** By check, in nats. */
  private readonly unexplained: number[];
  /** By kind of mode, and then by check. */
  private readonly known = new Map<number, (Worth | undefined)[]>();

  constructor(samples: Samples) {
    this.samples = samples;
    this.unexplained = samples.failuresOf.map((failures) => failures.reduce((sum, { surprise }) => sum + surprise, 0));
  }

  /** Most suspects have one stray failure, or only failures that are already explained. */
  isWorthTrying({ failingHops }: Suspect): boolean {
    let sum = 0;
    for (const { check } of failingHops) sum += this.unexplained[check] ?? 0;
    return sum >= SEARCH.leastWorth;
  }

  /** The most for the hypothesis and every narrower scope of it, and the most for this very scope. */
  of(hypothesis: Hypothesis): { within: number; exactly: number } {
    const worth = this.worthTo(hypothesis);
    if (worth.reliable < SEARCH.leastWorth) return { within: 0, exactly: 0 };
    const typical = mayBeShortOutage(hypothesis) ? worth.reliable : worth.typical;
    if (typical < worth.reliable * SEARCH.leastTypicalShare) {
      return { within: typical / SEARCH.leastTypicalShare, exactly: 0 };
    }
    if (hypothesis.mode.symptom !== 'loss') return { within: worth.all, exactly: worth.all };
    return { within: worth.all, exactly: worth.all - worth.lossy + this.beyondAssumedLoss(hypothesis, worth) };
  }

  /** Where loss is already assumed, more of it can only gain from the failures in excess of that. */
  private beyondAssumedLoss({ suspect, scope }: Hypothesis, { lossy, lossyCount, lossyChances }: Worth): number {
    if (lossyCount === 0) return 0;
    let tried = lossyCount;
    for (const { check, traits, share } of suspect.hops) {
      if ((traits & scope) === scope) tried += share * (this.samples.successesOf[check] ?? 0);
    }
    const expected = (tried * lossyChances) / lossyCount;
    if (lossyCount <= expected) return 0;
    const excess = lossyCount * Math.log(lossyCount / expected) - (lossyCount - expected);
    return Math.min(lossy, SEARCH.laterOnsetFactor * excess);
  }

  private worthTo({ suspect, mode, scope }: Hypothesis): Worth {
    const key = 4 * mode.causes + 2 * Number(mode.symptom === 'loss') + Number(mode.partial);
    const byCheck = this.known.get(key) ?? Array<Worth | undefined>(this.samples.checks.length);
    this.known.set(key, byCheck);
    const sum = nothing();
    let previous = -1;
    for (const { check, traits } of suspect.failingHops) {
      if (check === previous || (traits & scope) !== scope) continue;
      previous = check;
      const worth = (byCheck[check] ??= this.worthOfCheck(check, mode));
      sum.all += worth.all;
      sum.reliable += worth.reliable;
      sum.typical += worth.typical;
      sum.lossy += worth.lossy;
      sum.lossyCount += worth.lossyCount;
      sum.lossyChances += worth.lossyChances;
    }
    return sum;
  }

  private worthOfCheck(check: number, mode: Mode): Worth {
    const worth = nothing();
    const canRaiseFinding = this.samples.checks[check]?.canRaiseFinding;
    for (const sample of this.samples.failuresOf[check] ?? []) {
      const nats = worthOf(sample, mode);
      worth.all += nats;
      if (nats === 0 || !canRaiseFinding) continue;
      worth.reliable += nats;
      if (isTypicalOf(sample, mode)) worth.typical += nats;
      if (!isAssumedLost(sample)) continue;
      worth.lossy += nats;
      worth.lossyCount++;
      worth.lossyChances += sample.chance;
    }
    return worth;
  }
}

const isAssumedLost = ({ chance, background }: FailedProbe): boolean => chance > SEARCH.noiseFactor * background;

function worthOf(sample: FailedProbe, { causes, symptom, partial }: Mode): number {
  const { failure, chance, surprise, streak, balanced } = sample;
  if (!(failure & causes) || chance >= LIKELIHOOD.whole) return 0;
  if (symptom === 'loss' || !isAssumedLost(sample) || (balanced && partial)) return surprise;
  // Where loss is already assumed, only a long streak is a reason to look for an outage too.
  return streak.length * surprise < LIKELIHOOD.furtherOutageCost ? 0 : surprise;
}

function isTypicalOf({ streak, balanced }: FailedProbe, { symptom }: Mode): boolean {
  const isLong = streak.length >= SEARCH.outageStreak;
  return symptom === 'loss' ? !streak.goesOn : streak.goesOn || isLong || balanced;
}

/** A short outage of a link leaves one failure in each check, just as loss does. */
function mayBeShortOutage({ mode, cost }: Hypothesis): boolean {
  return mode.symptom === 'down' && mode.causes === SILENT && cost - mode.cost <= SEARCH.shortOutageScopeCost;
}
