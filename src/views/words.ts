import { CAUSE_TITLES } from '../causes/titles.ts';
import type { Finding, Report } from '../model/report.ts';
import { REGISTRY } from '../registry.ts';
import { duration, plain, span } from '../util/text.ts';

// The phrases that the text and the pages share.

/** Foreign text, with room for the longest that an agent writes. */
export const safe = (text: string): string => plain(text, 2000);

export const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? '' : 's'}`;

/** Only a whole success is 100%, and only a whole failure 0%. */
export const percent = (ratio: number): string =>
  `${ratio > 0 && ratio < 1 ? Math.min(99, Math.max(1, Math.round(ratio * 100))) : ratio * 100}%`;

export const latency = (ms: number | undefined): string => (ms === undefined ? '' : duration(ms));

export function between(start: string, end: string): string | undefined {
  const ms = Date.parse(end) - Date.parse(start);
  return Number.isNaN(ms) ? undefined : span(ms / 1000);
}

export function clock(time: string): string {
  const date = new Date(time);
  return Number.isNaN(date.getTime())
    ? plain(time, 40)
    : date
        .toISOString()
        .replace('T', ' ')
        .replace(/\.\d+Z$/, ' UTC');
}

export const pathMeaning = (path: string): string => REGISTRY.path(path)?.meaning ?? 'targets';

/** Empty for a newer agent's path. */
export const pathQuestion = (path: string): string => REGISTRY.path(path)?.question ?? '';

const TITLES = new Map(Object.entries(CAUSE_TITLES));

export const causeTitle = (cause: string): string => TITLES.get(cause) ?? 'A finding of another version';

export const subjectOf = ({
  subject,
  subjectKind,
  owner,
}: Pick<Finding, 'subject' | 'subjectKind' | 'owner'>): string =>
  subjectKind === 'cluster'
    ? 'the whole cluster'
    : `${owner && subjectKind === 'check' ? 'application' : subjectKind} ${safe(subject)}`;

/** Empty if there are none. */
export function findingCounts(findings: Finding[]): string {
  const countOf = (wanted: string): number =>
    findings.reduce((sum, finding) => sum + (finding.severity === wanted ? (finding.count ?? 1) : 0), 0);
  const [critical, warnings] = [countOf('critical'), countOf('warning')];
  const parts = [critical > 0 && count(critical, 'critical finding'), warnings > 0 && count(warnings, 'warning')];
  return parts.filter(Boolean).join(' and ');
}

export function headline({ status, settled, findings }: Pick<Report, 'status' | 'settled' | 'findings'>): string {
  const ofNetwork = findingCounts(findings.filter(({ owner }) => !owner));
  const ofTeams = findingCounts(findings.filter(({ owner }) => owner));
  if (ofTeams)
    return `${ofNetwork ? `${ofNetwork} in the network` : 'no network findings'}; ${ofTeams} in applications`;
  if (ofNetwork) return ofNetwork;
  if (status === 'unknown') return 'too few results to tell';
  return settled ? 'no findings' : 'no findings yet; recent failures are being looked into';
}

export const nodeTitle = ({ node, zone }: Report): string =>
  `node ${safe(node)}${zone ? ` in zone ${safe(zone)}` : ''}`;

export const windowOf = ({ agents }: Report): string =>
  span(Math.max(0, ...agents.map((agent) => agent.windowSeconds)));

export const UNCOUNTED_NOTE =
  'ICMP is only evidence, and what is not checked has no ratio, so these alone are no outage.';

/** What limits a report: a variant that is missing, an inventory that is stale, an agent's own trouble. */
export function caveats(report: Report): string[] {
  const variantsByNote = new Map<string, string[]>();
  for (const { variant, inventory, notices } of report.agents) {
    const stale = `The inventory is stale (${span(inventory.ageSeconds)} old); the last known targets are still probed.`;
    for (const note of new Set([...(inventory.stale ? [stale] : []), ...inventory.problems, ...notices])) {
      variantsByNote.set(note, [...(variantsByNote.get(note) ?? []), variant]);
    }
  }
  return [
    ...report.missing.map(({ variant, why }) => `No results from the ${variant} agent: ${safe(why)}`),
    ...[...variantsByNote].map(([note, variants]) => `${variants.join(' and ')}: ${safe(note)}`),
  ];
}
