import type { PathReport } from '../model/path-status.ts';
import { type CheckReport, isDownNow } from '../model/report.ts';
import { groupBy } from '../util/groups.ts';
import { listOf } from '../util/text.ts';
import { failed, latencyWords } from './check-rows.ts';
import { type Content, foldable, html } from './html.ts';
import { latencyGraph } from './latency-graph.ts';
import { isPartlyChecked, mainPaths, otherPaths, PATH_WORDS, type PathAccount, reasonOf } from './path-lines.ts';
import { count, pathQuestion, percent } from './words.ts';

const toneOf = ({ status }: PathReport): string => PATH_WORDS[status].tone ?? 'dim';

const state = (report: PathReport): Content =>
  html`<span class="state ${toneOf(report)}">${PATH_WORDS[report.status].all}</span>`;

function reason(report: PathReport, account: PathAccount): Content {
  const words = isPartlyChecked(report, account) ? 'In part not checked: see below.' : reasonOf(report, account);
  return words !== '' && html`<p class="reason">${words}</p>`;
}

/** The graph is that of the check that fares worst, which an average would hide. */
function figures(checks: CheckReport[]): Content {
  const timeOf = ({ slow, latencyMs = 0 }: CheckReport): number => slow?.worstMs ?? latencyMs;
  const shareOf = (check: CheckReport): number => (isDownNow(check) ? 0 : check.ratio);
  const [worst] = checks.toSorted((a, b) => shareOf(a) - shareOf(b) || timeOf(b) - timeOf(a));
  if (!worst) return false;
  let figure = failed(worst) ? `${percent(worst.ratio)} passed` : latencyWords([worst]);
  if (worst.failedInARow) figure = `last ${worst.failedInARow} failed`;
  const slow = checks.filter((check) => check.slow).length;
  const which = checks.length > 1 && `${failed(worst) ? 'worst' : 'slowest'} of `;
  return html`<div class="figures"><p><b>${figure}</b> <small>${which}${count(checks.length, 'check')}${slow > 0 && `; ${slow} slow`}</small></p>\
${latencyGraph(worst)}</div>`;
}

/** `checks` are those of one node. A cluster has none to show. */
export function mainPathCards(account: PathAccount, checks: CheckReport[] = []): Content {
  const cards = mainPaths(account).map(
    (report) => html`<section class="${toneOf(report)}"><h2>${report.title} <code>${report.path}</code></h2>\
${state(report)}<p class="soft">${pathQuestion(report.path)}</p>${reason(report, account)}\
${figures(checks.filter(({ path, counted }) => counted && path === report.path))}</section>`,
  );
  return cards.length > 0 && html`<div id="paths">${cards}</div>`;
}

/** Folded, under a line that names those which are not well. */
export function otherPathsCard(account: PathAccount): Content {
  const reports = otherPaths(account);
  const counts = groupBy(reports, ({ status }) => status).map((same) => {
    const { all, tone } = PATH_WORDS[same[0].status];
    if (tone !== 'red' && tone !== 'yellow')
      return html` <span class="soft">${same.length} ${all.toLowerCase()}</span>`;
    return html` <span class="state ${tone}">${all}: ${listOf(same.map(({ path }) => path))}</span>`;
  });
  const items = reports.map(
    (report) => html`<div><p><code>${report.path}</code> ${state(report)}</p>\
<p class="soft">${pathQuestion(report.path)}</p>${reason(report, account)}</div>`,
  );
  const body = html`<div class="others">${items}</div>`;
  return items.length > 0 && foldable('other paths', 'checks', false, ['Other paths', counts], body);
}
