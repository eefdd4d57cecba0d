// In a large cluster no peer is likely to probe the same check of the user's. So where one fails only for this node's
// pods, the host agent finds some nodes that probe it often, and asks them how it goes there.
import * as v from 'valibot';
import type { CustomCheck } from '../config/custom-checks.ts';
import type { Settings } from '../config/schema.ts';
import { sureProbersAmong } from '../discovery/cluster-wide/pool.ts';
import type { Check } from '../engine/check.ts';
import type { RawEvidence } from '../engine/evidence.ts';
import { isFailing, streakOf } from '../engine/observations.ts';
import { agentOn } from '../engine/plan/input.ts';
import { probersKnown } from '../engine/plan/probers.ts';
import type { Series } from '../engine/results/series.ts';
import type { AgentInfo, InventorySource } from '../model/inventory.ts';
import type { Observation } from '../model/observation.ts';
import type { CheckElsewhere } from '../model/readings.ts';
import { amount, maybe } from '../model/schema-parts.ts';
import { RAREST_PROBE_MS } from '../paths/custom/egress.ts';
import { CUSTOM } from '../paths/custom/index.ts';
import { isForAll } from '../paths/custom/nodes.ts';
import { targetCode } from '../peers/peer-report.ts';
import { messageFrom } from '../peers/protocol.ts';
import { distinct } from '../util/groups.ts';
import { endpointsOf, type AskAgent } from './agent-client.ts';
import type { Prober } from './prober.ts';

const QUESTION = { timeoutMs: 1500, maxBytes: 4096 };
const MOST_ASKED = 3;
const GAP_MS = 3000;
/** A fault of all pods may get to one node a moment before the next. */
const MARGIN_MS = 2000;

/** The answer on /v1/check. */
const latestProbeSchema = v.object({
  runsIt: v.boolean(),
  latest: maybe(v.object({ ageMs: amount, passed: v.boolean() })),
});
type LatestProbe = v.InferOutput<typeof latestProbeSchema>;

const seriesOf = (all: Iterable<Series>, code: string): Series | undefined =>
  [...all].find(({ check }) => check.definition === CUSTOM && `${targetCode(check.target)}` === code);

/** `code` stands for the check's name. Nothing is sent for it. */
export function latestProbe(all: Iterable<Series>, code: string, now: number): LatestProbe {
  const series = seriesOf(all, code);
  if (series?.isLeftToPeers) return { runsIt: true, latest: { ageMs: 0, passed: false } };
  const last = series?.attempts.at(-1);
  const latest = last && { ageMs: Math.max(0, Math.round(now - last.at)), passed: !last.reason };
  return { runsIt: series !== undefined, latest };
}

interface Case {
  /** Of its first failure, which may be from before this agent started. */
  since: number;
  openedAt: number;
  /** Those to ask. It gives none if the node itself fails too. */
  witnesses?: Promise<AgentInfo[]>;
  isClosed?: boolean;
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
  private readonly prober: Prober;

  constructor(options: WitnessOptions, prober: Prober) {
    this.options = options;
    this.prober = prober;
  }

  get results(): CheckElsewhere[] | undefined {
    const all = [...this.cases.values()].flatMap(({ result }) => result ?? []);
    return all.length > 0 ? all : undefined;
  }

  review({ observations, inventory: { node, groups } }: RawEvidence, now: number): void {
    const own = groups ? observations.filter((one) => one.path === CUSTOM.name && one.source === node) : [];
    const failing = own.filter((one) => one.variant === 'pod' && isFailing(one));
    const opened = (one: Observation): Case => ({ since: streakOf(one)[0]?.at ?? now, openedAt: now });
    this.cases = new Map(failing.map((one) => [one.target, this.cases.get(one.target) ?? opened(one)]));
    let room = now - this.askedAt >= GAP_MS ? MOST_ASKED : 0;
    for (const [name, one] of this.cases) {
      const custom = this.options.settings.custom.find((known) => known.name === name);
      one.isClosed ||= !custom || custom.variant !== undefined || now - one.openedAt > RAREST_PROBE_MS;
      if (one.isClosed) one.result = { check: name, passesOn: one.result?.passesOn };
      if (one.isClosed || !custom || now < one.since + MARGIN_MS || room === 0) continue;
      const series = seriesOf(this.prober.results.series.values(), `${targetCode(name)}`);
      one.witnesses ??= series && this.witnessesOf(custom, series.check);
      if (!one.witnesses) continue;
      room--;
      this.askedAt = now;
      void one.witnesses.then((witnesses) => this.inquire(custom, witnesses, one));
    }
  }

  private async inquire(custom: CustomCheck, witnesses: AgentInfo[], one: Case): Promise<void> {
    const check = custom.name;
    const askedAt = performance.now();
    const words = await Promise.all(
      witnesses.slice(0, MOST_ASKED).map(async (agent) => {
        const question = { ...QUESTION, route: `/v1/check?${targetCode(check)}` };
        const read = messageFrom(agent.node, latestProbeSchema);
        const answer = await this.options.ask(endpointsOf(agent), { ...question, read }).catch(() => undefined);
        const isNews = answer?.latest && askedAt - answer.latest.ageMs > one.since + MARGIN_MS;
        return { node: agent.node, runsIt: answer?.runsIt, passed: isNews ? answer.latest?.passed : undefined };
      }),
    );
    if (one.isClosed) return;
    const passesOn = words.find(({ passed }) => passed)?.node;
    const failed = words.filter(({ passed }) => passed === false);
    // Peers probe too rarely to wait for all of them.
    const isDecided = isForAll(custom)
      ? failed.length > 0 || words.every(({ runsIt }) => runsIt === false)
      : failed.length === words.length;
    if (passesOn ?? isDecided) [one.result, one.isClosed] = [{ check, passesOn }, true];
    else if (isForAll(custom) && words.some(({ runsIt }) => runsIt)) one.result = { check, isAwaited: true };
  }

  /** On a tight budget the node's own turn is minutes away, so it makes one visit at once. */
  private async witnessesOf(custom: CustomCheck, check: Check): Promise<AgentInfo[]> {
    const { source } = this.options;
    if (!(await this.prober.visits.visit(check)).ok) return [];
    const lastGroup = (await source.readLastGroup?.().catch(() => undefined)) ?? [];
    if (!isForAll(custom)) return probersKnown(source.current(), lastGroup, check.target);
    // That watcher keeps the full rate, unless a nodeSelector leaves it out.
    const [watcher] = sureProbersAmong(lastGroup);
    const { agents, peers, inventory } = this.prober;
    return distinct(watcher ? [watcher, ...peers] : peers)
      .filter((node) => node !== inventory.node)
      .flatMap((node) => agentOn([...lastGroup, ...agents], node, 'pod') ?? []);
  }
}
