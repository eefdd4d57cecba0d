// What this node's kube-proxy says of itself. It listens on loopback, unless it has been given the node's address.
import * as v from 'valibot';
import { read } from '../model/schema-parts.ts';
import type { Family } from '../model/terms.ts';
import { httpGet, parseJson } from '../net/http.ts';
import { codeOf } from '../util/errors.ts';
import { isInUse, parseProxyMetrics, type ProxyMetrics } from './kube-proxy-metrics.ts';

export const PROXY_PORTS = { metrics: 10249, health: 10256 };
const TIMEOUT_MS = 2000;
/** A mode is one short word. */
const MOST_BYTES = { mode: 16, health: 4096, metrics: 1 << 20 };
const MODES = ['iptables', 'ipvs', 'nftables'];

/** `absent` if nothing listens, `silent` if no answer comes in time, and undefined if it is not understood. */
export type ProxyAnswer<T> = T | 'absent' | 'silent' | undefined;

export interface ProxyPages {
  metrics(): Promise<ProxyAnswer<ProxyMetrics>>;
  health(): Promise<ProxyAnswer<{ healthy: boolean }>>;
}

const healthSchema = v.object({
  lastUpdated: v.string(),
  nodeEligible: v.optional(v.boolean()),
  status: v.optional(v.record(v.string(), v.object({ healthy: v.boolean() }))),
});

async function get(
  addresses: string[],
  port: number,
  path: string,
  maxBytes: number,
): Promise<ProxyAnswer<{ status: number; body: Buffer }>> {
  for (const address of addresses) {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    try {
      return await httpGet({ address, port }, { path, signal, maxBytes });
    } catch (error) {
      if (codeOf(error) !== 'ECONNREFUSED') return signal.aborted ? 'silent' : undefined;
    }
  }
  return 'absent';
}

/** `absent` if nothing listens, and undefined if what does is not understood. */
export async function kubeProxyMode(addresses: string[], port = PROXY_PORTS.metrics): Promise<string | undefined> {
  const page = await get(addresses, port, '/proxyMode', MOST_BYTES.mode);
  if (typeof page === 'object') return MODES.find((mode) => mode === page.body.toString());
  return page === 'absent' ? page : undefined;
}

function parseHealth(status: number, body: Buffer, families: Family[]): { healthy: boolean } | undefined {
  let health;
  try {
    health = read(healthSchema, parseJson(body));
  } catch {
    return undefined;
  }
  if (!health) return undefined;
  const loops = Object.entries(health.status ?? {}).filter(([family]) => isInUse(family, families));
  if (loops.length > 0) return { healthy: loops.every(([, { healthy }]) => healthy) };
  return { healthy: status !== 503 || health.nodeEligible === false };
}

export const kubeProxyPages = (
  addresses: () => string[],
  families: () => Family[],
  ports = PROXY_PORTS,
): ProxyPages => ({
  async metrics() {
    const page = await get(addresses(), ports.metrics, '/metrics', MOST_BYTES.metrics);
    return typeof page === 'object' ? parseProxyMetrics(page.body, families()) : page;
  },
  async health() {
    // `/healthz` also fails on a node that is being removed. Before 1.28 it does not, and there is no `/livez`.
    let page = await get(addresses(), ports.health, '/livez', MOST_BYTES.health);
    if (typeof page === 'object' && page.status === 404)
      page = await get(addresses(), ports.health, '/healthz', MOST_BYTES.health);
    return typeof page === 'object' ? parseHealth(page.status, page.body, families()) : page;
  },
});
