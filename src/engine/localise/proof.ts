// What a fault must show besides a good fit, so that no finding guesses or contradicts its own evidence.
import { distinct } from '../../util/groups.ts';
import type { Observed } from '../evidence.ts';
import { isNetworkKind } from '../fault.ts';
import { isSilence } from '../observations.ts';
import { TRAIT, type Route } from '../route/components.ts';
import { EVIDENCE, LIKELIHOOD, SEARCH } from '../thresholds.ts';
import { FAILURE, SILENT } from './failure-kinds.ts';
import { sharesOf, worthOf, type Fit, type Hit } from './fit.ts';
import type { Samples } from './samples.ts';

export const isProven = (found: Fit, samples: Samples): boolean =>
  isTestedDirectly(found, samples) &&
  !isOnlyUnanswered(found) &&
  !failsOnlyThroughProxies(found, samples) &&
  !failsOnlyForOwnPods(found, samples) &&
  !restsOnUsersTargets(found, samples) &&
  !sparesSomeNodes(found, samples) &&
  !lacksOtherTraffic(found, samples);

/** A component is never blamed only because a VIP in front of it fails: some check must have tested it directly. */
function isTestedDirectly(found: Fit, samples: Samples): boolean {
  if (found.mode.partial) return true;
  const sure = sharesOf(found, 'sure');
  return found.episodes.some((hits) =>
    hits.some(
      ({ sample: { check }, isOwn }) =>
        isOwn && (sure.get(check) ?? 0) >= LIKELIHOOD.whole && samples.checks[check]?.canRaiseFinding,
    ),
  );
}

/** A starved agent's kernel still answers every handshake, which a network that loses packets would not let it do. */
function isOnlyUnanswered({ mode, suspect, episodes }: Fit): boolean {
  if (mode.symptom !== 'loss' || !isNetworkKind(suspect.component.kind)) return false;
  const hits = episodes.flat();
  return hits.filter(({ sample }) => sample.failure & SILENT).length < hits.length * EVIDENCE.leastSilentShare;
}

/** Loss in the network does not pick the packets that a Service proxy has translated. */
function failsOnlyThroughProxies({ mode, suspect, episodes }: Fit, { routes }: Samples): boolean {
  if (mode.symptom !== 'loss' || !isNetworkKind(suspect.component.kind)) return false;
  return episodes
    .flat()
    .every(({ sample }) => routes[sample.check]?.some(({ component }) => component.kind === 'proxy'));
}

/** A pod agent that cannot reach even its own node knows nothing of that node's link. */
function failsOnlyForOwnPods({ suspect: { component }, mode, episodes }: Fit, { checks }: Samples): boolean {
  if (component.kind !== 'node' || mode.symptom !== 'down') return false;
  const failing = (episodes.at(-1) ?? []).map(({ sample }) => checks[sample.check] as Observed);
  return (
    failing.every(({ source, variant }) => source === component.name && variant === 'pod') &&
    failing.some((check) => check.node === check.source)
  );
}

/**
 * Users' targets fail for reasons of their own, and several that do so at once look like one fault on the way to them.
 * Where the agents' own probes take that way too, they must show the fault by themselves.
 */
function restsOnUsersTargets(found: Fit, { checks }: Samples): boolean {
  const { kind } = found.suspect.component;
  const isLoss = found.mode.symptom === 'loss';
  if (!isNetworkKind(kind) && !(isLoss && (kind === 'proxy' || kind === 'all_proxies'))) return false;
  const hits = found.episodes.at(-1) ?? [];
  const ofAgents = hits.filter(({ sample }) => checks[sample.check]?.role !== 'user');
  if (ofAgents.length === hits.length) return false;

  const exposed = successesDuring(found, checks).filter(({ check }) => check.role !== 'user');
  if (exposed.length === 0) return false;
  if (!isLoss) return ofAgents.length === 0;
  const gain = ofAgents.reduce((sum, hit) => sum + worthOf(hit, found.rate), 0);
  return gain - costOf(exposed, found.rate) < SEARCH.leastWorth;
}

/** Two nodes with a fault each are cheaper to explain as one of all proxies or servers. Nodes where nothing fails say no. */
function sparesSomeNodes(found: Fit, { checks }: Samples): boolean {
  const { kind, name } = found.suspect.component;
  if (name !== '' || isNetworkKind(kind) || !(found.rate < 1 || found.mode.partial)) return false;
  const hits = found.episodes.at(-1) ?? [];
  const failing = distinct(hits.map(({ sample }) => checks[sample.check] as Observed));
  const all = successesDuring(found, checks);
  const spared = all.filter(
    ({ check }) =>
      failing.some(({ path, protocol }) => path === check.path && protocol === check.protocol) &&
      !failing.some(({ source }) => source === check.source),
  );
  // The fitted rate is watered down by the very successes that are in question.
  const passed = all.reduce((sum, { check, share, count }) => sum + (failing.includes(check) ? share * count : 0), 0);
  const rate = found.rate < 1 ? hits.length / (hits.length + passed + failing.length) : 1;
  return costOf(spared, rate) > LIKELIHOOD.rivalMargin;
}

