import { nodesNamed } from '../engine/explain/cause.ts';
import type { Finding } from '../model/report.ts';
import type { NodeAnswer } from '../model/agent-api.ts';
import { plain, shellWord } from '../util/text.ts';
import { commandBox } from './command-box.ts';
import { commandLines } from './command-text.ts';
import { findingCards } from './finding-cards.ts';
import { html } from './html.ts';
import { page, type PageKind, rootFrom } from './page.ts';
import { paragraphs, wrap } from './terminal.ts';
import { clock, safe, subjectOf } from './words.ts';

/** What stands in for a node's report when there is none. */
export interface NoReport {
  node: string;
  time: string;
  status: 'silent' | 'unknown';
  error: string;
  /** What the agent that asked has found about the node. */
  findings: Finding[];
  next: string[];
}

const NOT_IN_INVENTORY =
  "This agent's inventory has no node of that name. Give a node's name, as in /node?name=NODE, and not an address. " +
  'In a large cluster an agent knows only some of the nodes; "kubectl pathprobe status NODE" reaches any of them.';
const BUSY = 'This agent is waiting for several other nodes to answer. Try again in a few seconds.';

export function noReport(name: string, answer: Exclude<NodeAnswer, { outcome: 'answered' }>): NoReport {
  const common = { node: plain(name, 253), time: new Date().toISOString() };
  if (answer.outcome !== 'silent') {
    const error = answer.outcome === 'busy' ? BUSY : NOT_IN_INVENTORY;
    return { ...common, status: 'unknown', error, findings: [], next: [] };
  }
  return {
    ...common,
    status: 'silent',
    error: safe(
      `No agent on node ${name} gave a report to ${answer.askedBy} (${answer.why}). ${answer.leftOut ?? ''}`.trim(),
    ),
    findings: answer.findings.filter((finding) => nodesNamed(finding).includes(name)),
    next: [
      `kubectl pathprobe status ${shellWord(name)}  # asks it through the API server instead`,
      `kubectl describe node ${shellWord(name)}`,
    ],
  };
}

export function noReportPage(
  { node, time, status, error, findings, next }: NoReport,
  names: Set<string>,
  kind: PageKind,
): string {
  return page({ kind, what: `node ${node}`, node }, status, `no report · ${clock(time)}`, [
    html`<section class="note" id="no-report"><p>${error}</p>${next.map(commandBox)}</section>`,
    findingCards(findings, time, { names, root: rootFrom(kind) }),
  ]);
}

export function noReportText({ error, findings, next }: NoReport): string {
  return paragraphs([
    [...wrap(error), ...next.flatMap((command) => commandLines(command, '  '))],
    ...findings.map((finding) =>
      wrap(`${finding.severity.toUpperCase()} ${safe(finding.cause)}: ${subjectOf(finding)}. ${safe(finding.summary)}`),
    ),
  ]);
}
