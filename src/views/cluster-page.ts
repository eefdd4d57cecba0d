import { distinct } from '../util/groups.ts';
import type { ClusterReport } from '../model/report.ts';
import { VARIANTS } from '../model/terms.ts';
import { heatMap, heatMapKey } from './heat-map.ts';
import { type Content, html } from './html.ts';
import { link, page } from './page.ts';
import { byZone, census, failingPairs, pairsOf } from './reach.ts';
import { count } from './words.ts';

const LINK_PATHS = ['node_ip', 'pod', 'mtu'];
const ANY = 'any';
/** Columns for failing targets that a sample did not ask. */
const MOST_OTHERS = 20;

/** The selection is in the URL, so that it outlasts a refresh and can be passed on. */
export function clusterPage(cluster: ClusterReport, query = new URLSearchParams()): string {
  // Not `path`, which is a parameter of the API server's pod proxy.
  const via = LINK_PATHS.find((path) => path === query.get('via')) ?? ANY;
  const from = VARIANTS.find((variant) => variant === query.get('from')) ?? ANY;
  const choices: Content = [
    html`<span>Path</span>`,
    [ANY, ...LINK_PATHS].map((path) => link(`?via=${path}&from=${from}`, path, path === via)),
    html`<span>From</span>`,
    [ANY, ...VARIANTS].map((variant) => link(`?from=${variant}&via=${via}`, variant, variant === from)),
  ];

  const nodes = byZone(cluster);
  const asked = new Set(nodes.map(({ node }) => node));
  const pairs = pairsOf(
    nodes,
    ({ path, variant }) => (via === ANY || path === via) && (from === ANY || variant === from),
  );
  const failing = pairs.filter((pair) => pair.ratio < 1);
  const others = distinct(failing.map((pair) => pair.target))
    .filter((target) => !asked.has(target))
    .slice(0, MOST_OTHERS);

  return page(
    'cluster',
    `cluster of ${count(cluster.total, 'node')}`,
    cluster,
    html`<section>
<h2>Who reaches whom <span class="soft">the worst of the chosen paths and address families, by zone</span></h2>
<nav id="choices">${choices}</nav>${heatMapKey()}
<div class="beside"><div class="scroll">${heatMap(nodes, others, pairs)}</div><div>
<h2>${failing.length || 'None'} of ${count(pairs.length, 'probed pair')} had failures</h2>
<ul>${failingPairs(pairs).map((sentence) => html`<li>${sentence}</li>`)}</ul>
${census(cluster).map((sentence) => html`<p>${sentence}</p>`)}</div></div></section>`,
  );
}
