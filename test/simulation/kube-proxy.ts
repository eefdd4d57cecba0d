import { EPOCH } from './clock.ts';
import { reachesApi } from './control-plane.ts';

// A node's kube-proxy, as its two pages show it. `node.kubeProxy` has what differs from a healthy one:
//   answers       `absent` or `silent`, in place of either page
//   startedAt     when it was last started
//   stuckAt       since when no sync succeeds
//   barredAt      since when it cannot reach the API
//   hidesMetrics  its metrics are on another port

const CHANGE_EVERY_MS = 7000;
const RETRY_MS = 30_000;
const UNHEALTHY_MS = 60_000;

/** Some Service changes every few seconds, and a healthy proxy applies that within a second. */
function syncLoop({ clock }, { stuckAt = Infinity, barredAt = Infinity }) {
  const changeBefore = (time) => Math.floor(time / CHANGE_EVERY_MS) * CHANGE_EVERY_MS;
  const heardAt = Math.min(clock.now, barredAt);
  const syncedAt = changeBefore(Math.min(heardAt, stuckAt) - 900) + 900;
  return { name: 'IPv4', queuedAt: EPOCH + changeBefore(heardAt), syncedAt: EPOCH + syncedAt };
}

export function proxyPagesOf(world, node) {
  const { clock } = world;
  let apiErrors = 0;
  const page = (read) => () => {
    clock.hasPromises = true;
    const proxy = node.kubeProxy ?? {};
    return Promise.resolve(proxy.answers ?? read(proxy));
  };
  return {
    metrics: page((proxy) => {
      if (proxy.hidesMetrics) return 'absent';
      if (proxy.barredAt !== undefined || !reachesApi(world, node)) apiErrors++;
      return {
        loops: [syncLoop(world, proxy)],
        startedAt: EPOCH + (proxy.startedAt ?? node.createdAt),
        syncMs: 200,
        failedSyncs: Math.ceil((clock.now - (proxy.stuckAt ?? clock.now)) / RETRY_MS),
        withoutLocalEndpoints: 0,
        apiReads: 10,
        apiErrors: { '<error>': apiErrors },
      };
    }),
    health: page(({ stuckAt = Infinity }) => ({ healthy: clock.now - stuckAt < UNHEALTHY_MS })),
  };
}

export function restartProxy(world, node, downMs) {
  if (node.kubeProxy?.answers) return;
  node.kubeProxy = { answers: 'absent' };
  world.clock.after(downMs, () => (node.kubeProxy = { startedAt: world.clock.now }));
}
