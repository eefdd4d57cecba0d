import { warningTargets } from '../engine/evidence.ts';
import { isFailing } from '../engine/observations.ts';
import { checkReports, linksOf, sharedLinksOf } from '../engine/results/tables.ts';
import { foldedTo } from '../engine/track/fold.ts';
import type { History } from '../model/history.ts';
import type { AgentInfo } from '../model/inventory.ts';
import {
  REPORT_VERSION,
  type AgentReport,
  type ClusterReport,
  type NodeSummary,
  type Report,
} from '../model/report.ts';
import type { AgentApi, NodeAnswer } from '../model/agent-api.ts';
import { listedLines } from '../model/not-checked.ts';
import { envelope } from '../peers/protocol.ts';
import { REGISTRY } from '../registry.ts';
import { messageOf } from '../util/errors.ts';
import { VERSION } from '../util/version.ts';
import type { Agent } from './agent.ts';
import { withApplicationPath } from './applications.ts';
import { latestProbe } from './check-witnesses.ts';
import { clusterHistory } from './cluster-history.ts';
import { askCluster, withinSize } from './cluster-report.ts';
import { followLead, followLeads } from './follow-leads.ts';
import { historyRecords } from './history-exchange.ts';
import { withAllCommands, withLocalCommands } from './local-commands.ts';
import { LEAD_KINDS } from './leads.ts';
import { longestWindow } from './metrics-state.ts';
import { NODE_HISTORY, NODE_REPORT, type NodeDocument, NodeReports } from './node-reports.ts';
import { nodePaths, pathReports, withWatchedPath } from './path-reports.ts';
import { rarePaths } from './rare-paths.ts';
import { sharedAnswer } from './shared-answer.ts';
import { writeSnapshot } from './snapshot.ts';

/** However many ask, the other agents are asked no more often than this. */
const SIBLING_CACHE_MS = 900;
const CLUSTER_CACHE_MS = 2000;
/** With those that the rest are folded into, they stay within what a reader takes. */
const MOST_LISTED = 250;
const STARVED_NOTICE_MS = 60_000;
const STARVED =
  'This agent ran out of file descriptors, ports or memory, and discarded the probes that it spoiled. Raise its limits.';

/** What the process around the agent knows. */
export interface ProcessState {
  notices: string[];
  lastProbedAt(): number;
  renderMetrics(): Promise<string>;
}

