// Cheap limits on what a hypothesis could gain. With them a diagnosis fits a few dozen hypotheses, and not thousands.
import { TRAIT } from '../../plan/components.ts';
import { EVIDENCE, LIKELIHOOD, SEARCH } from '../thresholds.ts';
import { SILENT } from './failure-kinds.ts';
import type { Hypothesis } from './fit.ts';
import type { Mode } from './modes.ts';
import type { Sample, Samples } from './samples.ts';

/** By check, what explaining its failures would gain: all that count, and those that are typical of the symptom. */
interface Worth {
  all: number[];
  typical: number[];
}

/** They hold for as long as the faults that are already assumed stay the same. */
export class Bounds {
  private readonly samples: Samples;
  private readonly known = new Map<number, Worth>();

  constructor(samples: Samples) {
    this.samples = samples;
  }

  /** For the hypothesis, and for every narrower scope of it. */
  withinScope(hypothesis: Hypothesis): number {
    const { all, typical } = this.worthTo(hypothesis.mode);
    const most = sumOver(hypothesis, (check) => all[check] ?? 0);
    if (mayBeShortOutage(hypothesis)) return most;
    return Math.min(most, sumOver(hypothesis, (check) => typical[check] ?? 0) / SEARCH.leastTypicalShare);
  }

  /** For this very scope, given the last success that passed through it. */
  ofExactly(hypothesis: Hypothesis): number {
    const { mode } = hypothesis;
    const { all, typical } = this.worthTo(mode);
    const most = sumOver(hypothesis, (check) => all[check] ?? 0);
    const isTypical = sumOver(hypothesis, (check) => typical[check] ?? 0) >= most * SEARCH.leastTypicalShare;
    if (!isTypical && !mayBeShortOutage(hypothesis)) return 0;
    if (mode.symptom === 'loss') return Math.min(most, this.beyondAssumedLoss(hypothesis));

    const clearedAt = this.lastSuccessThrough(hypothesis);
    return (
      most -
      sumOver(hypothesis, (check) => {
        let outlasting = 0;
        for (const sample of this.samples.failuresOf[check] ?? []) {
          if (sample.at < clearedAt - 1 && sample.streak.lastAt > clearedAt + EVIDENCE.clockSlackMs)
            outlasting += worthOf(sample, mode);
        }
        return outlasting;
      })
    );
  }

  /** Where loss is already assumed, more of it can only gain from the failures in excess of that. */
  private beyondAssumedLoss(hypothesis: Hypothesis): number {
    const { failuresOf, checks } = this.samples;
    const failed = sumOver(hypothesis, (check) => failuresOf[check]?.length ?? 0);
    const chances = sumOver(hypothesis, (check) =>
      (failuresOf[check] ?? []).reduce((sum, { chance }) => sum + chance, 0),
    );
    const assumed = chances / failed;
    if (assumed < SEARCH.noiseFactor * LIKELIHOOD.backgroundLoss || assumed > Math.max(...LIKELIHOOD.lossRates))
      return Infinity;
    let tried = 0;
    for (const { check, traits, share } of hypothesis.suspect.hops) {
      if ((traits & hypothesis.scope) === hypothesis.scope) tried += share * (checks[check]?.attempts.length ?? 0);
    }
    const expected = tried * assumed;
    return failed > expected
      ? SEARCH.laterOnsetFactor * (failed * Math.log(failed / expected) - (failed - expected))
      : 0;
  }

  private lastSuccessThrough({ suspect, mode, scope }: Hypothesis): number {
    let last = -Infinity;
    for (const { check, traits, share, certainty } of suspect.hops) {
      if ((traits & scope) !== scope || share * certainty < 1 || (mode.symptom === 'size' && traits & TRAIT.request))
        continue;
      last = Math.max(last, this.samples.lastSuccessAt[check] ?? -Infinity);
    }
    return last;
  }

  private worthTo(mode: Mode): Worth {
    const key = mode.symptom === 'loss' ? -mode.causes : mode.causes;
    const known = this.known.get(key);
    if (known) return known;
    const { checks, failures } = this.samples;
    const worth = { all: Array<number>(checks.length).fill(0), typical: Array<number>(checks.length).fill(0) };
    for (const sample of failures) {
      const nats = worthOf(sample, mode);
      if (nats === 0) continue;
      worth.all[sample.check] = (worth.all[sample.check] ?? 0) + nats;
      if (isTypicalOf(sample, mode)) worth.typical[sample.check] = (worth.typical[sample.check] ?? 0) + nats;
    }
    this.known.set(key, worth);
    return worth;
  }
}

function sumOver({ suspect, scope }: Hypothesis, valueOf: (check: number) => number): number {
  let sum = 0;
  let previous = -1;
  for (const { check, traits } of suspect.failingHops) {
    if (check === previous || (traits & scope) !== scope) continue;
    sum += valueOf(check);
    previous = check;
  }
  return sum;
}

function worthOf({ failure, chance, background, streak, balanced }: Sample, { causes, symptom }: Mode): number {
  if (!(failure & causes) || chance >= LIKELIHOOD.whole) return 0;
  const nats = -Math.log(chance);
  // Where loss is already assumed, only a long streak is a reason to look for an outage too.
  const isJustLoss =
    chance > SEARCH.noiseFactor * background && !balanced && streak.length * nats < LIKELIHOOD.furtherOutageCost;
  return isJustLoss && symptom !== 'loss' ? 0 : nats;
}

function isTypicalOf({ streak, balanced }: Sample, { symptom }: Mode): boolean {
  const isLong = streak.length >= SEARCH.outageStreak;
  return symptom === 'loss' ? !streak.goesOn : streak.goesOn || isLong || balanced;
}

/** A short outage of a link leaves one failure in each check, just as loss does. */
function mayBeShortOutage({ mode, cost }: Hypothesis): boolean {
  return mode.symptom === 'down' && mode.causes === SILENT && cost - mode.cost <= SEARCH.shortOutageScopeCost;
}
