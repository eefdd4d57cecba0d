// Remembers short outages for longer than the evidence does, and turns a series of them into one fault.
import { groupBy, median } from '../../util/groups.ts';
import { ownObservations, type Evidence } from '../evidence.ts';
import { hitsOnlyPods, isInNetwork, type Episode, type Fault, type Localised } from '../fault.ts';
import { isTcpEcho } from '../observations.ts';
import { EVIDENCE, FLAPPING, FURTHER } from '../thresholds.ts';

export interface Outage extends Episode, Pick<Fault, 'component' | 'scope' | 'failureKinds'> {
  ongoing: boolean;
  /** It spared the traffic between hosts. */
  podsOnly: boolean;
  /** The keys of a few checks that it made fail. */
  checks: string[];
}

const lengthOf = ({ start, end }: Episode): number => end - start;
const overlap = (a: Episode, b: Episode): boolean => a.start <= b.end && b.start <= a.end;

/** The usual time from the start of one outage to the start of the next. */
export function periodOf(episodes: Episode[]): number {
  return median(episodes.slice(1).map(({ start }, index) => start - (episodes[index]?.start ?? start))) ?? 0;
}

/** The latest evidence replaces what was remembered of the last few seconds. Older outages stay as they were. */
export function rememberOutages(remembered: Outage[], faults: Fault[], now: number): Outage[] {
  const isSettled = ({ end }: Episode): boolean => now - end > FLAPPING.settledAfterMs;
  const settled = remembered
    .filter((outage) => isSettled(outage) && now - outage.end < FLAPPING.windowMs)
    .map((outage) => ({ ...outage, ongoing: false }));
  const latest = faults
    .flatMap(outagesOf)
    .filter(({ start }) => now - start < EVIDENCE.windowMs - FLAPPING.leastOutageMs)
    .filter((outage) => !isSettled(outage) || !settled.some((known) => overlap(known, outage)));
  const kept = settled.filter(
    (known) => !latest.some((outage) => outage.component.id === known.component.id && overlap(known, outage)),
  );
  // Two faults of one component, such as one in each family, are one outage.
  const distinct = latest.filter(
    (outage, index) =>
      !latest.slice(0, index).some((other) => other.component.id === outage.component.id && overlap(other, outage)),
  );
  return [...kept, ...distinct].sort((a, b) => a.start - b.start);
}

function outagesOf(fault: Fault): Outage[] {
  if (!isInNetwork(fault) || fault.symptom === 'size' || fault.rate < FLAPPING.leastRate) return [];
  const { component, scope, failureKinds, episodes, failing } = fault;
  const checks = groupBy(failing.filter(isTcpEcho), ({ variant }) => variant)
    .flatMap((group) => group.slice(0, FURTHER.checksPerRival))
    .map(({ key }) => key);
  return episodes.map((episode) => ({
    ...episode,
    component,
    scope,
    failureKinds,
    checks,
    podsOnly: hitsOnlyPods(fault),
    ongoing: fault.ongoing && episode === episodes.at(-1),
  }));
}

/** Puts one flapping fault in place of the outages of each component that flaps. */
export function withFlapping(localised: Localised[], outages: Outage[], evidence: Evidence, now: number): Localised[] {
  const flapping = groupBy(outages, ({ component }) => component.id)
    .map(joinPieces)
    .filter((series) => isFlapping(series, now))
    .flatMap((series) => asFault(series, evidence));
  const isReplaced = ({ fault }: Localised): boolean =>
    fault.rate >= FLAPPING.leastRate &&
    fault.symptom !== 'size' &&
    flapping.some(({ component }) => component.id === fault.component.id);
  return [...localised.filter((one) => !isReplaced(one)), ...flapping.map((fault) => ({ fault, rivals: [] }))];
}

/** A success that is dated too early cuts the end of an outage into pieces, which would count as outages of their own. */
function joinPieces(series: Outage[]): Outage[] {
  const joined: Outage[] = [];
  for (const piece of series) {
    const before = joined.at(-1);
    if (!before || piece.end - before.end >= FLAPPING.blurredEndMs) joined.push(piece);
    else
      joined[joined.length - 1] = {
        ...piece,
        start: before.start,
        end: Math.max(before.end, piece.end),
        podsOnly: before.podsOnly && piece.podsOnly,
        checks: [...before.checks, ...piece.checks],
      };
  }
  return joined;
}

function isFlapping(series: Outage[], now: number): boolean {
  const ended = series.filter((outage) => !outage.ongoing && lengthOf(outage) <= FLAPPING.longestOutageMs);
  // A pod network that is restarted a few times is no flapping link, so there it takes more.
  const lasting = ended.filter((outage) => lengthOf(outage) >= FLAPPING.leastOutageMs && !outage.podsOnly);
  if (lasting.length < FLAPPING.outages && ended.length < FLAPPING.bursts) return false;
  if (periodOf(series) < FLAPPING.leastPeriodMs) return false;
  const last = series.at(-1);
  if (!last || lengthOf(last) > 2 * Math.max(...ended.map(lengthOf)) + FLAPPING.overrunMs) return false;
  return now - last.end < Math.max(FLAPPING.leastQuietMs, FLAPPING.quietPeriods * periodOf(series));
}

function asFault(series: Outage[], evidence: Evidence): Fault[] {
  const keys = new Set(series.flatMap(({ checks }) => checks));
  const [first, ...rest] = ownObservations(evidence).filter(({ key }) => keys.has(key));
  const last = series.at(-1);
  if (!first || !last) return [];
  return [
    {
      component: last.component,
      symptom: 'flapping',
      scope: last.scope,
      failureKinds: last.failureKinds,
      rate: 1,
      episodes: series.filter(({ ongoing }) => !ongoing),
      since: series[0]?.start ?? last.start,
      lastFailureAt: last.end,
      ongoing: true,
      partial: false,
      failing: [first, ...rest],
      failures: series.length,
      confirmedBy: [],
      exposed: new Map(),
      perhapsExposed: new Map(),
    },
  ];
}
