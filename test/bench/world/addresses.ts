import type { Identity } from '../../../src/model/check.ts';
import type { Variant } from '../../../src/model/terms.ts';

// Every address here exists only inside the benchmark's namespaces.

export const GATEWAY = '10.0.0.1';
export const API_VIP = '10.96.0.1';
/** Where agents list and watch. It is not the VIP, so that discovery and probes can be counted apart. */
export const API_FOR_DISCOVERY = '10.96.0.2';
export const API_ENDPOINTS = ['10.0.1.1', '10.0.1.2', '10.0.1.3'];
export const DNS_VIP = '10.96.0.10';
export const DNS_REPLICAS = ['10.0.2.1', '10.0.2.2', '10.0.2.3'];
/** Answers HTTP on 80 and HTTPS on 8443, and accepts connects on 7000. On 8444 it is an API server without etcd. */
export const WEB = '10.0.3.1';
export const PORTS = { http: 9473, echo: 9474, web: 80, webTls: 8443, sickApi: 8444, sink: 7000 };
export const API_NAME = 'kubernetes.default.svc';
export const MOST_NODES = 6000;

const NETWORK: Record<Variant, number> = { host: 64, pod: 128 };

export const nodeName = (index: number): string => `node-${index}`;
export const zoneOf = (index: number): string => `zone-${'abc'[index % 3]}`;
export const addressOf = (index: number, variant: Variant): string =>
  `10.${NETWORK[variant]}.${Math.floor(index / 250)}.${(index % 250) + 1}`;

export function identityAt(address: string): Identity {
  const [, network, high = 0, low = 0] = address.split('.').map(Number);
  return { node: nodeName(high * 250 + low - 1), variant: network === NETWORK.host ? 'host' : 'pod' };
}
