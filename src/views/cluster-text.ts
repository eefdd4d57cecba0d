import { groupBy } from '../util/groups.ts';
import type { ClusterReport, Link } from '../model/report.ts';
import { plain } from '../util/text.ts';
import { platformSentence } from './coverage-words.ts';
import { applicationsBlock, notCheckedBlock, pathsBlock, verdictBlocks } from './findings-text.ts';
import {
  byZone,
  answerCounts,
  type ClusterNode,
  failingPairs,
  linkKinds,
  type Pair,
  pairsOf,
  reachSummary,
  sharedPairsOf,
  slowPairs,
} from './reach.ts';
import { type Column, type Paint, painter, paragraphs, tableRow, type TextOptions, WIDTH, wrap } from './terminal.ts';
import { count, percent, safe } from './words.ts';

const MOST_IN_MATRIX = 10;
const CELL = 5;

function cell(pair: Pair | undefined, width: number): Column {
  if (!pair) return { text: '-', width, tone: 'dim' };
  if (pair.ratio === 1 && pair.isSlow) return { text: 'slow', width, tone: 'yellow' };
  return pair.ratio === 1
    ? { text: 'ok', width, tone: 'green' }
    : { text: pair.ratio === 0 ? 'FAIL' : percent(pair.ratio), width, tone: 'red' };
}

function matrix(title: string, nodes: ClusterNode[], pairs: Pair[], paint: Paint): string[] {
  const names = nodes.map(({ node }) => safe(node));
  const longest = Math.max(...names.map((name) => name.length));
  const zoneWidth = Math.max(...nodes.map(({ zone }) => (zone ? plain(zone, 16).length + 2 : 0)));
  // Where the names do not fit across the top, their numbers stand in.
  const named = Math.max(CELL, longest + 2) * (nodes.length + 1) + zoneWidth <= WIDTH;
  const width = named ? Math.max(CELL, longest + 2) : CELL;
  const labelWidth = named ? width : Math.min(longest + 5, WIDTH - zoneWidth - width * nodes.length);
  const row = (label: string, zone: string, cells: Column[]): string[] =>
    tableRow(
      [{ text: label, width: labelWidth }, ...(zoneWidth > 0 ? [{ text: zone, width: zoneWidth }] : []), ...cells],
      paint,
    );

  return [
    ...wrap(title).map((line) => paint('bold', line)),
    ...row(
      '',
      '',
      names.map((name, index) => ({ text: named ? name : String(index + 1), width })),
    ),
    ...nodes.flatMap(({ node, zone, status }, index) =>
      row(
        named ? safe(node) : `${String(index + 1).padEnd(2)} ${safe(node)}`,
        plain(zone, 16),
        nodes.map((to) =>
          status === 'silent'
            ? { text: '?', width, tone: 'yellow' }
            : cell(
                pairs.find((pair) => pair.source === node && pair.target === to.node),
                width,
              ),
        ),
      ),
    ),
  ];
}

/** One matrix for each pattern of failures, so that a broken pod network does not look like broken nodes. */
function matrices(nodes: ClusterNode[], paint: Paint): string[][] {
  const kindOf = (link: Link): string => `${link.path} ${link.variant}`;
  const kinds = groupBy(
    nodes.flatMap((node) => node.links),
    kindOf,
  ).map(([link]) => ({
    link,
    failures: pairsOf(nodes, (other) => kindOf(other) === kindOf(link) && other.ratio < 1).map(
      (pair) => `${pair.source} ${pair.target}`,
    ),
  }));
  const patterns = groupBy(kinds, (kind) => kind.failures.sort().join());
  const blocks = patterns
    .sort((a, b) => b[0].failures.length - a[0].failures.length)
    .map((group) => {
      const links = group.map((kind) => kind.link);
      if (patterns.length > 1 && group[0].failures.length === 0) return wrap(`No failures: ${linkKinds(links)}.`);
      const pairs = pairsOf(nodes, (link) => links.some((kind) => kindOf(kind) === kindOf(link)));
      return matrix(`WHO REACHES WHOM: ${linkKinds(links)}`, nodes, pairs, paint);
    });
  return [
    ...blocks,
    [paint('dim', 'Rows probe columns. 67%: the share that passed   -: not probed   ?: the node is silent')],
  ];
}

function reach(cluster: ClusterReport, paint: Paint): string[][] {
  const nodes = byZone(cluster);
  const pairs = pairsOf(nodes);
  if (pairs.length === 0) return [];
  const failing = pairs.filter((pair) => pair.ratio < 1);
  const fits =
    nodes.length <= MOST_IN_MATRIX && failing.every((pair) => nodes.some(({ node }) => node === pair.target));
  if (fits) return matrices(nodes, paint);
  return [
    [
      ...wrap(`WHO REACHES WHOM: ${reachSummary(cluster, pairs, sharedPairsOf(nodes))}`).map((line) =>
        paint('bold', line),
      ),
      ...failingPairs(pairs).flatMap((sentence) => wrap(sentence, '  - ')),
    ],
  ];
}

function sentenceBlock(title: string, sentences: string[], paint: Paint): string[] {
  return sentences.length > 0 ? [paint('bold', title), ...sentences.flatMap((sentence) => wrap(sentence, '  - '))] : [];
}

export function clusterText(cluster: ClusterReport, options: TextOptions = {}): string {
  const paint = painter(options);
  const nodes = byZone(cluster);
  const shared = sharedPairsOf(nodes);
  return paragraphs([
    ...verdictBlocks(
      `cluster of ${count(cluster.total, 'node')}${cluster.complete ? '' : `, ${cluster.asked} asked`}`,
      cluster,
      paint,
    ),
    [...answerCounts(cluster), ...(cluster.platform ? [platformSentence(cluster.platform)] : [])].flatMap((sentence) =>
      wrap(sentence),
    ),
    pathsBlock(cluster, paint),
    applicationsBlock(cluster, paint),
    notCheckedBlock(cluster.notChecked, paint),
    ...reach(cluster, paint),
    sentenceBlock('FAILURES TO THE API, DNS, SERVICES AND YOUR CHECKS', failingPairs(shared), paint),
    sentenceBlock('SLOW', slowPairs([...pairsOf(nodes), ...shared]), paint),
  ]);
}
