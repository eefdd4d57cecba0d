// The watched applications in words, for the text and the pages alike.
import { APPLICATION_STATUSES, type ApplicationReport } from '../model/application.ts';
import { groupBy } from '../util/groups.ts';
import { compareText, listOf } from '../util/text.ts';
import type { Tone } from './terminal.ts';
import { safe } from './words.ts';

type ApplicationStatus = ApplicationReport['status'];

export const APPLICATION_WORDS: Record<ApplicationStatus, { word: string; tone?: Tone }> = {
  failing: { word: 'failing', tone: 'red' },
  passing: { word: 'passing', tone: 'green' },
  not_checked: { word: 'not checked', tone: 'yellow' },
  pending: { word: 'with no result yet' },
};
const MOST = { failing: 10, reasons: 5, names: 3 };

export const worstFirst = (applications: ApplicationReport[]): ApplicationReport[] =>
  applications.toSorted(
    (a, b) =>
      APPLICATION_STATUSES.indexOf(a.status) - APPLICATION_STATUSES.indexOf(b.status) ||
      compareText(a.subject, b.subject),
  );

/** As `1 failing, 98 passing`. */
export const applicationCounts = (applications: ApplicationReport[]): string =>
  groupBy(worstFirst(applications), ({ status }) => status)
    .map((same) => `${same.length} ${APPLICATION_WORDS[same[0].status].word}`)
    .join(', ');

/** A few sentences, however many there are, on those that fail or have a part that is not checked. */
export function applicationRemarks(applications: ApplicationReport[]): string[] {
  const names = (some: { subject: string }[], most: number): string =>
    listOf(
      some.map(({ subject }) => safe(subject)),
      most,
    );
  const sorted = worstFirst(applications);
  const failing = sorted.filter(({ status }) => status === 'failing');
  const gaps = sorted.flatMap(({ subject, notChecked = [] }) => notChecked.map((why) => ({ subject, why })));
  const reasons = groupBy(gaps, ({ why }) => why).sort((a, b) => b.length - a.length);
  const rest = groupBy(reasons.slice(MOST.reasons).flat(), ({ subject }) => subject).map(([one]) => one);
  return [
    ...(failing.length > 0 ? [`Failing: ${names(failing, MOST.failing)}.`] : []),
    ...reasons.slice(0, MOST.reasons).map((same) => `Not checked of ${names(same, MOST.names)}: ${safe(same[0].why)}`),
    ...(rest.length > 0
      ? [`Something is also not checked of ${names(rest, MOST.names)}. See kubectl pathprobe status -n NAMESPACE.`]
      : []),
  ];
}
