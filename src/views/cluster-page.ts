import { NODES } from '../engine/check.ts';
import type { ClusterReport, Link } from '../model/report.ts';
import { VARIANTS } from '../model/terms.ts';
import { PATHS } from '../paths/index.ts';
import { distinct } from '../util/groups.ts';
import { listOf } from '../util/text.ts';
import { heatMap, type MapInput } from './heat-map.ts';
import { foldable, html, type Content } from './html.ts';
import { isSubject, marksOf } from './map-marks.ts';
import { NO_NODES, toNode, withNodeLinks } from './node-links.ts';
import { choice, choiceLinks, rootFrom, verdictPage } from './page.ts';
import { mainPathCards } from './path-cards.ts';
import {
  byZone,
  answerCounts,
  failingPairs,
  pairsOf,
  reachSummary,
  sharedPairsOf,
  slowestPairs,
  slowPairs,
} from './reach.ts';
import { count, pathQuestion } from './words.ts';

const ANY = 'any';
/** Columns for failing targets that a sample did not ask. */
const MOST_OTHERS = 20;
const MOST_SLOWEST = 6;

/** What the map shows, for those who cannot see it or have no room for it. */
function inWords(cluster: ClusterReport, { nodes, pairs, sharedPairs, view, known }: MapInput): Content {
  const item = (sentence: string): Content =>
    html`<li>${sentence.split(' -> ').map((part, index) => [index > 0 && html` &rarr; `, withNodeLinks(part, known)])}</li>`;
  const list = (title: string, sentences: string[]): Content =>
    sentences.length > 0 && html`<div><h3>${title}</h3><ul>${sentences.map(item)}</ul></div>`;
  const all = [...pairs, ...sharedPairs];
  const withoutShared = nodes.filter(({ status, shared }) => status !== 'silent' && !shared).map(({ node }) => node);
  const notes = answerCounts(cluster);
  if (withoutShared.length > 0) {
    notes.push(`No latency, API or DNS results came from ${listOf(withoutShared)}.`);
  }
  return [
    list('Failures between nodes', failingPairs(pairs)),
    list('Failures to the API, DNS, Services and your checks', failingPairs(sharedPairs)),
    list('Far slower than usual', slowPairs(all)),
    view === 'latency' && list('Slowest', slowestPairs(all, MOST_SLOWEST)),
    html`<p class="soft">${withNodeLinks(notes.join(' '), known)}</p>`,
  ];
}

/** A large map has no room for every name. */
function everyNode({ nodes, marks, known }: MapInput): Content {
  const links = nodes.map(({ node }) => {
    const mark = marks.get(node);
    return [toNode(node, known, node, mark && isSubject(mark) ? mark.severity : ''), ' '];
  });
  const title = html`Details of each node <span class="soft">${nodes.length}</span>`;
  return foldable('every node', 'checks', false, title, html`<p class="nodes">${links}</p>`);
}

export function clusterPage(cluster: ClusterReport, query = new URLSearchParams(), names = NO_NODES): string {
  // Not `path`, which is a parameter of the API server's pod proxy.
  const via = choice(query, 'Path', 'via', [
    ANY,
    ...PATHS.filter(({ group }) => group === NODES).map(({ name }) => name),
  ]);
  const from = choice(query, 'From', 'from', [ANY, ...VARIANTS]);
  const show = choice(query, 'Show', 'show', ['success', 'latency']);
  const isFrom = ({ variant }: Link): boolean => from.chosen === ANY || variant === from.chosen;
  const isVia = ({ path }: Link): boolean => via.chosen === ANY || path === via.chosen;

  const nodes = byZone(cluster);
  const asked = new Set(nodes.map(({ node }) => node));
  const pairs = pairsOf(nodes, (link) => isFrom(link) && isVia(link));
  const failingTargets = distinct(pairs.filter((pair) => pair.ratio < 1).map((pair) => pair.target));
  const map: MapInput = {
    nodes,
    others: failingTargets.filter((target) => !asked.has(target)).slice(0, MOST_OTHERS),
    pairs,
    sharedPairs: sharedPairsOf(nodes, isFrom),
    marks: marksOf(cluster),
    view: show.chosen === 'latency' ? 'latency' : 'success',
    known: { names, root: rootFrom('cluster') },
  };

  const cellMeaning =
    via.chosen === ANY
      ? 'A cell has the worst of all paths and address families.'
      : `${via.chosen}: ${pathQuestion(via.chosen)}`;
  return verdictPage({ kind: 'cluster', what: `cluster of ${count(cluster.total, 'node')}` }, cluster, map.known, {
    lead: [
      mainPathCards(cluster),
      html`<section><h2 id="reach">Who reaches whom</h2>
<p id="reach-summary"><b>${reachSummary(cluster, pairs, map.sharedPairs)}.</b> <span class="soft">${cellMeaning}</span></p>
${choiceLinks([via, from, show], query)}${heatMap(map)}<div id="words">${inWords(cluster, map)}</div></section>`,
    ],
    rest: everyNode(map),
  });
}
