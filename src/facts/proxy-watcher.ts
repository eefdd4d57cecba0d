// Follows kube-proxy's sync loop. Its health page says nothing until a change has waited a minute, so the metrics are
// what is read, and the health page only where they are missing or give cause for doubt.
import type { ProxyState, ProxyTrouble } from '../model/proxy-state.ts';
import type { ProxyMetrics } from './kube-proxy-metrics.ts';
import type { ProxyPages } from './kube-proxy.ts';

const READ_MS = { calm: 15_000, inDoubt: 3000, inTrouble: 5000, neverSeen: 60_000 };
const PATIENCE_MS = {
  /** kube-proxy tries a failed sync again after 30 s, and one failure is no fault. The time for two syncs is added. */
  sync: 35_000,
  /** A new kube-proxy must first list every Service. The old rules serve meanwhile. */
  firstSync: 90_000,
  /** Longer than a restart. */
  answer: 25_000,
  api: 20_000,
};
/** Its retries come at least once a minute, so errors that stop for this long are over. */
const API_ERRORS_END_MS = 90_000;

interface Pending {
  syncedAt: number;
  since: number;
  patienceMs: number;
  /** One look could be misled by a step of the clock. */
  isConfirmed: boolean;
}

export class ProxyWatcher {
  private known: ProxyState | undefined;
  private metrics: ProxyMetrics | undefined;
  /** By sync loop. */
  private pending = new Map<string, Pending>();
  private apiErrors: { first: number; last: number; code?: string } | undefined;
  private unansweredSince: number | undefined;
  /** When the agent's own way to the API last failed. Until then, kube-proxy could not be expected to start or to ask. */
  private apiFailedAt = 0;
  private hasResumed = false;
  /** On the monotonic clock. */
  private dueAt = 0;
  private readonly pages: ProxyPages;

  constructor(pages: ProxyPages) {
    this.pages = pages;
  }

  /** Undefined where no kube-proxy has been seen. */
  get state(): ProxyState | undefined {
    return this.known;
  }

  /** Cheap, and safe to call every second. */
  poll(now: number, isApiWell: boolean): void {
    if (!isApiWell) this.apiFailedAt = Date.now();
    if (now < this.dueAt) return;
    this.dueAt = Infinity;
    void this.read().then(() => (this.dueAt = now + this.waitMs()));
  }

  /** Goes on from what the agent before this one found, until kube-proxy shows otherwise. */
  resume(kind: ProxyTrouble, since: number): void {
    if (this.hasResumed) return;
    this.hasResumed = true;
    this.known = { ...this.known, trouble: this.known?.trouble ?? { kind, since } };
    if (kind === 'no_api') this.apiErrors ??= { first: since, last: Date.now() };
    if (this.dueAt < Infinity) this.dueAt = 0;
  }

  /** Something else has taken its place. */
  forget(): void {
    this.known = this.metrics = this.unansweredSince = undefined;
  }

  private async read(): Promise<void> {
    const answer = await this.pages.metrics();
    const metrics = typeof answer === 'object' ? answer : undefined;
    const hasFailed = metrics?.failedSyncs !== (this.metrics?.failedSyncs ?? 0);
    const health = hasFailed || this.known?.trouble ? await this.pages.health() : undefined;
    const healthy = typeof health === 'object' ? health.healthy : undefined;
    const now = Date.now();
    if (metrics || healthy !== undefined) this.answered(metrics, healthy, now);
    else if (answer === 'silent' || health === 'silent') this.unanswered('silent', now);
    else if (answer === 'absent' || health === 'absent') this.unanswered('gone', now);
  }

  private unanswered(kind: 'silent' | 'gone', now: number): void {
    if (!this.known) return;
    this.unansweredSince ??= now;
    const since = Math.max(this.unansweredSince, kind === 'gone' ? this.apiFailedAt : 0);
    if (now - since >= PATIENCE_MS.answer)
      this.known = { ...this.known, trouble: { kind, since: this.known.trouble?.since ?? since } };
  }

