import type { Owner } from '../../model/application.ts';
import type { Finding } from '../../model/report.ts';
import type { Resource } from '../../model/shortage.ts';
import type { Severity, SubjectKind } from '../../model/terms.ts';
import { distinct } from '../../util/groups.ts';
import type { CheckOutline } from '../check.ts';
import type { Evidence, Observed } from '../evidence.ts';
import { isAt, type Fault } from '../fault.ts';
import type { Step } from './commands.ts';

/** Findings are listed in this order, lowest layer first. */
export const LAYERS = ['node', 'pod network', 'service proxy', 'api', 'dns', 'other', 'applications'] as const;

/** What fails in a trace. */
export type TraceSymptom =
  // A lookup, or its answer.
  | 'name'
  | 'answer'
  // Packets to a pod, to another address or to a Service's address, or only large ones.
  | 'pod'
  | 'outside'
  | 'vip'
  | 'size'
  // A connect to the API, the same where only the source's pod network is in question, its TLS, or its answer.
  | 'api'
  | 'api_from_pod'
  | 'api_tls'
  | 'api_answer'
  // A kubelet's port, an agent's, or a node's port or any address that the finding's sentence names.
  | 'kubelet_port'
  | 'agent'
  | 'named_port'
  | 'named_address'
  // A Service has no endpoints, and its pods have no address.
  | 'no_address'
  // Anything on the way or at the target that the finding is about. The finding is cited, but explains nothing.
  | 'same';

export interface Subject {
  subject: string;
  subjectKind: SubjectKind;
  /** The node that a pod subject runs on. */
  node?: string;
}

/** What a cause says of a fault. The failed probes, peers' reports and what changed are added to every finding. */
export interface Explanation extends Subject {
  summary: string;
  evidence?: string[];
  next: Step[];
  owner?: Owner;
  /** The nodes on which this fault keeps kubectl from running anything. */
  outOfReach?: string[];
  /** Critical, unless given. */
  severity?: Severity;
  /** How long the fault must have been suspected, where the usual time is too short. */
  holdMs?: number;
  /** Where the failures are not probes: the first and the last, in epoch milliseconds. */
  failed?: { first: number; last: number };
  /** How long its finding outlasts the evidence, where chance can hide the fault for more than the usual time. */
  clearAfterMs?: number;
  /** A warning turns critical after this long. */
  escalateAfterMs?: number;
  /** It becomes no finding. Once it would have, its checks are set aside as not checked. */
  closes?: true;
  /** The failing checks that it accounts for besides the fault's own. Their faults of the same subject get no finding. */
  covers?: (check: Observed) => boolean;
  /** It names this node only because no other has been heard. The fault may be the whole cluster's. */
  mayBeShared?: boolean;
  /** Checks that could still show the fault to be a wider one. */
  awaits?: Observed[];
  /** What the API last said of its own servers may be old, so it is asked again. */
  listAnew?: boolean;
}

/** Turns a fault into a name, a sentence, evidence and commands. Each is one file, named after it. */
/** The parts of a cluster that the alert rules tell apart. A fault in one explains the low ratios of the paths that need it. */
export type Area = 'node' | 'pod-network' | 'service-proxy' | 'api' | 'dns' | 'user-targets' | 'large-packets';

export interface Cause {
  /** Public: it is a label of metrics and alerts, and a heading of the runbook. */
  name: string;
  layer: (typeof LAYERS)[number];
  /** For the alert rules. `own-path` is the path whose name is this cause's without its last word. */
  breaks: Area | 'own-path' | undefined;
  /** What a `trace` may put down to it. */
  traceSymptoms: TraceSymptom[];
  /** It lets `some` connections through, so that one which works does not clear it; or even `most`. */
  letsThrough?: 'some' | 'most';
  /** It drops only the packets that would open a flow. */
  sparesOpenFlows?: true;
  /** It is asked only about faults with the same topic: `slowness`, or the secondary path that lists it. */
  topic?: string;
  /** A secondary path whose faults it is asked about too. */
  furtherTopic?: string;
  /** Undefined if the fault is not of this kind, and `harmless` if it is and needs no finding. */
  explain(fault: Fault, evidence: Evidence): Explanation | 'harmless' | undefined;
  /** For a cause that leaves nothing to probe. `faults` are those that the probes show meanwhile. */
  withoutProbes?(evidence: Evidence, faults: Fault[]): Explanation | Explanation[] | undefined;
  /** Lines that each of its findings gets, however it was found. */
  commonEvidence?(subject: Subject, evidence: Evidence): string[];
  /** The causes that this one looks like to whoever knows less. It replaces them, for the same fault or node. */
  accountsFor?: string[];
  /** Whether its finding already names the fault of another, which has another subject. The cluster's verdict has only this one. */
  includes?(finding: Finding, other: Finding): boolean;
  /** It warns that these are running out, and is evidence for the other findings about its node. */
  warnsOf?: Resource[];
  /** Only the node itself can find this cause, so it tells its peers. This completes "NODE reports that ...". */
  claim?: string;
  /** For a cause that no path lists: whether its finding with this summary shows that such a check had once worked. */
  restedOn?(check: CheckOutline, summary: string): boolean;
  /** Each node needs its own fix, so many nodes with this cause are not merged into one finding about the cluster. */
  staysPerNode?: true;
}

/** Whether `cause` is the better account of what somebody who knows less would call `other`. */
export function accountsFor(cause: Cause, other: string): boolean {
  if (other === 'unexplained') return cause.name !== other;
  return cause.accountsFor?.includes(other) ?? false;
}

export const WHOLE_CLUSTER: Subject = { subject: 'cluster', subjectKind: 'cluster' };

export const onNode = (node: string): Subject => ({ subject: node, subjectKind: 'node' });

/** The subject that follows from where a fault lies, for a component that is not a server or the user's target. */
export function subjectOf(fault: Fault, evidence: Evidence): Subject {
  const { inventory } = evidence;
  const { name, other } = fault.component;
  if (isAt(fault, 'link')) return { subject: `${name},${other}`, subjectKind: 'link' };
  if (isAt(fault, 'zone')) return { subject: farSideOf(name, evidence), subjectKind: 'zone' };
  if (isAt(fault, 'zone_link')) return { subject: name === inventory.zone ? other : name, subjectKind: 'zone' };
  return name === '' ? WHOLE_CLUSTER : onNode(name);
}

/** Between two zones there is one way, and its fault has one name whichever end it is at: the other zone's. */
function farSideOf(zone: string, { inventory, others }: Evidence): string {
  if (zone !== inventory.zone) return zone;
  const [only, ...more] = distinct(others.map((other) => other.zone)).filter((other) => other && other !== zone);
  return only && more.length === 0 ? only : zone;
}

/** The nodes that a finding is about. */
export function nodesNamed({ subject, subjectKind, node }: Subject): string[] {
  if (subjectKind === 'node') return [subject];
  if (subjectKind === 'link') return subject.split(',');
  return node === undefined ? [] : [node];
}

export const identityOf = ({ cause, subject }: { cause: string; subject: string }): string => `${cause}|${subject}`;
