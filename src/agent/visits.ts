// One slot that visits the user's targets that other nodes probe, and the list of those that must stay in the plan.
import type { Check } from '../engine/check.ts';
import { nodesNamed } from '../engine/explain/cause.ts';
import { dutyFor, nameInLine } from '../engine/plan/duty.ts';
import type { PlanInput } from '../engine/plan/input.ts';
import type { Plan, VisitedTarget } from '../engine/plan/plan.ts';
import { HORIZON_MS, type Series } from '../engine/results/series.ts';
import { partsOfKey } from '../engine/track/finding-checks.ts';
import type { Holdover } from '../engine/track/holdover.ts';
import type { Outcome } from '../model/check.ts';
import type { Observation } from '../model/observation.ts';
import { serviceKey } from '../paths/services/pace.ts';

/** Of the targets that failed a visit. With so many, the visits pause, and the agent's cost stays flat. */
const MOST_STAYS = 32;

export interface VisitsOptions {
  /** It makes at most one visit in this time. */
  intervalMs: number;
  node: string;
  probe(check: Check): Promise<Outcome>;
  /** False if the check is known to be barred. */
  isWanted(check: Check): boolean;
}

type Held = Pick<Holdover, 'held' | 'awaited'>;

const hasFailedLately = ({ attempts }: Observation, now: number): boolean =>
  attempts.at(-1)?.reason !== undefined || attempts.some(({ at, reason }) => reason && now - at < HORIZON_MS);

/** It exports nothing. */
export class Visits {
  /** By their names in the line: the targets that fail on this node, or may. */
  failing = new Set<string>();
  /** The Services that it only visits. */
  services: string[] = [];
  /** All of the user's targets, and those that are in the plan whether they fail or not. */
  private names = new Set<string>();
  private regular = new Set<string>();
  private turns = new Map<string, { visit: VisitedTarget; due: number }>();
  /** By name, when a visit failed. */
  private readonly failedAt = new Map<string, number>();
  private timer: NodeJS.Timeout | undefined;
  private readonly options: VisitsOptions;

  constructor(options: VisitsOptions) {
    this.options = options;
  }

  follow({ checks, visits }: Pick<Plan, 'checks' | 'visits'>, input: PlanInput, now: number): void {
    const services = input.settings.services.map(serviceKey);
    this.services = services.filter((name) => dutyFor(input, name) === 'visits');
    this.names = new Set([
      ...input.inventory.services.map(serviceKey),
      ...input.settings.custom.map(({ name }) => name),
    ]);
    this.regular = new Set(checks.flatMap(({ use, target }) => (use === 'ratio' ? nameInLine(target) : [])));
    // Each first comes at a random time, so that the agents' visits to one target are spread out.
    const dueOf = ({ id, intervalMs }: VisitedTarget): number =>
      Math.min(this.turns.get(id)?.due ?? now + Math.random() * intervalMs, now + intervalMs);
    this.turns = new Map(visits.map((visit) => [visit.id, { visit, due: dueOf(visit) }]));
    if (visits.length === 0) this.stop();
    else if (!this.timer) this.wait();
  }

  /** What `failing` adds to the plan. */
  stays(): string[] {
    return [...this.failing].filter((name) => !this.regular.has(name)).sort();
  }

  /** `observations` are those of this node's two agents: each needs the other's results to compare with. */
  review(series: Iterable<Series>, observations: Observation[], holdover: Held, now: number): void {
    if (this.names.size === 0) return;
    const failing = new Set(
      observations.filter((one) => hasFailedLately(one, now)).map((one) => nameInLine(one.target)),
    );
    const untried = new Set<string>();
    for (const { check, tried, excluded, excused, isLeftToPeers } of series) {
      if (excluded) continue;
      if (excused || isLeftToPeers) failing.add(nameInLine(check.target));
      if (!tried && this.failedAt.size > 0) untried.add(nameInLine(check.target));
    }
    // On a tight budget its first probe can take minutes to come.
    for (const [name, since] of this.failedAt) {
      const isOpen = now - since < HORIZON_MS || untried.has(name) || failing.has(name);
      if (!isOpen) this.failedAt.delete(name);
    }
    const all = [...failing, ...this.failedAt.keys(), ...this.heldFor(holdover)];
    this.failing = new Set(all.map(nameInLine).filter((name) => this.names.has(name)));
  }

  /** One out of turn, whose outcome only the caller gets. */
  visit(check: Check): Promise<Outcome> {
    return this.options.probe(check);
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  /** A finding from before a restart ends only when its checks pass. One that is known from an Event lists none. */
  private heldFor({ held, awaited }: Held): string[] {
    return [
      ...[...awaited].map((key) => partsOfKey(key).target),
      ...held.flatMap((finding) => {
        if (finding.subjectKind === 'check') return finding.subject;
        if (!nodesNamed(finding).includes(this.options.node)) return [];
        return [...this.names].filter((name) =>
          [`${name}:`, `${name},`].some((word) => finding.summary.includes(word)),
        );
      }),
    ];
  }

  private wait(): void {
    this.timer = setTimeout(() => {
      this.wait();
      this.visitNext();
    }, this.options.intervalMs);
  }

  private visitNext(): void {
    const now = performance.now();
    let next: { visit: VisitedTarget; due: number } | undefined;
    for (const turn of this.turns.values()) if (turn.due <= (next?.due ?? now)) next = turn;
    if (!next || this.failedAt.size >= MOST_STAYS) return;
    next.due = now + next.visit.intervalMs;
    const check = next.visit.check();
    if (!check || !this.options.isWanted(check)) return;
    void this.options.probe(check).then((outcome) => {
      if (!outcome.ok && !outcome.discard) this.failedAt.set(nameInLine(check.target), performance.now());
    });
  }
}