/** How often a check has passed since a fault began, and the share of its probes that the fault surely meets. */
interface Successes {
  check: Observed;
  share: number;
  count: number;
}

function successesDuring(found: Fit, checks: Observed[]): Successes[] {
  const since = found.episodes.at(-1)?.[0]?.sample.at ?? 0;
  return [...sharesOf(found, 'sure')].map(([index, share]) => {
    const check = checks[index] as Observed;
    return { check, share, count: check.attempts.filter(({ at, reason }) => !reason && at >= since).length };
  });
}

/** How unlikely a fault of this rate makes them, in nats. */
const costOf = (successes: Successes[], rate: number): number =>
  successes.reduce((sum, { share, count }) => sum - count * Math.log(1 - Math.min(share * rate, LIKELIHOOD.whole)), 0);

/** Only other traffic that passes, on the same way and in the same family, tells a firewall from a node that is off. */
function lacksOtherTraffic({ suspect: { component }, episodes }: Fit, { checks, routes }: Samples): boolean {
  if (component.kind !== 'firewall' && component.kind !== 'all_firewalls') return false;
  const hits = episodes.at(-1) ?? [];
  const failing = new Set(hits.map(({ sample }) => sample.check));
  if (!checks.some((check, index) => failing.has(index) && needsProof(check))) return false;
  const ways = checks.map((check, index) => wayOf(check, routes[index] ?? [], component.name));
  const closed = new Set([...failing].flatMap((index) => ways[index] ?? []));
  const since = lastChangeIn(hits);
  const others = checks.filter(
    (check, index) => !failing.has(index) && closed.has(ways[index] ?? '') && answersSince(check, since),
  );
  return others.length === 0 || wereSilentToo(others, hits);
}

/**
 * What has never worked is only not checked, and the basic paths are a secondary one's proof. A peer's check, which has
 * no address, does not say whether it ever worked.
 */
const needsProof = ({ canRaiseFinding, mayBeClosed, definition, address }: Observed): boolean =>
  canRaiseFinding && !mayBeClosed && !definition.secondary && address !== '';

/**
 * For the firewall of `node`, a way is one of that node's addresses: its own or its pods', in one family. For all nodes'
 * firewalls it is the two networks that a check joins, in either direction. A VIP has no one way, and loopback none.
 */
function wayOf({ source, variant, node: target, family }: Observed, route: Route, node: string): string | undefined {
  const arrival = route.find(({ component: { kind, name } }) => kind === 'node' && name === target);
  if (!arrival || arrival.share * arrival.certainty < LIKELIHOOD.whole) return undefined;
  const network = arrival.traits & TRAIT.toPod ? 'pod' : 'host';
  if (source === target && (node === '' || variant === network)) return undefined;
  if (node === '') return [family, ...[variant, network].sort()].join();
  if (target === node) return [family, network].join();
  return source === node ? [family, variant].join() : undefined;
}

/** One lost packet does not undo the proof. A refusal is an answer too. */
const answersSince = ({ attempts }: Observed, time: number): boolean =>
  attempts.slice(-2).some(({ at, reason }) => at >= time && !isSilence(reason));

/** When the failures began, or turned from refusals into silence, as they do when a node shuts down. */
function lastChangeIn(hits: Hit[]): number {
  const refused = hits.findLastIndex(({ sample }) => sample.failure === FAILURE.refused);
  const silent = hits.find(({ sample }, index) => index > refused && sample.failure === FAILURE.silentConnect);
  return ((refused >= 0 && silent) || hits[0])?.sample.at ?? 0;
}

/** A node that has come back answers pings before its agents run. That says nothing of the time when it was off. */
function wereSilentToo(others: Observed[], hits: Hit[]): boolean {
  const times = hits.filter(({ sample }) => sample.failure === FAILURE.silentConnect).map(({ sample }) => sample.at);
  // The middle half, since a stray loss may lie far from the others.
  const [from = 0, to = 0] = [times[times.length >> 2], times[(3 * times.length) >> 2]];
  const meanwhile = others.flatMap(({ attempts }) => attempts.filter(({ at }) => at > from && at < to));
  return meanwhile.length > 1 && meanwhile.every(({ reason }) => isSilence(reason));
}
