import type { ClusterHistory, History } from '../model/history.ts';
import { belongsTo, hurtsCluster } from '../model/namespace.ts';

export interface HistoryFilter {
  /** Its findings, the cluster's critical ones, and the short outages of its Services. */
  namespace?: string;
  /** What went on at any time in this last stretch. */
  sinceMs?: number;
}

export function narrowHistory<T extends History | ClusterHistory>(history: T, filter: HistoryFilter): T {
  const { namespace, sinceMs = Infinity } = filter;
  const from = Date.parse(history.time) - sinceMs;
  const later = (time: string): string => (Date.parse(time) < from ? new Date(from).toISOString() : time);
  const isRecent = ({ end }: { end?: string }): boolean => !(end && Date.parse(end) < from);
  const findings = history.findings.filter(
    (finding) => isRecent(finding) && (!namespace || belongsTo(namespace, finding) || hurtsCluster(finding)),
  );
  const outages = history.outages.filter(
    (outage) => isRecent(outage) && (!namespace || outage.targets.some((target) => target.startsWith(`${namespace}/`))),
  );
  return {
    ...history,
    namespace,
    // An agent's own history says when it started.
    ...('outagesSince' in history && { since: later(history.since), outagesSince: later(history.outagesSince) }),
    findings,
    outages,
  };
}
