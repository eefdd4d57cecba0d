import type { Finding } from '../../model/report.ts';
import type { Status } from '../../model/terms.ts';
import { LAYERS, type Cause } from '../explain/cause.ts';
import { CAUSES } from '../../causes/index.ts';

/** Undefined for a newer agent's cause. */
export const causeNamed = (name: string): Cause | undefined => CAUSES.find((cause) => cause.name === name);

/** Whether `cause` is the better account of what somebody who knows less would call `other`. */
export function accountsFor(cause: Cause, other: string): boolean {
  if (other === 'unexplained') return cause.name !== other;
  return cause.accountsFor?.includes(other) ?? false;
}

function layerOf({ cause }: Finding): number {
  const layer = causeNamed(cause)?.layer;
  return layer ? LAYERS.indexOf(layer) : LAYERS.length;
}

const alphabetically = (a: string, b: string): number => Number(a > b) - Number(a < b);

/** Critical first, and then the lowest layer. */
export function inOrder<T extends Finding>(findings: T[]): T[] {
  return findings.toSorted(
    (a, b) =>
      Number(b.severity === 'critical') - Number(a.severity === 'critical') ||
      layerOf(a) - layerOf(b) ||
      alphabetically(a.cause, b.cause) ||
      alphabetically(a.subject, b.subject),
  );
}

export function statusOf(findings: Finding[], otherwise: Status): Status {
  if (findings.some(({ severity }) => severity === 'critical')) return 'failing';
  return findings.length > 0 ? 'warning' : otherwise;
}
