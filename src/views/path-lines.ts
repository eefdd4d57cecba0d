// What became of each path, for the text and the pages alike.
import type { PathReport, PathStatus } from '../model/path-status.ts';
import type { Report } from '../model/report.ts';
import { MAIN_PATHS } from '../paths/index.ts';
import { groupBy } from '../util/groups.ts';
import { safe } from './words.ts';

export type PathAccount = Pick<Report, 'paths' | 'notChecked'>;

export interface PathLine {
  title: string;
  text: string;
  tone?: 'red' | 'yellow' | 'green' | 'dim';
}

/** In the order of the lines. `one` is said of a main path, and `all` heads the list of the others. */
export const PATH_WORDS: Record<PathStatus, { one: string; all: string; tone?: PathLine['tone'] }> = {
  failing: { one: 'FAILS', all: 'Failing', tone: 'red' },
  patchy: { one: 'has had failures', all: 'Some failures', tone: 'yellow' },
  slow: { one: 'is slow', all: 'Slow', tone: 'yellow' },
  passing: { one: 'passes', all: 'Passing', tone: 'green' },
  pending: { one: 'has no result yet', all: 'No result yet' },
  not_checked: { one: 'is not checked', all: 'Not checked' },
  other_agent: { one: 'is left to the other agent', all: 'Other agent', tone: 'dim' },
  other_nodes: { one: 'is checked on other nodes', all: 'On other nodes', tone: 'dim' },
  not_needed: { one: 'is not needed', all: 'Not needed', tone: 'dim' },
};

/** Whether the list of what is not checked has a line on it. */
const isListed = (path: string, { notChecked = [] }: PathAccount): boolean =>
  notChecked.some((line) => line.path === path);

export const isPartlyChecked = ({ path, status }: PathReport, account: PathAccount): boolean =>
  status !== 'not_checked' && isListed(path, account);

/** Why it has no results, unless the list of what is not checked says so. */
export const reasonOf = ({ path, status, why = '' }: PathReport, account: PathAccount): string =>
  status === 'pending' || isListed(path, account) ? '' : safe(why);

export const mainPaths = ({ paths = [] }: PathAccount): (PathReport & { title: string })[] =>
  [...MAIN_PATHS].flatMap(([name, title]) => {
    const report = paths.find(({ path }) => path === name);
    return report ? { ...report, title } : [];
  });

/** Grouped by status, the worst first. */
export const otherPaths = ({ paths = [] }: PathAccount): PathReport[] =>
  Object.keys(PATH_WORDS).flatMap((wanted) =>
    paths.filter(({ path, status }) => status === wanted && !MAIN_PATHS.has(path)),
  );

/** A line for each main path, and then one for each status that the others have. */
export function pathLines(account: PathAccount): { main: PathLine[]; others: PathLine[] } {
  const sentences = (...parts: string[]): string => parts.filter(Boolean).join('. ');
  const main = mainPaths(account).map((report) => {
    const { one, tone } = PATH_WORDS[report.status];
    const state = isPartlyChecked(report, account) ? `${one}, and is in part not checked` : one;
    return { title: report.title, text: sentences(state, reasonOf(report, account)), tone };
  });

  // A blind spot must say why.
  const whyOf = (report: PathReport): string => (report.status === 'not_checked' ? reasonOf(report, account) : '');
  const others = groupBy(otherPaths(account), (report) => `${report.status} ${whyOf(report)}`).map((group) => {
    const { all: title, tone } = PATH_WORDS[group[0].status];
    return { title, tone, text: safe(sentences(group.map(({ path }) => path).join(', '), whyOf(group[0]))) };
  });
  return { main, others };
}
