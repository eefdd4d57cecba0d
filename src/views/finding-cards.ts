import type { Finding } from '../model/report.ts';
import { listOf } from '../util/text.ts';
import { commandBox } from './command-box.ts';
import { type Content, foldable, html, idOf, type Markup } from './html.ts';
import { type KnownNodes, toNode, withNodeLinks } from './node-links.ts';
import { between, causeTitle, subjectOf } from './words.ts';

/** Later findings start folded, so that the picture below stays within reach. */
const MOST_UNFOLDED = 2;

type Named = Pick<Finding, 'cause' | 'subject' | 'subjectKind' | 'node' | 'owner'>;

function subjectLinks(finding: Named, known: KnownNodes): Content {
  const { subjectKind, subject, node } = finding;
  if (subjectKind === 'node' || subjectKind === 'link') return [`${subjectKind} `, withNodeLinks(subject, known)];
  if (subjectKind === 'cluster') return subjectOf(finding);
  return [subjectOf(finding), node !== undefined && [' on ', toNode(node, known)]];
}

/** In plain words, beside the name that alerts and the runbook use. `remark` follows the subject. */
export const findingHeading = (finding: Named, known: KnownNodes, remark: Content = ''): Markup =>
  html`<span class="title">${causeTitle(finding.cause)}</span> <code>${finding.cause}</code> \
<span class="subject">${subjectLinks(finding, known)}${remark}</span>`;

function findingCard(finding: Finding, now: string, open: boolean, known: KnownNodes): Markup {
  const { cause, subject, severity, summary, evidence, next, seenBy = [] } = finding;
  const key = `${cause} ${subject}`;
  const age = between(finding.since, now);
  const title = html`<span class="badge">${severity}</span> ${findingHeading(finding, known, age && `, for ${age}`)}`;
  const facts = [...evidence, ...(seenBy.length > 0 ? [`Seen by ${listOf(seenBy, 6)}.`] : [])];
  const body = html`<p>${withNodeLinks(summary, known)}</p>
<ul class="soft">${facts.map((fact) => html`<li>${withNodeLinks(fact, known)}</li>`)}</ul>
<div id="${idOf(`commands ${key}`)}">${next.length > 0 && html`<h3>What to do next</h3>`}${next.map(commandBox)}</div>`;
  return foldable(key, `finding ${severity}`, open, title, body);
}

export const findingCards = (findings: Finding[], now: string, known: KnownNodes): Content =>
  findings.map((finding, index) => findingCard(finding, now, index < MOST_UNFOLDED, known));