export function agentApi(agent: Agent, processState: ProcessState): AgentApi {
  const {
    prober,
    sibling,
    analyst,
    options: { settings, source, ask },
  } = agent;
  const nodeReports = new NodeReports(ask);

  function ownReport(now: number): AgentReport {
    const checks = checkReports(prober.results, now);
    const paths = withWatchedPath(pathReports(checks, analyst.notChecked, prober.unplanned), analyst, now);
    return {
      variant: settings.variant,
      version: VERSION,
      windowSeconds: longestWindow(agent),
      inventory: source.freshness(),
      notices: [...processState.notices, ...(now - prober.starvedAt < STARVED_NOTICE_MS ? [STARVED] : [])],
      checks,
      notChecked: listedLines(analyst.notChecked),
      paths: withApplicationPath(paths, analyst.applications),
      applications: analyst.applications?.isInUse ? analyst.applications.reports() : undefined,
      platform: analyst.platform(now),
    };
  }

  async function report(): Promise<Report> {
    await Promise.all([sibling.refreshForReader(SIBLING_CACHE_MS), agent.handover.informedSoon()]);
    const now = performance.now();
    const other = sibling.latest(now)?.report;
    const { node, zone } = source.current();
    const verdict = agent.verdict();
    const agents = [ownReport(now), ...(other ? [other] : [])].sort(
      (a, b) => Number(a.variant === 'pod') - Number(b.variant === 'pod'),
    );
    return {
      version: REPORT_VERSION,
      node,
      zone,
      time: new Date().toISOString(),
      ...verdict,
      findings: foldedTo(MOST_LISTED, verdict.findings),
      notChecked: agents.flatMap(({ notChecked = [] }) => notChecked),
      paths: nodePaths(agents),
      applications: agents.find(({ applications }) => applications)?.applications,
      platform: analyst.platform(now),
      agents,
      missing: other ? [] : [{ variant: sibling.variant, why: sibling.problem }],
    };
  }

  async function summary(): Promise<NodeSummary> {
    const { node, zone, status, settled, findings, notChecked, paths, applications, agents } = await report();
    return withinSize({
      node,
      zone,
      status,
      settled,
      findings,
      notChecked,
      paths,
      applications,
      rarePaths: rarePaths(prober),
      links: agents.flatMap(({ variant, checks }) => linksOf(variant, checks, REGISTRY)),
      shared: agents.flatMap(({ variant, checks }) => sharedLinksOf(variant, checks, REGISTRY)),
    });
  }

  /** An agent that is leaving can still answer, and one that vanished while failing must be listed as silent. */
  function knownAgents(): AgentInfo[] {
    const retained = prober.membership.retained();
    return [
      ...source.current().agents.filter(({ node }) => !prober.membership.isDeleted(node)),
      ...prober.agents.filter(({ node }) => retained.includes(node)),
    ];
  }

  async function askNode<T extends { node: string }>(name: string, wanted: NodeDocument<T>): Promise<NodeAnswer<T>> {
    const agents = knownAgents().filter(({ node }) => node === name);
    if (agents.length === 0) return { outcome: 'not_in_inventory' };
    try {
      const theirs = await nodeReports.of(name, agents, wanted);
      return theirs ? { outcome: 'answered', report: theirs } : { outcome: 'busy' };
    } catch (error) {
      const askedBy = source.current().node;
      return { outcome: 'silent', why: messageOf(error), askedBy, findings: agent.verdict().findings };
    }
  }

  async function nodeAnswer(name: string): Promise<NodeAnswer> {
    if (name === source.current().node) return { outcome: 'answered', report: await report() };
    const answer = await askNode(name, NODE_REPORT);
    if (answer.outcome !== 'answered') return answer;
    const evidence = analyst.ownEvidence(performance.now());
    const findings = answer.report.findings.map((finding) => withLocalCommands(finding, name, evidence));
    return { ...answer, report: { ...answer.report, findings } };
  }

  const history = (): History => ({
    node: prober.inventory.node,
    variant: settings.variant,
    ...agent.journal.history(),
  });

  async function cluster(): Promise<ClusterReport> {
    const startedAt = performance.now();
    const own = await summary();
    const inventory = source.current();
    const agents = knownAgents();
    const answer = await askCluster({
      inventory,
      agents,
      own,
      cap: settings.fanOut,
      startedAt,
      ask,
      witnesses: [...prober.leads.witnesses],
      followLeads: () => followLeads(agent),
    });
    const now = performance.now();
    const findings = withAllCommands(answer.findings, () => analyst.ownEvidence(now), own.findings);
    return { ...answer, findings, platform: analyst.platform(now) };
  }

  const toAgent = (message: object): object => envelope(source.current(), message);

  /** All who follow a lead through this agent share one question. A lead that is lost gives no witness. */
  const leadAnswers = new Map<string, () => Promise<object>>(
    LEAD_KINDS.map((kind) => [
      kind,
      sharedAnswer(async () => {
        const witness = await (followLead(agent, kind) ?? summary()).catch(() => undefined);
        return { witness: witness && envelope(witness, { ...witness, links: [], shared: undefined }) };
      }, 0),
    ]),
  );

  return {
    report,
    summary: async () => toAgent(await summary()),
    lead: async (kind) => toAgent((await leadAnswers.get(kind)?.()) ?? {}),
    cluster: sharedAnswer(cluster, CLUSTER_CACHE_MS),
    nodeNames: () => new Set([source.current().node, ...knownAgents().map(({ node }) => node)]),
    node: nodeAnswer,
    snapshot() {
      const now = performance.now();
      // Being asked is how an agent learns that the other may be in trouble.
      void sibling.refresh(SIBLING_CACHE_MS);
      const interest = {
        warnings: warningTargets({ settings, inventory: prober.inventory }),
        failingThere: new Set(
          sibling
            .latest(now)
            ?.observations.filter(isFailing)
            .map(({ target }) => target),
        ),
      };
      const snapshot = writeSnapshot(prober, ownReport(now), analyst.facts(now), now, interest, agent.isAwaited);
      return toAgent({ ...snapshot, readings: analyst.readings });
    },
    handover: (name) => toAgent(agent.handover.message(name, performance.now())),
    traffic: (question) => toAgent(analyst.traffic?.answer(question, performance.now()) ?? {}),
    check: (code) => toAgent(latestProbe(prober.results.series.values(), code, performance.now())),
    state: () => toAgent(agent.options.network?.state() ?? {}),
    inventory: () => toAgent({ inventory: source.current(), freshness: source.freshness() }),
    history,
    nodeHistory: async (name) =>
      name === source.current().node ? { outcome: 'answered', report: history() } : askNode(name, NODE_HISTORY),
    clusterHistory: sharedAnswer(() => clusterHistory(agent), CLUSTER_CACHE_MS),
    incidents: (which) => toAgent(historyRecords(agent, which)),
    recording: () => agent.options.recorder?.document(prober.inventory.node, settings.variant, performance.now()),
    metrics: () => processState.renderMetrics(),
    ready: () => true,
  };
}
