import type { CheckReport, Report } from '../model/report.ts';
import { groupBy } from '../util/groups.ts';
import { failed, latencyWords, remarks, type Row, rowsOf, type RowStatus, transport } from './check-rows.ts';
import { type Content, foldable, html, idOf, type Markup } from './html.ts';
import { latencyGraph } from './latency-graph.ts';
import { type KnownNodes, NO_NODES, withNodeLinks } from './node-links.ts';
import { type PageKind, rootFrom, verdictPage } from './page.ts';
import { mainPathCards } from './path-cards.ts';
import { caveats, count, nodeTitle, pathQuestion, percent, UNCOUNTED_NOTE, windowOf } from './words.ts';

const result = (checks: CheckReport[]): Content =>
  checks.length === 0
    ? html`<small>not probed</small>`
    : checks.map(
        (check) =>
          html`<div><b class="${failed(check) && check.counted && 'bad'}">${percent(check.ratio)}</b>\
${latencyGraph(check)}<small>${latencyWords([check])}</small></div>`,
      );

/** On a narrow screen the style lays each row out as a card. */
function table(rows: Row[], now: string, known: KnownNodes): Markup {
  const line = (row: Row): Markup => {
    const id = idOf(`${row.status} ${row.path} ${row.targets.join()} ${transport(row)}`);
    return html`<tr id="${id}"><td>${withNodeLinks(row.targets.join(), known)}</td><td class="soft">${transport(row)}</td>\
<td data-from="host">${result(row.host)}</td><td data-from="pod">${result(row.pod)}</td></tr>
${remarks(row, now).map((remark) => html`<tr class="why"><td colspan="4">${remark}</td></tr>`)}`;
  };
  const groups = groupBy(rows, ({ path }) => path).map(
    (group) => html`<tbody><tr class="path"><th colspan="4" scope="rowgroup"><code>${group[0].path}</code> \
${pathQuestion(group[0].path)}</th></tr>${group.map(line)}</tbody>`,
  );
  return html`<table><thead><tr><th>Target</th><th class="over">Over</th>\
<th class="result">From the host network</th><th class="result">From the pod network</th></tr></thead>${groups}</table>`;
}

function summary(report: Report, checks: CheckReport[]): string {
  const counted = checks.filter((check) => check.counted);
  if (counted.length === 0) return 'No probe that counts has finished yet.';
  const failing = counted.filter(failed).length;
  const slow = counted.filter((check) => check.slow && !failed(check)).length;
  const probes = counted.reduce((sum, { sent }) => sum + sent, 0);
  const outcome = failing > 0 ? `${count(failing, 'check')} had failures` : 'every probe passed';
  return (
    `${count(counted.length, 'check')} sent ${count(probes, 'probe')} in the last ${windowOf(report)}: ${outcome}` +
    (slow > 0 ? `, and ${count(slow, 'check')} ${slow === 1 ? 'is' : 'are'} slow.` : '.')
  );
}

export function reportPage(report: Report, names = NO_NODES, kind: PageKind = 'node'): string {
  const known = { names, root: rootFrom(kind) };
  const every = rowsOf(report);
  const section = (status: RowStatus, title: string, note: string): Content => {
    const rows = every.filter((row) => row.status === status);
    const checkCount = rows.flatMap(({ host, pod }) => [...host, ...pod]).filter(({ counted }) => counted).length;
    return (
      rows.length > 0 &&
      foldable(
        status,
        'checks',
        status === 'failing' || status === 'slow',
        html`${title} <span class="soft">${status === 'passing' && count(checkCount, 'check')}</span>`,
        html`${table(rows, report.time, known)}<p class="legend">${note}</p>`,
      )
    );
  };
  const checks = report.agents.flatMap((agent) => agent.checks);
  const notes = caveats(report);
  const legend = `Each result has the share of probes that passed in the last ${windowOf(report)}, a graph of recent latency (newest on the right; a bar is a failure), and the median.`;

  const heading = { kind, what: nodeTitle(report), node: kind === 'other-node' ? report.node : undefined };
  return verdictPage(heading, report, known, {
    lead: [
      notes.length > 0 && html`<section class="note">${notes.map((note) => html`<p>${note}</p>`)}</section>`,
      html`<p id="summary">${summary(report, checks)}</p>`,
      mainPathCards(report, checks),
      section('failing', 'Failures', legend),
      section('slow', 'Slow', legend),
    ],
    rest: [section('passing', 'Passing', legend), section('uncounted', 'Not counted', UNCOUNTED_NOTE)],
  });
}
