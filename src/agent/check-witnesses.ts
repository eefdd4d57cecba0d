// In a large cluster no peer is likely to probe the same check of the user's. So where one fails only for this node's
// pods, the pod agent finds some of its probers, and asks them how it goes there.
import * as v from 'valibot';
import type { Settings } from '../config/schema.ts';
import type { RawEvidence } from '../engine/evidence.ts';
import { isFailing, streakOf } from '../engine/observations.ts';
import { probersKnown } from '../engine/plan/probers.ts';
import type { Series } from '../engine/results/series.ts';
import type { AgentInfo, InventorySource } from '../model/inventory.ts';
import type { Observation } from '../model/observation.ts';
import type { CheckElsewhere } from '../model/readings.ts';
import { amount, maybe } from '../model/schema-parts.ts';
import { CUSTOM } from '../paths/custom/index.ts';
import { isForAll } from '../paths/custom/nodes.ts';
import { targetCode } from '../peers/peer-report.ts';
import { messageFrom } from '../peers/protocol.ts';
import { endpointsOf, type AskAgent } from './agent-client.ts';

const QUESTION = { timeoutMs: 1500, maxBytes: 4096 };
const MOST_ASKED = 3;
const GAP_MS = 3000;
/** A prober's next probe has come by then. */
const PATIENCE_MS = 120_000;
/** A fault of all pods may get to one node a moment before the next. */
const MARGIN_MS = 2000;

/** The answer on /v1/check. */
const latestProbeSchema = v.object({ latest: maybe(v.object({ ageMs: amount, passed: v.boolean() })) });
type LatestProbe = v.InferOutput<typeof latestProbeSchema>;

/** `code` stands for the check's name. Nothing is sent for it. */
export function latestProbe(all: Iterable<Series>, code: string, now: number): LatestProbe {
  const series = [...all].find(({ check }) => check.definition === CUSTOM && `${targetCode(check.target)}` === code);
  const last = series?.attempts.at(-1);
  return { latest: last && { ageMs: Math.max(0, Math.round(now - last.at)), passed: !last.reason } };
}

interface Case {
  since: number;
  firstAskedAt?: number;
  probers?: Promise<AgentInfo[]>;
  /** It lasts as long as the failures do. */
  result?: CheckElsewhere;
}

interface WitnessOptions {
  settings: Settings;
  source: InventorySource;
  ask: AskAgent;
}

export class CheckWitnesses {
  /** By the check's name. */
  private cases = new Map<string, Case>();
  private askedAt = -Infinity;
  private readonly options: WitnessOptions;

  constructor(options: WitnessOptions) {
    this.options = options;
  }

  get results(): CheckElsewhere[] | undefined {
    const all = [...this.cases.values()].flatMap(({ result }) => result ?? []);
    return all.length > 0 ? all : undefined;
  }

  review({ observations, inventory: { node, groups } }: RawEvidence, now: number): void {
    const { settings } = this.options;
    const own = groups ? observations.filter((one) => one.path === CUSTOM.name && one.source === node) : [];
    const failing = own.filter((one) => one.variant === 'pod' && isFailing(one));
    const opened = (one: Observation): Case => ({ since: streakOf(one)[0]?.at ?? now });
    this.cases = new Map(failing.map((one) => [one.target, this.cases.get(one.target) ?? opened(one)]));
    const isDue = now - this.askedAt >= GAP_MS;
    let asked = 0;
    for (const [name, one] of this.cases) {
      if (one.result) continue;
      const custom = settings.custom.find((known) => known.name === name);
      const last = own.find(({ target, variant }) => target === name && variant === 'host')?.attempts.at(-1);
      const passesFromHost = last !== undefined && !last.reason && last.at > one.since + MARGIN_MS;
      // Every peer is a witness of a check that all nodes run.
      const isFutile = !custom || custom.variant !== undefined || isForAll(custom);
      if (isFutile || now - (one.firstAskedAt ?? now) > PATIENCE_MS) one.result = { check: name };
      else if (isDue && passesFromHost && asked++ < MOST_ASKED) void this.inquire(name, one, now);
    }
  }

  private async inquire(check: string, one: Case, now: number): Promise<void> {
    this.askedAt = now;
    one.firstAskedAt ??= now;
    const probers = await (one.probers ??= this.probersOf(check));
    const words = await Promise.all(
      probers.map(async (agent) => {
        const question = { ...QUESTION, route: `/v1/check?${targetCode(check)}` };
        const read = messageFrom(agent.node, latestProbeSchema);
        const answer = await this.options.ask(endpointsOf(agent), { ...question, read }).catch(() => undefined);
        const isNews = answer?.latest && now - answer.latest.ageMs > one.since + MARGIN_MS;
        return { node: agent.node, passed: isNews ? answer.latest?.passed : undefined };
      }),
    );
    const passesOn = words.find(({ passed }) => passed)?.node;
    if (passesOn ?? words.every(({ passed }) => passed === false)) one.result ??= { check, passesOn };
  }

  private async probersOf(check: string): Promise<AgentInfo[]> {
    const { source } = this.options;
    const lastGroup = (await source.readLastGroup?.().catch(() => undefined)) ?? [];
    return probersKnown(source.current(), lastGroup, check).slice(0, MOST_ASKED);
  }
}
