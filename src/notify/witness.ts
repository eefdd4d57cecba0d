import type { ApiClient } from '../discovery/api/client.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Log } from '../model/log.ts';
import type { Finding } from '../model/report.ts';
import type { Settings } from '../config/schema.ts';

/** What this node and its peers say, merged as the cluster's verdict is. */
export interface NearbyVerdict {
  findings: Finding[];
  /** Without this node. */
  asked: number;
  answered: number;
}

/** What the writers to the API need of the agent. */
export interface Witness {
  settings: Pick<Settings, 'namespace' | 'name' | 'variant' | 'dnsNamespace' | 'dnsSelector'>;
  client: Pick<ApiClient, 'get' | 'write'>;
  log: Log;
  inventory(): Inventory;
  /** The nodes that it probes all the time. */
  peers(): string[];
  /** A node's two agents have the same findings, so one of them speaks for both. */
  writesForNode(): boolean;
  /** Undefined while the agent has too few results to tell. */
  findings(): Finding[] | undefined;
  /** The marks of the workloads' flows behind a finding, by which a later agent knows them. */
  marksOf(finding: Pick<Finding, 'cause' | 'subject'>): string[];
  nearbyVerdict(): Promise<NearbyVerdict>;
  /** One of the node's agents has lately been replaced, or the pod agent does not answer. */
  isAfterRestart(): boolean;
}

/** `forwarding_off` as Kubernetes writes a reason: `ForwardingOff`. */
export const reasonOf = (cause: string): string =>
  cause.replace(/(?:^|_)([a-z])/g, (_, letter: string) => letter.toUpperCase());
