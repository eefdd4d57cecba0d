import {
  REPORT_VERSION,
  type AgentApi,
  type AgentReport,
  type ClusterReport,
  type MetricsState,
  type NodeSummary,
  type Report,
} from '../model/report.ts';
import { isSecondary } from '../model/terms.ts';
import { VERSION } from '../util/version.ts';
import { checkReports, linksOf, ratioMetrics } from '../results/tables.ts';
import type { Agent } from './agent.ts';
import { askCluster } from './fan-out.ts';
import { writeSnapshot } from './snapshot.ts';

/** However many ask, the other agents are asked no more often than this. */
const SIBLING_CACHE_MS = 900;
const CLUSTER_CACHE_MS = 2000;
const STARVED_NOTICE_MS = 60_000;
const STARVED =
  'This agent ran out of file descriptors, ports or memory, and discarded the probes that it spoiled. Raise its limits.';

/** What the process around the agent knows. */
export interface Surroundings {
  notices: string[];
  lastProbedAt(): number;
  renderMetrics(): Promise<string>;
}

const longestWindow = ({ prober, options }: Agent): number =>
  Math.max(
    options.settings.window,
    ...[...prober.results.series.values()]
      .filter(({ check }) => check.use === 'ratio' && check.path !== 'custom' && !isSecondary(check.path))
      .map(({ windowMs }) => windowMs),
  ) / 1000;

export function metricsState(agent: Agent, surroundings: Surroundings): MetricsState {
  const {
    prober: { results, scheduler },
    options,
  } = agent;
  const { node, zone, nodeCount } = options.source.current();
  const now = performance.now();
  const expiries = [...results.series.values()].flatMap(({ certificateExpiry }) => certificateExpiry ?? []);
  return {
    node,
    zone,
    variant: options.settings.variant,
    ...ratioMetrics(results, now),
    findings: agent.analyst.decision.findings,
    notChecked: agent.analyst.notChecked,
    discarded: results.discarded,
    inventory: options.source.freshness(),
    clusterNodes: nodeCount,
    windowSeconds: longestWindow(agent),
    certificateExpiry: expiries.length > 0 ? Math.min(...expiries) / 1000 : undefined,
    icmpAvailable: options.icmpFamilies.length > 0,
    lastProbedSeconds: (now - surroundings.lastProbedAt()) / 1000,
    extraProbes: scheduler.extraProbes,
    diagnosisErrors: agent.analyst.errors,
  };
}

export function agentApi(agent: Agent, surroundings: Surroundings): AgentApi {
  const {
    prober,
    sibling,
    analyst,
    options: { settings, source, ask },
  } = agent;
  let cluster: { answer: Promise<ClusterReport>; freshUntil: number } | undefined;

  const ownReport = (now: number): AgentReport => ({
    variant: settings.variant,
    version: VERSION,
    windowSeconds: longestWindow(agent),
    inventory: source.freshness(),
    notices: [...surroundings.notices, ...(now - prober.starvedAt < STARVED_NOTICE_MS ? [STARVED] : [])],
    checks: checkReports(prober.results, now),
    notChecked: analyst.notChecked,
    platform: analyst.platform(now),
  });

  async function report(): Promise<Report> {
    await sibling.consult(SIBLING_CACHE_MS);
    const now = performance.now();
    const other = sibling.latest(now)?.report;
    const { node, zone } = source.current();
    const agents = [ownReport(now), ...(other ? [other] : [])].sort(
      (a, b) => Number(a.variant === 'pod') - Number(b.variant === 'pod'),
    );
    return {
      version: REPORT_VERSION,
      node,
      zone,
      time: new Date().toISOString(),
      ...agent.verdict(),
      notChecked: agents.flatMap(({ notChecked = [] }) => notChecked),
      platform: analyst.platform(now),
      agents,
      missing: other ? [] : [{ variant: sibling.variant, why: sibling.problem }],
    };
  }

  async function summary(): Promise<NodeSummary> {
    const { version, node, zone, status, settled, findings, notChecked, agents } = await report();
    return {
      version,
      node,
      zone,
      status,
      settled,
      findings,
      notChecked,
      links: agents.flatMap(({ variant, checks }) => linksOf(variant, checks)),
    };
  }

  async function fanOut(): Promise<ClusterReport> {
    const startedAt = performance.now();
    const own = await summary();
    const inventory = source.current();
    // An agent that is leaving can still answer, and one that vanished while failing must be listed as silent.
    const retained = prober.roster.retained();
    const agents = [
      ...inventory.agents.filter(({ node }) => !prober.roster.isDeleted(node)),
      ...prober.agents.filter(({ node }) => retained.includes(node)),
    ];
    const answer = await askCluster({ inventory, agents, own, cap: settings.fanOut, startedAt, ask });
    return { ...answer, platform: analyst.platform(performance.now()) };
  }

  return {
    report,
    summary,
    cluster() {
      if (cluster && performance.now() < cluster.freshUntil) return cluster.answer;
      const entry = {
        freshUntil: Infinity,
        answer: fanOut().finally(() => {
          entry.freshUntil = performance.now() + CLUSTER_CACHE_MS;
        }),
      };
      return (cluster = entry).answer;
    },
    snapshot() {
      const now = performance.now();
      // Being asked is how an agent learns that the other may be in trouble.
      void sibling.refresh(SIBLING_CACHE_MS);
      return writeSnapshot(prober, ownReport(now), analyst.facts(now), now);
    },
    state: () => ({ version: REPORT_VERSION, node: prober.inventory.node, state: agent.options.network?.state() }),
    inventory: () => ({ version: REPORT_VERSION, inventory: source.current(), freshness: source.freshness() }),
    history: () => ({
      node: prober.inventory.node,
      variant: settings.variant,
      time: new Date().toISOString(),
      ...agent.journal.history(),
    }),
    recording: () => agent.options.recorder?.document(prober.inventory.node, settings.variant, performance.now()),
    metrics: () => surroundings.renderMetrics(),
    ready: () => true,
  };
}
