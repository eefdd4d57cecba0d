import type { Finding } from '../model/report.ts';
import { CAUSES, type Status } from '../model/terms.ts';

/** Lower layers first. A newer agent's cause goes last. */
export function rankOf(cause: string): number {
  const rank = (CAUSES as readonly string[]).indexOf(cause);
  return rank < 0 ? CAUSES.length : rank;
}

export const inOrder = (findings: Finding[]): Finding[] =>
  findings.toSorted(
    (a, b) =>
      Number(b.severity === 'critical') - Number(a.severity === 'critical') ||
      rankOf(a.cause) - rankOf(b.cause) ||
      (a.subject < b.subject ? -1 : 1),
  );

export const statusOf = (findings: Finding[], otherwise: Status): Status =>
  findings.some(({ severity }) => severity === 'critical') ? 'failing' : findings.length > 0 ? 'warning' : otherwise;