  private answered(metrics: ProxyMetrics | undefined, healthy: boolean | undefined, now: number): void {
    const wasStarted = metrics?.startedAt !== this.metrics?.startedAt;
    if (wasStarted && this.metrics && metrics?.apiReads !== 0) this.apiErrors = undefined;
    this.followSyncs(metrics, wasStarted);
    if (metrics && this.metrics && !wasStarted) this.followApi(metrics, this.metrics, now);
    this.metrics = metrics;
    this.unansweredSince = undefined;
    const [oldest] = [...this.pending.values()].sort((a, b) => a.since - b.since);
    const trouble = this.troubleNow(healthy, now);
    this.known = {
      trouble: trouble && { ...trouble, since: this.known?.trouble?.since ?? trouble.since },
      answeredAt: now,
      startedAt: metrics?.startedAt,
      syncedAt: (oldest?.syncedAt ?? Math.max(0, ...(metrics?.loops ?? []).map((loop) => loop.syncedAt))) || undefined,
      pendingSince: oldest?.since,
      failedSyncs: metrics?.failedSyncs,
      healthy,
      apiError: this.apiErrors?.code,
      withoutLocalEndpoints: metrics?.withoutLocalEndpoints,
    };
  }

  /** The page gives the time of the latest change alone, so the first one seen since the last sync is kept. */
  private followSyncs(metrics: ProxyMetrics | undefined, wasStarted: boolean): void {
    const before = this.pending;
    this.pending = new Map();
    if (!metrics) return;
    for (const { name, queuedAt, syncedAt } of metrics.loops) {
      if (queuedAt <= syncedAt) continue;
      const known = wasStarted ? undefined : before.get(name);
      if (known?.syncedAt === syncedAt) {
        this.pending.set(name, { ...known, isConfirmed: true });
        continue;
      }
      const patienceMs = syncedAt > 0 ? PATIENCE_MS.sync + 2 * metrics.syncMs : PATIENCE_MS.firstSync;
      this.pending.set(name, { syncedAt, since: queuedAt, patienceMs, isConfirmed: false });
    }
  }

  private followApi(metrics: ProxyMetrics, before: ProxyMetrics, now: number): void {
    const [code] = Object.entries(metrics.apiErrors).find(([key, count]) => count > (before.apiErrors[key] ?? 0)) ?? [];
    const isExcused = this.known?.trouble?.kind !== 'no_api' && this.apiFailedAt >= (this.known?.answeredAt ?? now);
    if (metrics.apiReads > before.apiReads || isExcused) this.apiErrors = undefined;
    else if (code) this.apiErrors = { first: this.apiErrors?.first ?? now, last: now, code };
    else if (this.apiErrors && now - this.apiErrors.last > API_ERRORS_END_MS) this.apiErrors = undefined;
  }

  private lateAt({ since, syncedAt, patienceMs }: Pending): number {
    return Math.max(since, syncedAt > 0 ? 0 : this.apiFailedAt) + patienceMs;
  }

  private troubleNow(healthy: boolean | undefined, now: number): ProxyState['trouble'] {
    const standing = this.known?.trouble;
    // A restart, of kube-proxy or of the agent, mends nothing until a sync has succeeded.
    const goesOn = ({ syncedAt }: Pending): boolean => standing?.kind === 'late' && syncedAt < standing.since;
    const late = [...this.pending.values()].find((one) => goesOn(one) || (one.isConfirmed && now >= this.lateAt(one)));
    if (late) return { kind: 'late', since: late.since };
    if (healthy === false) return { kind: this.metrics ? 'unhealthy' : 'late', since: now };
    const { first, last } = this.apiErrors ?? { first: 0, last: 0 };
    return last - first >= PATIENCE_MS.api ? { kind: 'no_api', since: first } : undefined;
  }

  private waitMs(): number {
    if (!this.known) return READ_MS.neverSeen;
    if (this.known.trouble) return READ_MS.inTrouble;
    if (this.unansweredSince !== undefined || this.apiErrors) return READ_MS.inDoubt;
    const untilLate = [...this.pending.values()].map((one) => this.lateAt(one) - Date.now());
    return Math.max(Math.min(READ_MS.calm, ...untilLate), READ_MS.inDoubt);
  }
}
