import type { ClusterHistory, History } from './history.ts';
import type { ClusterReport, Finding, Report } from './report.ts';

/** What came of asking for a node's report, or its history, by its name. */
export type NodeAnswer<T = Report> =
  | { outcome: 'answered'; report: T }
  /** `findings` are those of the agent that asked. */
  | { outcome: 'silent'; why: string; askedBy: string; findings: Finding[]; leftOut?: string }
  | { outcome: 'not_in_inventory' }
  /** Too many other nodes are being asked. */
  | { outcome: 'busy' };

/** What the HTTP routes ask of a running agent. */
export interface AgentApi {
  report(): Promise<Report>;
  cluster(): Promise<ClusterReport>;
  /** The nodes that `node` will ask. */
  nodeNames(): Set<string>;
  node(name: string): Promise<NodeAnswer>;
  history(): History;
  nodeHistory(name: string): Promise<NodeAnswer<History>>;
  clusterHistory(): Promise<ClusterHistory>;
  /** As JSON. Undefined if this agent keeps none. */
  recording(): Buffer | undefined;
  metrics(): Promise<string>;
  ready(): boolean;
  /** Between agents, each in its envelope: `/v1/summary`, `/v1/snapshot`, `/v1/inventory`, `/v1/state`, `/v1/handover` and `/v1/incidents`. */
  summary(): Promise<object>;
  /** The summary of the agent at the end of a lead. */
  lead(kind: string): Promise<object>;
  snapshot(): object;
  inventory(): object;
  state(): object;
  /** `name` is that of the agent whose copy is wanted, or empty. */
  handover(name: string): object;
  /** What this node has seen of some servers, which `question` names by their codes. */
  traffic(question: string): object;
  /** Its latest probe of the user's check with this code. */
  check(code: string): object;
  incidents(which: 'all' | 'recent' | 'own'): object;
}
