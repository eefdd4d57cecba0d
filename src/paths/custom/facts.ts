import type { CustomCheck } from '../../config/custom-checks.ts';
import type { CustomCheckFacts } from '../../model/diagnosis-settings.ts';

/** What diagnosis may know of a custom check. Findings and recordings are shared, so whatever may be secret stays out. */
export function customCheckFacts(check: CustomCheck): CustomCheckFacts {
  const common = { name: check.name, severity: check.severity, timeout: check.timeout };
  if (check.type === 'dns') return { ...common, query: check.query, recordType: check.recordType };
  if (check.type !== 'http') return common;
  const { origin, pathname, search, username, password } = new URL(check.url);
  const leftOut = [
    ...(username || password ? ['credentials'] : []),
    ...(search ? ['query string'] : []),
    ...Object.keys(check.headers ?? {}).map((name) => `header ${name}`),
    ...(check.caFile ? ['CA file'] : []),
  ];
  return { ...common, url: origin + pathname, method: check.method, readsBody: Boolean(check.expectText), leftOut };
}
