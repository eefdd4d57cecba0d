import * as v from 'valibot';
import { amount, flag, maybe, time, word } from './schema-parts.ts';

/**
 * `late`: a change has waited too long to be applied. `unhealthy`: it says so, though no change is seen to wait.
 * `silent`: its ports give no answer. `gone`: they are closed. `no_api`: its requests fail while the agent's work.
 */
export const PROXY_TROUBLES = ['late', 'unhealthy', 'silent', 'gone', 'no_api'] as const;
export type ProxyTrouble = (typeof PROXY_TROUBLES)[number];

/** What this node's kube-proxy says of itself. Times are in epoch milliseconds. */
export const proxyStateSchema = v.object({
  trouble: maybe(v.object({ kind: v.picklist(PROXY_TROUBLES), since: time })),
  /** When it last answered. The rest is from then. */
  answeredAt: maybe(time),
  startedAt: maybe(time),
  syncedAt: maybe(time),
  /** A change has waited at least since then. */
  pendingSince: maybe(time),
  failedSyncs: maybe(amount),
  /** Absent if its health page was not read. */
  healthy: flag,
  /** How its requests to the API fail: a status, or `<error>` for no answer. */
  apiError: maybe(word),
  /** Services with a Local traffic policy for which it sees no endpoint on this node. */
  withoutLocalEndpoints: maybe(amount),
});
export type ProxyState = v.InferOutput<typeof proxyStateSchema>;
