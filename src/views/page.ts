import { createHash } from 'node:crypto';
import { hash32 } from '../util/hash.ts';
import type { ClusterReport, Finding, Report } from '../model/report.ts';
import { listOf } from '../util/text.ts';
import { blindSpots, platformSentence } from './coverage-words.ts';
import { type Content, html, Markup } from './html.ts';
import { PAGE_SCRIPT } from './page-script.ts';
import { PAGE_STYLE } from './page-style.ts';
import { between, clock, headline, subjectOf } from './words.ts';

const source = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** The API server's proxy passes the text of scripts and styles through untouched, so the hashes hold there too. */
export const PAGE_POLICY =
  `default-src 'none'; script-src ${source(PAGE_SCRIPT)}; style-src ${source(PAGE_STYLE)}; ` +
  "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/** Later findings start folded, so that the picture below stays within reach. */
const MOST_UNFOLDED = 2;

/** The id lets a refresh keep it open or shut. */
export const foldable = (key: string, classes: string, open: boolean, title: Content, body: Content): Markup =>
  html`<details id="d${hash32(key)}" class="${classes}"${open && html` open`}><summary><h2>${title}</h2></summary>${body}</details>`;

export const link = (href: string, label: string, current: boolean): Markup =>
  html`<a id="a${hash32(`${href} ${label}`)}" href="${href}"${current && html` aria-current="true"`}>${label}</a>`;

function findingCard(finding: Finding, now: string, open: boolean): Markup {
  const { cause, subject, severity, summary, evidence, next, seenBy = [] } = finding;
  const age = between(finding.since, now);
  const title = html`<span class="badge">${severity}</span> ${cause}: ${subjectOf(finding)} <span class="soft">${age && `for ${age}`}</span>`;
  const facts = [...evidence, ...(seenBy.length > 0 ? [`Seen by ${listOf(seenBy, 6)}.`] : [])];
  return foldable(
    `${cause} ${subject}`,
    `finding ${severity}`,
    open,
    title,
    html`<p>${summary}</p>
<ul class="soft">${facts.map((fact) => html`<li>${fact}</li>`)}</ul>${next.map((command) => html`<pre>${command}</pre>`)}`,
  );
}

function notCheckedCard({ notChecked }: Report | ClusterReport): Content {
  const items = blindSpots(notChecked).map(({ what, why }) => html`<li><b>${what}</b><br>${why}</li>`);
  const title = html`Not checked <span class="soft">${items.length}</span>`;
  return items.length > 0 && foldable('not checked', 'checks', true, title, html`<ul>${items}</ul>`);
}

/** A whole page: the status of `what`, its findings, then `body`. Every URL in it is relative. */
export function page(kind: 'node' | 'cluster', what: string, verdict: Report | ClusterReport, body: Content): string {
  const { status, findings, time } = verdict;
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${status}: ${what} - pathprobe</title><link rel="icon" href="data:,"><style>${new Markup(PAGE_STYLE)}</style></head>
<body data-page="${kind}"><p id="trouble" role="alert"></p>
<nav><b>pathprobe</b>${link('./', 'This node', kind === 'node')}${link('cluster', 'Cluster', kind === 'cluster')}${link('history', 'History', false)}</nav>
<main id="pathprobe"><header class="${status}"><h1><span class="badge">${status}</span> ${what}</h1>
<p class="soft">${headline(verdict)} &middot; ${clock(time)}</p></header>
${findings.map((finding, index) => findingCard(finding, time, index < MOST_UNFOLDED))}
${notCheckedCard(verdict)}${body}${verdict.platform && html`<p class="soft">${platformSentence(verdict.platform)}</p>`}</main>
<script>${new Markup(PAGE_SCRIPT)}</script></body></html>
`.source;
}
