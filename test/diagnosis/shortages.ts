import { decisionAfter, evidenceOf } from './builders.ts';

/** What w1 says of these shortages while all probes pass. */
export function warningFor(...shortages) {
  const { findings } = decisionAfter(3, evidenceOf([], { readings: { shortages } }));
  const [{ cause, subject, severity, ...rest }] = findings;
  return { ...rest, about: `${severity} ${cause} ${subject}`, count: findings.length, next: rest.next.join('\n') };
}
