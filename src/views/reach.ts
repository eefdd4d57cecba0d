import { distinct, groupBy } from '../util/groups.ts';
import type { ClusterReport, Link } from '../model/report.ts';
import { listOf } from '../util/text.ts';
import { sortByName } from './sort-by-name.ts';
import { count, latency, percent, safe } from './words.ts';

// Who reaches whom, for the text and the page alike.

export type ClusterNode = ClusterReport['nodes'][number];

/** The links from one node to another. */
export interface Pair {
  source: string;
  target: string;
  /** The worst among them. */
  ratio: number;
  /** The slowest among them. */
  latencyMs: number | undefined;
  isSlow: boolean;
  links: Link[];
}

const isSlow = ({ slowMs }: Link): boolean => slowMs !== undefined;

const timeOf = ({ slowMs, latencyMs }: Link): number | undefined => slowMs ?? latencyMs;

/** A ratio takes a whole window to fall, and a fault must show at once. */
const asItIsNow = (link: Link): Link =>
  link.passingNow === undefined ? link : { ...link, ratio: Math.min(link.ratio, link.passingNow) };

export const byZone = (cluster: ClusterReport): ClusterNode[] =>
  sortByName(cluster.nodes, ({ zone, node }) => `${zone} ${node}`).map((node) => ({
    ...node,
    links: node.links.map(asItIsNow),
    shared: node.shared?.map(asItIsNow),
  }));

export const pairsOf = (nodes: ClusterNode[], wanted: (link: Link) => boolean = () => true): Pair[] =>
  nodes.flatMap(({ node, links }) =>
    groupBy(links.filter(wanted), (link) => link.target).map((group) => ({
      source: node,
      target: group[0].target,
      ratio: Math.min(...group.map((link) => link.ratio)),
      latencyMs: slowest(group),
      isSlow: group.some(isSlow),
      links: group,
    })),
  );

/** As `pairsOf`, from each node to the API, DNS and the other shared targets. */
export const sharedPairsOf = (nodes: ClusterNode[], wanted?: (link: Link) => boolean): Pair[] =>
  pairsOf(
    nodes.map((node) => ({ ...node, links: node.shared ?? [] })),
    wanted,
  );

function slowest(links: Link[]): number | undefined {
  const latencies = links.flatMap((link) => timeOf(link) ?? []);
  return latencies.length > 0 ? Math.max(...latencies) : undefined;
}

export const slowestFirst = <T extends Pair>(pairs: T[]): T[] =>
  pairs.filter(({ latencyMs }) => latencyMs !== undefined).sort((a, b) => (b.latencyMs ?? 0) - (a.latencyMs ?? 0));

/** The links that are slow or, where none is, that take longest. */
export const slowestKinds = (pair: Pair): string =>
  linkKinds(pair.links.filter((link) => (pair.isSlow ? isSlow(link) : timeOf(link) === pair.latencyMs)));

export const slowestPairs = (pairs: Pair[], most: number): string[] =>
  slowestFirst(pairs)
    .slice(0, most)
    .map((pair) => `${safe(pair.source)} -> ${safe(pair.target)}: ${latency(pair.latencyMs)} (${slowestKinds(pair)})`);

/** As `node_ip and pod from host, pod from pod`. */
export function linkKinds(links: Pick<Link, 'path' | 'variant'>[]): string {
  const sides = groupBy(links, (link) => link.variant).map((group) => ({
    variant: group[0].variant,
    paths: listOf(distinct(group.map((link) => safe(link.path))).sort()),
  }));
  return groupBy(
    sortByName(sides, (side) => side.variant),
    (side) => side.paths,
  )
    .map((group) => `${group[0].paths} from ${group.map((side) => `${side.variant}s`).join(' and ')}`)
    .join('; ');
}

const MOST_SENTENCES = 12;

