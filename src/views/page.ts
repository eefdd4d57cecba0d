import { createHash } from 'node:crypto';
import type { ClusterReport, Report } from '../model/report.ts';
import { applicationCounts, applicationRemarks } from './application-lines.ts';
import { blindSpots, platformSentence } from './coverage-words.ts';
import { findingCards } from './finding-cards.ts';
import { type Content, foldable, html, idOf, Markup } from './html.ts';
import { type KnownNodes, withNodeLinks } from './node-links.ts';
import { PAGE_SCRIPT } from './page-script.ts';
import { PAGE_STYLE } from './page-style.ts';
import { otherPathsCard } from './path-cards.ts';
import { clock, headline } from './words.ts';

const source = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** The API server's proxy passes the text of scripts and styles through untouched, so the hashes hold there too. */
export const PAGE_POLICY =
  `default-src 'none'; script-src ${source(PAGE_SCRIPT)}; style-src ${source(PAGE_STYLE)}; ` +
  "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

export type PageKind = 'node' | 'other-node' | 'history' | 'cluster' | 'cluster-history';

/** The way from a page to the agent's root. Links are relative, since a proxy may put a prefix before them. */
export const rootFrom = (kind: PageKind): string => (kind === 'cluster-history' ? '../' : '');

const link = (id: string, href: string, label: string, current: boolean): Markup =>
  html`<a id="${idOf(id)}" href="${href}"${current && html` aria-current="true"`}>${label}</a>`;

/** The pages of a node that was asked for by its name lead to each other, and not to those of the serving agent. */
function menu(kind: PageKind, node: string | undefined): Content {
  const named = node === undefined ? '' : `?${new URLSearchParams({ name: node }).toString()}`;
  const item = (of: PageKind, href: string, label: string): Markup =>
    link(label, rootFrom(kind) + href, label, of === kind);
  return [
    named ? item('other-node', `node${named}`, 'Node') : item('node', './', 'Node'),
    item('history', `history${named}`, 'Node history'),
    item('cluster', 'cluster', 'Cluster'),
    item('cluster-history', 'cluster/history', 'Cluster history'),
  ];
}

export interface Choice {
  label: string;
  parameter: string;
  options: readonly string[];
  chosen: string;
}

/** The first option is the default. */
export function choice(query: URLSearchParams, label: string, parameter: string, options: readonly string[]): Choice {
  const chosen = options.find((option) => option === query.get(parameter)) ?? options[0] ?? '';
  return { label, parameter, options, chosen };
}

/** The choices are in the URL, so that they outlast a refresh and can be passed on. */
export function choiceLinks(choices: Choice[], query: URLSearchParams): Markup {
  const groups = choices.map(({ label, parameter, options, chosen }) => {
    const links = options.map((option) => {
      const changed = new URLSearchParams(query);
      changed.set(parameter, option);
      return link(`${parameter}=${option}`, `?${changed.toString()}#choices`, option, option === chosen);
    });
    return html`<div><span>${label}</span><div data-parameter="${parameter}">${links}</div></div>`;
  });
  return html`<nav id="choices">${groups}</nav>`;
}

function applicationsCard({ applications = [] }: Report | ClusterReport): Content {
  const items = applicationRemarks(applications).map((remark) => html`<li>${remark}</li>`);
  return (
    applications.length > 0 &&
    html`<section id="applications"><h2>Applications <span class="soft">${applicationCounts(applications)}</span></h2>\
${items.length > 0 && html`<ul>${items}</ul>`}</section>`
  );
}

function notCheckedCard({ notChecked }: Report | ClusterReport, known: KnownNodes): Content {
  const items = blindSpots(notChecked).map(
    ({ what, why }) => html`<li>${why}<br><small>${withNodeLinks(what, known)}</small></li>`,
  );
  const title = html`Not checked <span class="soft">${items.length}</span>`;
  return items.length > 0 && foldable('not checked', 'checks', true, title, html`<ul>${items}</ul>`);
}

interface Heading {
  kind: PageKind;
  what: string;
  /** Set if the page is about a node that was asked for by its name. */
  node?: string;
}

export function page({ kind, what, node }: Heading, badge: string, line: string, body: Content): string {
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${badge}: ${what} - pathprobe</title><link rel="icon" href="data:,"><style>${new Markup(PAGE_STYLE)}</style></head>
<body data-page="${kind}"><p id="trouble" hidden><span id="why" role="alert"></span> <span id="age"></span></p>
<div id="tip" role="tooltip" hidden><span></span><a>Open the node that probed</a></div>
<nav><b>pathprobe</b>${menu(kind, node)}</nav>
<main id="pathprobe"><header class="${badge}"><h1><span class="badge">${badge}</span> <span>${what}</span></h1>
<p class="soft">${line}</p></header>
${body}</main>
<script>${new Markup(PAGE_SCRIPT)}</script></body></html>
`.source;
}

/** The status and the findings, then `lead`, then what else the verdict says, and last the `rest`. */
export function verdictPage(
  heading: Heading,
  verdict: Report | ClusterReport,
  known: KnownNodes,
  { lead, rest }: { lead: Content; rest: Content },
): string {
  const { status, findings, time, platform, leftOut } = verdict;
  return page(heading, status, `${headline(verdict)} · ${clock(time)}`, [
    findingCards(findings, time, known),
    lead,
    applicationsCard(verdict),
    notCheckedCard(verdict, known),
    otherPathsCard(verdict),
    rest,
    leftOut && html`<p class="legend" id="left-out">${leftOut}</p>`,
    platform && html`<p class="legend">${platformSentence(platform)}</p>`,
  ]);
}
