import { proxyTroubleIn } from '../causes/proxy-state.ts';
import type { Tracked } from '../engine/track/tracker.ts';
import type { ProxyWatcher } from '../facts/proxy-watcher.ts';
import type { Inventory } from '../model/inventory.ts';
import type { ProxyState } from '../model/proxy-state.ts';
import type { Finding } from '../model/report.ts';
import { isApiServer, isApiVip } from '../paths/api/observations.ts';
import type { Prober } from './prober.ts';

/** Network plugins that can do kube-proxy's work. */
const PROXYING_PLUGIN = /cilium|anetd|calico|ovnkube|antrea|kube-router/;

/** Any one server counts, since it may be the one that kube-proxy was given. */
export function isApiWell({ results }: Prober): boolean {
  for (const { check, failing, excluded } of results.series.values())
    if (failing && !excluded && isApiServer(check) && results.counts(check)) return false;
  return true;
}

/** In epoch milliseconds: when a probe of the API last passed. In a large cluster that can be a minute ago. */
export function reachedApiAt({ results }: Prober, now: number): number {
  let latest = -Infinity;
  for (const { check, lastOkAt } of results.series.values())
    if (isApiServer(check) || isApiVip(check)) latest = Math.max(latest, lastOkAt);
  return Date.now() - (now - latest);
}

const isReplaced = ({ systemPods = [] }: Inventory): boolean =>
  !systemPods.some(({ role }) => role === 'proxy') &&
  systemPods.some(({ role, name, ready }) => role === 'plugin' && ready && PROXYING_PLUGIN.test(name));

/** kube-proxy's state, while it is in trouble or the node's proxy is suspected. `held` are findings from before a restart. */
export function proxyReading(
  watcher: ProxyWatcher,
  inventory: Inventory,
  tracked: Tracked[],
  held: Finding[],
  apiWorkedAt: () => number,
): ProxyState | undefined {
  for (const finding of held) {
    const kind = proxyTroubleIn(finding, inventory.node);
    if (kind) watcher.resume(kind, Date.parse(finding.since));
  }
  if (watcher.state?.trouble?.kind === 'gone' && isReplaced(inventory)) watcher.forget();
  const trouble = watcher.state?.trouble;
  // Until the agent has got through since, the API may be away for everyone.
  const isUnproven =
    trouble?.kind === 'no_api' &&
    !held.some((one) => proxyTroubleIn(one, inventory.node)) &&
    apiWorkedAt() < trouble.since;
  if (isUnproven) return undefined;
  const isSuspected = tracked.some(({ conclusion }) => conclusion.cause === 'service_proxy_broken');
  return isSuspected || watcher.state?.trouble ? watcher.state : undefined;
}
