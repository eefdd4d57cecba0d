// The few figures that matter on kube-proxy's metrics page, which has over a thousand lines.
import type { Family } from '../model/terms.ts';

const SYNC = 'kubeproxy_sync_proxy_rules_';

/** kube-proxy has one loop for each family. Older versions give one set of figures for both, under the name ''. */
export interface SyncLoop {
  name: string;
  /** In epoch milliseconds: when the latest change came, and when a sync last succeeded, which is 0 if none has. */
  queuedAt: number;
  syncedAt: number;
}

export interface ProxyMetrics {
  loops: SyncLoop[];
  startedAt: number | undefined;
  /** The mean, of full syncs where those are counted apart. */
  syncMs: number;
  failedSyncs: number;
  withoutLocalEndpoints: number;
  /** Its reads of the API: how many were answered, and how many failed, by status. */
  apiReads: number;
  apiErrors: Record<string, number>;
}

interface Series {
  labels: Record<string, string | undefined>;
  value: number;
}

/** Searches the bytes, so that the page never becomes a string. */
function seriesOf(page: Buffer, name: string): Series[] {
  const found: Series[] = [];
  for (let at = page.indexOf(`\n${name}`); at >= 0; at = page.indexOf(`\n${name}`, at + 1)) {
    const end = page.indexOf('\n', at + 1);
    const rest = page.toString('latin1', at + 1 + name.length, Math.min(end < 0 ? page.length : end, at + 500));
    const [, labels = '', value] = /^(?:\{(.*)\})? (\S+)$/.exec(rest) ?? [];
    if (!(Number(value) >= 0 && Number(value) < 1e11)) continue;
    const pairs = [...labels.matchAll(/(\w+)="([^"]*)"/g)].map(([, key = '', text]) => [key, text] as const);
    found.push({ labels: Object.fromEntries(pairs), value: Number(value) });
  }
  return found;
}

const sum = (series: Series[]): number => series.reduce((total, { value }) => total + value, 0);

/** kube-proxy runs a loop for a family that the node does not use too, and that one may fail for ever without harm. */
export const isInUse = (family: string | undefined, families: Family[]): boolean =>
  family === undefined || families.some((own) => own === family.toLowerCase());

/** Undefined if the page is not kube-proxy's. */
export function parseProxyMetrics(page: Buffer, families: Family[]): ProxyMetrics | undefined {
  if (!page.includes('\nkubeproxy_')) return undefined;
  const all = (name: string): Series[] =>
    seriesOf(page, name).filter(({ labels }) => isInUse(labels.ip_family, families));
  const meanMs = (name: string): number => (1000 * sum(all(`${name}_sum`))) / (sum(all(`${name}_count`)) || 1);
  const synced = all(`${SYNC}last_timestamp_seconds`);
  const reads = all('rest_client_requests_total').filter(({ labels }) => labels.method === 'GET');
  const apiErrors: Record<string, number> = {};
  for (const { labels, value } of reads) {
    const { code = '' } = labels;
    if (/^(<error>|401|403|5\d\d)$/.test(code)) apiErrors[code] = (apiErrors[code] ?? 0) + value;
  }
  return {
    loops: all(`${SYNC}last_queued_timestamp_seconds`).map(({ labels: { ip_family: family }, value }) => ({
      name: family ?? '',
      queuedAt: 1000 * value,
      syncedAt: 1000 * sum(synced.filter(({ labels }) => labels.ip_family === family)),
    })),
    startedAt: 1000 * sum(all('process_start_time_seconds')) || undefined,
    syncMs: Math.max(meanMs(`${SYNC}duration_seconds`), meanMs('kubeproxy_sync_full_proxy_rules_duration_seconds')),
    failedSyncs: sum([...all(`${SYNC}iptables_restore_failures_total`), ...all(`${SYNC}nftables_sync_failures_total`)]),
    withoutLocalEndpoints: Math.max(0, ...all(`${SYNC}no_local_endpoints_total`).map(({ value }) => value)),
    apiReads: sum(reads.filter(({ labels }) => labels.code === '200')),
    apiErrors,
  };
}
