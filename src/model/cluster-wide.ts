import type { ServiceInfo } from './inventory.ts';
import type { NotChecked } from './not-checked.ts';

/** What needs only one look for the whole cluster. Plain JSON. */
export interface ClusterWide {
  apiExtensions: ApiExtension[];
  sandboxFailures: SandboxFailure[];
  /** The newest Service that DNS must know by now. `listedAt` is when the API last said that it exists. */
  newService?: { namespace: string; name: string; address: string; listedAt: number };
  blindSpots: Pick<NotChecked, 'path' | 'reason' | 'message'>[];
}

/** A Service that the API servers call. */
export interface ApiExtension extends ServiceInfo {
  path: 'webhook' | 'aggregated_api';
  /** The webhook configurations, as kubectl names them, or the APIServices. */
  usedBy: string[];
  /** The Service exists, without the port that is called. */
  lacksPort?: boolean;
  /** Every webhook behind it lets a request through when the call fails. */
  failsOpen?: boolean;
  /** The API server's own words, while an APIService is not available. */
  unavailable?: { reason: string; message: string; wasAvailable: boolean };
}

/** A node where the network plugin keeps failing to set up new pods. */
export interface SandboxFailure {
  node: string;
  /** As `namespace/name`. */
  pods: string[];
  failures: number;
  /** The longest that one of them has failed for. */
  spanMs: number;
  message: string;
}

/** Limits on what one agent follows. */
export const MOST_API_EXTENSIONS = 40;
export const MOST_SANDBOX_NODES = 12;
