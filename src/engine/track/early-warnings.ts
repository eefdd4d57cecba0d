// A warning that something is running out is evidence for whatever then fails on its node. Once it has run out, the
// failure takes the warning's place.
import { REPORT_LIMITS, type Finding } from '../../model/report.ts';
import { accountsFor, nodesNamed } from '../explain/cause.ts';
import type { Registry } from '../path-registry.ts';

export function withEarlyWarnings<F extends Finding>(findings: F[], registry: Registry): F[] {
  const warnings = findings.filter(({ cause }) => registry.cause(cause)?.warnsOf);
  if (warnings.length === 0) return findings;
  const concerns = (warning: F, failure: F): boolean =>
    !warnings.includes(failure) && nodesNamed(failure).includes(warning.subject);
  const isReplaced = (warning: F): boolean =>
    findings.some((failure) => {
      const cause = registry.cause(failure.cause);
      return concerns(warning, failure) && cause !== undefined && accountsFor(cause, warning.cause);
    });
  const withEvidence = (failure: F): F => {
    const labelOf = ({ cause, subject }: F): string => `${cause} on ${subject}: `;
    // The node's own account has these lines already.
    const lines = warnings
      .filter((warning) => concerns(warning, failure))
      .filter((warning) => !failure.evidence.some((line) => line.startsWith(labelOf(warning))))
      .map((warning) => labelOf(warning) + warning.summary);
    return { ...failure, evidence: [...failure.evidence.slice(0, REPORT_LIMITS.lines - lines.length), ...lines] };
  };
  return findings.filter((finding) => !warnings.includes(finding) || !isReplaced(finding)).map(withEvidence);
}
