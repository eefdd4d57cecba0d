// How well one assumed fault fits the probes: when it was active, and how much likelier it makes them.
import { TRAIT, type Traits } from '../../plan/components.ts';
import { LIKELIHOOD } from '../thresholds.ts';
import { ANSWERED, FAILURE, SILENT } from './failure-kinds.ts';
import type { Mode } from './modes.ts';
import type { Sample, Samples, Suspect } from './samples.ts';

export interface Hypothesis {
  suspect: Suspect;
  mode: Mode;
  scope: Traits;
  cost: number;
}

/** By check, the share of its probes that a fault may stop, and the share that it surely does. */
export interface Exposure {
  possible: number[];
  sure: number[];
}

/** A failure that the fault can cause. */
export interface Hit {
  sample: Sample;
  share: number;
  /** What the successes since the previous hit cost if the fault was active: in an outage, and for each unit of loss. */
  outageCost: number;
  successes: number;
}

export interface Fit extends Hypothesis {
  /** The share of exposed probes that it stops: 1, unless it is loss. */
  rate: number;
  /** The stretches of time in which it was active, oldest first, each as the failures that it explains. */
  episodes: Hit[][];
  /** How much likelier it makes the probes, in nats. */
  gain: number;
  /** The part of the gain that it has lost to successes, and to starting and ending. */
  penalty: number;
  ongoing: boolean;
}

export function exposureTo({ suspect, mode, scope }: Hypothesis, checkCount: number): Exposure {
  const exposure = { possible: Array<number>(checkCount).fill(0), sure: Array<number>(checkCount).fill(0) };
  for (const { check, traits, share, certainty } of suspect.hops) {
    if ((traits & scope) !== scope) continue;
    exposure.possible[check] = Math.min(1, (exposure.possible[check] ?? 0) + share);
    // A request may get by with small packets, so only an MTU probe shows that large ones pass.
    if (mode.symptom === 'size' && traits & TRAIT.request) continue;
    // Loss that follows the flow spares pings.
    if (mode.symptom === 'loss' && !(traits & (TRAIT.tcp | TRAIT.udp))) continue;
    exposure.sure[check] = Math.min(1, (exposure.sure[check] ?? 0) + share * certainty);
  }
  return exposure;
}

/** `settledBefore` is the time up to which failures have had time to come in: they take a deadline longer than successes. */
export function fit(hypothesis: Hypothesis, samples: Samples, settledBefore: number): Fit | undefined {
  const { hits, tail } = findHits(hypothesis, samples, settledBefore);
  const isLoss = hypothesis.mode.symptom === 'loss';
  let best: Fit | undefined;
  for (const rate of isLoss ? LIKELIHOOD.lossRates : [1]) {
    const costOf = (hit: Pick<Hit, 'outageCost' | 'successes'>): number =>
      isLoss ? -Math.log(1 - rate) * hit.successes : hit.outageCost;
    const { episodes, gain } = bestEpisodes(hits, rate, costOf, isLoss ? Infinity : LIKELIHOOD.furtherOutageCost);
    const last = episodes.at(-1)?.at(-1);
    if (!last) continue;
    const since = hits.slice(hits.lastIndexOf(last) + 1).reduce((sum, hit) => sum + costOf(hit), costOf(tail));
    const net = gain - Math.min(since, LIKELIHOOD.endedCost);
    if (best && net <= best.gain) continue;
    const { suspect, mode, scope, cost } = hypothesis;
    best = {
      suspect,
      mode,
      scope,
      cost,
      rate,
      episodes,
      gain: net,
      penalty: 0,
      ongoing: since < LIKELIHOOD.endedAfter,
    };
  }
  if (!best) return undefined;
  best.penalty = -best.gain;
  for (const episode of best.episodes) for (const hit of episode) best.penalty += worthOf(hit, best.rate);
  return best;
}

/** How much likelier the fault makes one failure. */
function worthOf({ sample: { chance }, share }: Hit, rate: number): number {
  return Math.log(1 + ((1 - chance) * share * rate) / chance);
}

function findHits(
  hypothesis: Hypothesis,
  samples: Samples,
  settledBefore: number,
): { hits: Hit[]; tail: Pick<Hit, 'outageCost' | 'successes'> } {
  const { possible, sure } = exposureTo(hypothesis, samples.checks.length);
  const { causes, symptom } = hypothesis.mode;
  // A fault that silences probes is disproved by any answer, even a bad one.
  const disproves = causes & SILENT ? ANSWERED & ~causes : 0;
  const hits: Hit[] = [];
  let outageCost = 0;
  let successes = 0;
  for (const sample of samples.through(hypothesis.suspect)) {
    const share = possible[sample.check] ?? 0;
    if (share === 0) continue;
    if (sample.failure & causes) {
      // Another fault explains it entirely.
      if (sample.chance >= LIKELIHOOD.whole) continue;
      const isStall = symptom === 'loss' && sample.failure === FAILURE.noReply && causes & FAILURE.silentConnect;
      hits.push({ sample, share: isStall ? share * LIKELIHOOD.stalledByLoss : share, outageCost, successes });
      outageCost = successes = 0;
    } else if (sample.failure === 0 || sample.failure & disproves) {
      const exposed = sure[sample.check] ?? 0;
      if (exposed >= LIKELIHOOD.whole && symptom !== 'loss') outageCost = Infinity;
      else if (sample.at < settledBefore) outageCost -= exposed < LIKELIHOOD.whole ? Math.log(1 - exposed) : 0;
      if (sample.at < settledBefore) successes += exposed;
    }
  }
  return { hits, tail: { outageCost, successes } };
}

/** A run of hits, and the runs before it. */
interface Chain {
  gain: number;
  first: number;
  last: number;
  earlier: Chain | undefined;
}

/** Chooses the runs of hits that gain most. Each hit either extends the current run or starts a new one. */
function bestEpisodes(
  hits: Hit[],
  rate: number,
  costOf: (hit: Hit) => number,
  furtherCost: number,
): { episodes: Hit[][]; gain: number } {
  let best: Chain | undefined;
  let current: Chain | undefined;
  hits.forEach((hit, index) => {
    const worth = worthOf(hit, rate);
    const extended = current ? current.gain - costOf(hit) : -Infinity;
    const restarted = Math.max(0, (best?.gain ?? 0) - furtherCost);
    current =
      current && extended >= restarted
        ? { gain: extended + worth, first: current.first, last: index, earlier: current.earlier }
        : { gain: restarted + worth, first: index, last: index, earlier: restarted > 0 ? best : undefined };
    if (!best || current.gain >= best.gain) best = current;
  });
  const episodes: Hit[][] = [];
  for (let chain = best; chain; chain = chain.earlier) episodes.unshift(hits.slice(chain.first, chain.last + 1));
  return { episodes, gain: best?.gain ?? 0 };
}