/** A few sentences, each about the node that most of the pairs that are left have in common. */
function inSentences(pairs: Pair[], outcomeOf: (group: Pair[]) => string, isMeant: (link: Link) => boolean): string[] {
  let left = pairs;
  const sentences: string[] = [];
  while (left.length > 0 && sentences.length < MOST_SENTENCES) {
    const group = [...groupBy(left, (pair) => pair.target), ...groupBy(left, (pair) => pair.source)].reduce(
      (best, next) => (next.length > best.length ? next : best),
    );
    const ends = (end: 'source' | 'target'): string => listOf(distinct(group.map((pair) => safe(pair[end]))), 3);
    const kinds = linkKinds(group.flatMap((pair) => pair.links.filter(isMeant)));
    sentences.push(`${ends('source')} -> ${ends('target')}: ${outcomeOf(group)} (${kinds})`);
    const listed = new Set(group);
    left = left.filter((pair) => !listed.has(pair));
  }
  return left.length > 0 ? [...sentences, `and ${count(left.length, 'more pair')}`] : sentences;
}

const hasFailures = ({ ratio }: Pair | Link): boolean => ratio < 1;

export function failingPairs(pairs: Pair[]): string[] {
  const passing = (group: Pair[]): string => {
    const ratios = group.map((pair) => pair.ratio);
    return `${distinct([Math.min(...ratios), Math.max(...ratios)].map(percent)).join(' to ')} pass`;
  };
  return inSentences(pairs.filter(hasFailures), passing, hasFailures);
}

export function slowPairs(pairs: Pair[]): string[] {
  const worst = (group: Pair[]): string => `up to ${latency(slowest(group.flatMap(({ links }) => links)))}`;
  return inSentences(
    pairs.filter((pair) => pair.isSlow),
    worst,
    isSlow,
  );
}

const IN_A_SENTENCE = new Map([
  ['API', 'the API'],
  ['Checks', 'your checks'],
]);

/** All that these pairs show, in a line. It never sounds like good news beside a finding. */
export function reachSummary({ nodes, findings }: ClusterReport, pairs: Pair[], sharedPairs: Pair[]): string {
  const toShared = (some: Pair[], verb: string): string | false =>
    some.length > 0 &&
    `${count(distinct(some.map(({ source }) => source)).length, 'node')} ${verb} ${listOf(distinct(some.map(({ target }) => IN_A_SENTENCE.get(target) ?? safe(target))))}`;
  const ofPairs = (some: Pair[], verb: string): string | false =>
    some.length > 0 && `${some.length} of ${count(pairs.length, 'probed pair')} of nodes ${verb}`;
  const slow = (some: Pair[]): Pair[] => some.filter((pair) => pair.isSlow);
  const silent = nodes.filter(({ status }) => status === 'silent').length;
  const parts = [
    ofPairs(pairs.filter(hasFailures), 'had failures'),
    toShared(sharedPairs.filter(hasFailures), 'had failures to'),
    ofPairs(slow(pairs), 'had slow answers'),
    toShared(slow(sharedPairs), 'had slow answers from'),
    silent > 0 && `${count(silent, 'node')} did not answer`,
  ].filter(Boolean);
  if (parts.length > 0) return parts.join('; ');
  if (findings.length > 0)
    return `The ${findings.length > 1 ? 'findings above do' : 'finding above does'} not show in these probes`;
  return pairs.length > 0
    ? `Every probe passed, between ${count(pairs.length, 'pair')} of nodes`
    : 'No pair of nodes has results';
}

const SAMPLE =
  'This is a sample. The other nodes pass on word of their findings, which takes a while and leads to the nearest.';

/** How many nodes were asked, and what they said. */
export function answerCounts({ nodes, asked, total, complete, answeredBy }: ClusterReport): string[] {
  const named = (status: ClusterNode['status'], label: string): string[] => {
    const names = sortByName(
      nodes.filter((node) => node.status === status),
      ({ node }) => node,
    ).map(({ node }) => safe(node));
    return names.length > 0 ? [`${label}: ${listOf(names, 8)}.`] : [];
  };
  const well = nodes.filter((node) => node.status === 'ok').length;
  return [
    `${safe(answeredBy)} asked ${asked} of ${count(total, 'node')}, and ${well} said ok.`,
    ...(complete ? [] : [SAMPLE]),
    ...named('silent', 'Silent (no answer from either agent)'),
    ...named('failing', 'Seeing a critical finding'),
    ...named('warning', 'Seeing a warning'),
    ...named('unknown', 'Too few results to tell'),
  ];
}
