// What `trace --json` prints. Add to it; never rename or remove.
import type { Finding } from '../model/report.ts';
import type { Status } from '../model/terms.ts';
import type { BrokenHop } from '../paths/applications/broken-hop.ts';

export const ENDINGS = {
  reached: 'ok',
  reached_in_part: 'warning',
  request_refused: 'warning',
  policy_not_enforced: 'warning',
  certificate_expiring: 'warning',
  no_such_route: 'failing',
  no_such_service: 'failing',
  no_such_port: 'failing',
  no_endpoints: 'failing',
  name_not_found: 'failing',
  dns_failing: 'failing',
  wrong_address: 'failing',
  network_policy: 'failing',
  finding: 'failing',
  bad_backend: 'failing',
  ingress_controller: 'failing',
  load_balancer: 'failing',
  service_proxy: 'failing',
  unreachable: 'failing',
  mtu: 'failing',
  tls: 'failing',
  http: 'failing',
  cannot_tell: 'unknown',
} as const satisfies Record<string, Status>;
export type Ending = keyof typeof ENDINGS;

export interface TraceConclusion {
  ending: Ending;
  /** One sentence. */
  summary: string;
  /** Of an Ingress or a route: the one that is broken. */
  hop?: BrokenHop['hop'];
  /** With `network_policy` and `policy_not_enforced`. */
  policies?: { egress: string[]; ingress: string[] };
  /** With `finding`, and with a failure that the agents see too. */
  finding?: Finding;
}

export interface TraceStep {
  kind:
    | 'service'
    | 'name'
    | 'vip'
    | 'address'
    | 'backend'
    | 'tls'
    | 'http'
    | 'mtu'
    | 'route'
    | 'balancer'
    | 'node_port'
    | 'health_port'
    | 'controller';
  target: string;
  /** `info` is neither, as a name of the search list that does not exist. */
  result: 'ok' | 'failed' | 'info';
  /** Absent where nothing was sent. */
  ms?: number;
  detail: string;
}

export interface TraceResult extends TraceConclusion {
  version: 1;
  time: string;
  status: Status;
  source: string;
  node?: string;
  target: string;
  steps: TraceStep[];
  notChecked: string[];
}
