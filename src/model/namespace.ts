// What one team sees.
import type { ApplicationReport, Owner } from './application.ts';
import type { NotChecked } from './not-checked.ts';
import type { ClusterReport, Finding } from './report.ts';

export const isNamespaceName = (name: string): boolean => /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(name);
export const NAMESPACE_RULE = 'it must be a Kubernetes name: up to 63 lower-case letters, digits and dashes';

/** Its application has it, or it lies in a controller that the namespace runs. */
export const belongsTo = (namespace: string, { owner }: { owner?: Pick<Owner, 'namespace' | 'controller'> }): boolean =>
  owner?.namespace === namespace || owner?.controller?.startsWith(`${namespace}/`) === true;

/** It may hurt any team. A check of the operator's is about its own target, and a folded finding has lost its owner. */
export const hurtsCluster = (finding: Pick<Finding, 'cause' | 'severity' | 'count'> & { owner?: object }): boolean =>
  finding.severity === 'critical' && !finding.owner && !finding.count && finding.cause !== 'custom_check_failing';

/** The JSON of `status -n`, and of `/v1/cluster?namespace=`. */
export interface NamespaceReport extends Pick<ClusterReport, 'version' | 'time' | 'status' | 'settled' | 'leftOut'> {
  namespace: string;
  findings: Finding[];
  /** The critical findings that are no team's. They count in `status`. */
  clusterFindings: Finding[];
  applications: ApplicationReport[];
  /** What keeps the agents from knowing or probing applications in general. */
  notChecked: NotChecked[];
  asked: number;
  total: number;
  /** False if the namespace may have a finding that is not listed. It is then never `ok`. */
  complete: boolean;
}
