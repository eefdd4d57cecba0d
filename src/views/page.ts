import { createHash } from 'node:crypto';
import type { ClusterReport, Report } from '../model/report.ts';
import { applicationCounts, applicationRemarks } from './application-lines.ts';
import { blindSpots, platformSentence } from './coverage-words.ts';
import { findingCards } from './finding-cards.ts';
import { type Content, foldable, html, idOf, Markup } from './html.ts';
import type { KnownNodes } from './node-links.ts';
import { PAGE_SCRIPT } from './page-script.ts';
import { PAGE_STYLE } from './page-style.ts';
import { pathLines, type PathLine } from './path-lines.ts';
import { clock, headline } from './words.ts';

const source = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** The API server's proxy passes the text of scripts and styles through untouched, so the hashes hold there too. */
export const PAGE_POLICY =
  `default-src 'none'; script-src ${source(PAGE_SCRIPT)}; style-src ${source(PAGE_STYLE)}; ` +
  "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const MENU = [
  { kind: 'node', href: './', label: 'This node' },
  { kind: 'cluster', href: 'cluster', label: 'Cluster' },
  { kind: 'history', href: 'history', label: 'Node history' },
  { kind: 'cluster-history', href: 'cluster/history', label: 'Cluster history' },
] as const;

export type PageKind = (typeof MENU)[number]['kind'] | 'other-node';

/** The way from a page to the agent's root. Links are relative, since a proxy may put a prefix before them. */
export const rootFrom = (kind: PageKind): string => (kind === 'cluster-history' ? '../' : '');

const link = (id: string, href: string, label: string, current: boolean): Markup =>
  html`<a id="${idOf(id)}" href="${href}"${current && html` aria-current="true"`}>${label}</a>`;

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
export function choiceLinks(choices: Choice[]): Markup {
  const current = Object.fromEntries(choices.map(({ parameter, chosen }) => [parameter, chosen]));
  const groups = choices.map(({ label, parameter, options, chosen }) => {
    const links = options.map((option) => {
      const query = new URLSearchParams({ ...current, [parameter]: option }).toString();
      return link(`${parameter}=${option}`, `?${query}#choices`, option, option === chosen);
    });
    return html`<div><span>${label}</span>${links}</div>`;
  });
  return html`<nav id="choices">${groups}</nav>`;
}

function pathsCard(verdict: Report | ClusterReport): Content {
  const { main, others } = pathLines(verdict);
  const list = (lines: PathLine[]): Markup =>
    html`<dl>${lines.map(({ title, text, tone }) => html`<dt>${title}</dt><dd class="${tone}">${text}</dd>`)}</dl>`;
  return (
    main.length > 0 &&
    html`<section id="paths"><div><h2>Main paths</h2>${list(main)}</div>\
<div><h2>Other paths</h2>${list(others)}</div></section>`
  );
}

function applicationsCard({ applications = [] }: Report | ClusterReport): Content {
  const items = applicationRemarks(applications).map((remark) => html`<li>${remark}</li>`);
  return (
    applications.length > 0 &&
    html`<section id="applications"><h2>Applications <span class="soft">${applicationCounts(applications)}</span></h2>\
${items.length > 0 && html`<ul>${items}</ul>`}</section>`
  );
}

function notCheckedCard({ notChecked }: Report | ClusterReport): Content {
  const items = blindSpots(notChecked).map(({ what, why }) => html`<li><b>${what}</b><br>${why}</li>`);
  const title = html`Not checked <span class="soft">${items.length}</span>`;
  return items.length > 0 && foldable('not checked', 'checks', true, title, html`<ul>${items}</ul>`);
}

interface Heading {
  badge: string;
  what: string;
  line: string;
}

export function page(kind: PageKind, { badge, what, line }: Heading, body: Content): string {
  const menu = MENU.map((item) => link(item.kind, rootFrom(kind) + item.href, item.label, item.kind === kind));
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${badge}: ${what} - pathprobe</title><link rel="icon" href="data:,"><style>${new Markup(PAGE_STYLE)}</style></head>
<body data-page="${kind}"><p id="trouble" hidden><span id="why" role="alert"></span> <span id="age"></span></p>
<nav><b>pathprobe</b>${menu}</nav>
<main id="pathprobe"><header class="${badge}"><h1><span class="badge">${badge}</span> ${what}</h1>
<p class="soft">${line}</p></header>
${body}</main>
<script>${new Markup(PAGE_SCRIPT)}</script></body></html>
`.source;
}

/** The status of `what`, its findings, then `body`. */
export function verdictPage(
  kind: PageKind,
  what: string,
  verdict: Report | ClusterReport,
  known: KnownNodes,
  body: Content,
): string {
  const { status, findings, time, platform, leftOut } = verdict;
  return page(kind, { badge: status, what, line: `${headline(verdict)} · ${clock(time)}` }, [
    findingCards(findings, time, known),
    leftOut && html`<p class="soft" id="left-out">${leftOut}</p>`,
    pathsCard(verdict),
    applicationsCard(verdict),
    notCheckedCard(verdict),
    body,
    platform && html`<p class="soft">${platformSentence(platform)}</p>`,
  ]);
}
