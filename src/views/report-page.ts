import type { CheckReport, Report } from '../model/report.ts';
import { failed, remarks, type Row, rowsOf, type RowStatus, transport } from './check-rows.ts';
import { type Content, foldable, html, idOf, type Markup } from './html.ts';
import { type KnownNodes, NO_NODES, withNodeLinks } from './node-links.ts';
import { type PageKind, rootFrom, verdictPage } from './page.ts';
import { caveats, count, latency, nodeTitle, pathMeaning, percent, UNCOUNTED_NOTE, windowOf } from './words.ts';

const SLOTS = 60;
const STEP = 3;

/** Newest on the right. Failures are tall and successes low, so that colour is not needed. */
function strip({ recent, counted }: CheckReport): Markup {
  const marks = [...recent.slice(-SLOTS).padStart(SLOTS)];
  const bars = (mark: string, y: number): string =>
    marks.map((each, at) => (each === mark ? `M${at * STEP} ${y}h2` : '')).join('');
  const label = `${marks.filter((mark) => mark === 'x').length} of the last ${count(recent.length, 'probe')} failed`;
  return html`<svg class="strip${!counted && ' uncounted'}" width="${SLOTS * STEP}" height="14" role="img"><title>${label}</title>\
<path class="pass" d="${bars('.', 12)}"/><path class="fail" d="${bars('x', 7)}"/></svg>`;
}

const result = (checks: CheckReport[]): Content =>
  checks.length === 0
    ? html`<small>not probed</small>`
    : checks.map(
        (check) =>
          html`<div><b class="${failed(check) && check.counted && 'bad'}">${percent(check.ratio)}</b>\
${strip(check)}<small>${latency(check.latencyMs)}</small></div>`,
      );

/** On a narrow screen the style lays each row out as a card, so every row carries its path. */
function table(rows: Row[], now: string, known: KnownNodes): Markup {
  const body = rows.map((row, index) => {
    const id = idOf(`${row.status} ${row.path} ${row.targets.join()} ${transport(row)}`);
    const repeated = rows[index - 1]?.path === row.path;
    return html`<tr id="${id}"><td class="path${repeated && ' repeated'}" title="${pathMeaning(row.path)}">${row.path}</td>\
<td>${withNodeLinks(row.targets.join(), known)}</td><td class="soft">${transport(row)}</td>\
<td data-from="host">${result(row.host)}</td><td data-from="pod">${result(row.pod)}</td></tr>
${remarks(row, now).map((remark) => html`<tr class="why"><td></td><td colspan="4">${remark}</td></tr>`)}`;
  });
  return html`<table><thead><tr><th class="path">Path</th><th>Target</th><th class="over">Over</th>\
<th class="result">From the host network</th><th class="result">From the pod network</th></tr></thead>${body}</table>`;
}

export function reportPage(report: Report, names = NO_NODES, kind: PageKind = 'node'): string {
  const known = { names, root: rootFrom(kind) };
  const every = rowsOf(report);
  const section = (status: RowStatus, title: string, note: string): Content => {
    const rows = every.filter((row) => row.status === status);
    return (
      rows.length > 0 &&
      foldable(
        status,
        'checks',
        status !== 'uncounted',
        html`${title} <span class="soft">${rows.length}</span>`,
        html`<p class="soft">${note}</p>${table(rows, report.time, known)}`,
      )
    );
  };
  const notes = caveats(report);
  const legend = `Share of probes that passed in the last ${windowOf(report)}, recent probes (newest on the right; tall bars failed), and median latency.`;

  return verdictPage(kind, nodeTitle(report), report, known, [
    notes.length > 0 && html`<section class="note">${notes.map((note) => html`<p>${note}</p>`)}</section>`,
    every.length === 0 && html`<section>No probe has finished yet.</section>`,
    section('failing', 'Failures', legend),
    section('slow', 'Slow', legend),
    section('passing', 'Passing', legend),
    section('uncounted', 'Not counted', UNCOUNTED_NOTE),
  ]);
}
