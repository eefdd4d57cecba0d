import type { Path } from '../engine/path.ts';
import { API_ENDPOINT, HAIRPIN, SERVICE_VIP } from './api/index.ts';
import { APPLICATION } from './applications/index.ts';
import { AGGREGATED_API, KUBELET, WEBHOOK } from './control-plane/index.ts';
import { CUSTOM } from './custom/index.ts';
import { DNS_FRESH } from './dns-fresh/index.ts';
import { DNS_PAIR } from './dns-pair/index.ts';
import { DNS_SEARCH } from './dns-search/index.ts';
import { DNS_UPSTREAM } from './dns-upstream/index.ts';
import { DNS, DNS_ENDPOINT } from './dns/index.ts';
import { MTU, NODE_IP, POD } from './mesh/index.ts';
import { NEW_PODS } from './new-pods/index.ts';
import { NODE_PORT, SERVICE, SERVICE_BACKEND, SERVICE_HAIRPIN } from './services/index.ts';
import { BULK, IDLE } from './streams/index.ts';
import { WORKLOADS } from './workloads/index.ts';

/** In the order of the reports, after the main paths. A new path is one more line here. */
export const PATHS: Path[] = [
  SERVICE_VIP,
  API_ENDPOINT,
  HAIRPIN,
  NODE_IP,
  POD,
  DNS,
  DNS_ENDPOINT,
  SERVICE,
  SERVICE_HAIRPIN,
  MTU,
  CUSTOM,
  SERVICE_BACKEND,
  DNS_PAIR,
  DNS_UPSTREAM,
  DNS_SEARCH,
  DNS_FRESH,
  BULK,
  IDLE,
  KUBELET,
  WEBHOOK,
  AGGREGATED_API,
  NODE_PORT,
  NEW_PODS,
  WORKLOADS,
  APPLICATION,
];

/** What every report opens with, under these titles. */
export const MAIN_PATHS = new Map([
  [SERVICE_VIP.name, 'Service VIP'],
  [NODE_IP.name, 'Node addresses'],
  [HAIRPIN.name, 'Hairpin'],
  [DNS.name, 'DNS'],
  [POD.name, 'Pods'],
]);

export const PATHS_IN_REPORTS = [...new Set([...MAIN_PATHS.keys(), ...PATHS.map(({ name }) => name)])];
