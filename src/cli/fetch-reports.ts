import { setTimeout as sleep } from 'node:timers/promises';
import { nodesNamed } from '../engine/explain/cause.ts';
import { messageOf } from '../util/errors.ts';
import { distinct, groupBy, inTurns } from '../util/groups.ts';
import { read, type Reader } from '../model/schema-parts.ts';
import { clusterHistorySchema, type ClusterHistory } from '../model/history.ts';
import type { NamespaceReport } from '../model/namespace.ts';
import { clusterSchema, reportSchema, type ClusterReport, type Report, REPORT_VERSION } from '../model/report.ts';
import { VARIANTS } from '../model/terms.ts';
import { listOf } from '../util/text.ts';
import { namespaceReport } from '../views/namespace-report.ts';
import type { AgentPod, AgentPods } from './agent-pods.ts';
import { MissingRole } from './roles.ts';

const MOST_TRIED = 8;
/** In a large cluster an agent asks only a sample. */
const ENOUGH_ANSWERS = 10;
/** The next agent is tried when the one before has failed, or has taken this long. */
const HEAD_START_MS = 2000;
/** By then both ways to both of a node's agents have been tried, and the other nodes' word that it is down is enough. */
const NODE_SILENT_MS = 5000;

const reportOf =
  <T>(schema: Reader<T>) =>
  (json: unknown): T => {
    const answer = read(schema, json);
    if (answer === undefined) throw new Error('the answer is not a pathprobe report');
    return answer;
  };

/** The first answer that is `enough`, or else all that there were. Throws when there was none. `done` ends the asking. */
export async function askInTurn<T>(
  pods: AgentPods,
  agents: AgentPod[],
  route: Parameters<AgentPods['ask']>[1],
  parse: (json: unknown) => T,
  enough: (answer: T) => boolean,
  done = new AbortController(),
): Promise<[T, ...T[]]> {
  if (agents.length === 0) throw noAgents(pods);
  const answers: T[] = [];
  const failures: { name: string; why: string }[] = [];
  const attempts: Promise<void>[] = [];
  let refusal: MissingRole | undefined;
  const attempt = async (agent: AgentPod): Promise<void> => {
    const answer = parse(await pods.ask(agent, route, done.signal));
    answers.push(answer);
    if (enough(answer)) done.abort();
  };
  for (const agent of sortByPreference(agents)) {
    if (done.signal.aborted || refusal) break;
    attempts.push(
      attempt(agent).catch((error: unknown) => {
        if (error instanceof MissingRole) refusal = error;
        failures.push({ name: agent.name, why: messageOf(error) });
      }),
    );
    await Promise.race([attempts.at(-1), sleep(HEAD_START_MS, undefined, { signal: done.signal }).catch(() => {})]);
  }
  await Promise.all(attempts);
  done.abort();

  const good = answers.find(enough);
  const [first, ...rest] = good ? [good] : answers;
  if (first) return [first, ...rest];
  if (refusal) throw refusal;
  const reasons = groupBy(failures, ({ why }) => why)
    .slice(0, 2)
    .map(
      (group) =>
        `${listOf(
          group.map(({ name }) => name),
          2,
        )}: ${group[0].why}`,
    );
  throw new Error(`no agent answered through the API server. ${reasons.join('; ')}`);
}

/** Ready ones first; and each node once, with the variants in turn, before any node twice. */
function sortByPreference(agents: AgentPod[]): AgentPod[] {
  const nodes = groupBy(agents, ({ node }) => node).map((group, index) => (index % 2 ? group.toReversed() : group));
  return inTurns(nodes)
    .sort((a, b) => Number(b.ready) - Number(a.ready))
    .slice(0, MOST_TRIED);
}

export const noAgents = (pods: AgentPods): Error =>
  new Error(
    `no pathprobe agent is running in the namespace ${pods.namespace}. If it is installed in another, give --agent-namespace`,
  );

export const fetchClusterReport = async (pods: AgentPods): Promise<ClusterReport> =>
  clusterReportFrom(pods, await pods.list());

export async function clusterReportFrom(
  pods: AgentPods,
  agents: AgentPod[],
  done?: AbortController,
): Promise<ClusterReport> {
  // A cut-off agent hears from nobody, and one with no inventory does not even know whom it misses.
  const listed = distinct(agents.filter(({ ready }) => ready).map(({ node }) => node)).length;
  const shareHeard = ({ nodes, total }: ClusterReport): number =>
    (nodes.filter(({ status }) => status !== 'silent').length / Math.max(nodes.length, 1)) *
    Math.min(1, total / Math.max(listed, 1));

  const isEnough = (answer: ClusterReport): boolean => shareHeard(answer) > 0.5 && answer.status !== 'unknown';
  const answers = await askInTurn(pods, agents, '/v1/cluster', reportOf(clusterSchema), isEnough, done);
  const best = answers.reduce((a, b) => (shareHeard(b) > shareHeard(a) ? b : a));
  // A fault that a minority sees is still a fault; its word that all is well is not enough.
  return shareHeard(best) < 0.5 && best.status !== 'failing' ? { ...best, status: 'unknown' } : best;
}

/** Where a sample may lack the namespace's findings, it adds those of further agents, each of which asks other nodes. */
export async function fetchNamespaceReport(pods: AgentPods, namespace: string): Promise<NamespaceReport> {
  const first = await fetchClusterReport(pods);
  const more = new Set<ClusterReport>();
  const report = (): NamespaceReport => namespaceReport(namespace, [first, ...more]);
  const isEnough = ({ asked, total, complete, applications, findings }: NamespaceReport): boolean =>
    asked >= total || (complete && applications.length > 0) || findings.some(({ severity }) => severity === 'critical');
  const add = (answer: ClusterReport): boolean => {
    more.add(answer);
    return isEnough(report());
  };
  if (!first.complete && !isEnough(report()))
    await askInTurn(pods, await pods.list(), '/v1/cluster', reportOf(clusterSchema), add).catch(() => {});
  return report();
}

export async function fetchHistory(pods: AgentPods): Promise<ClusterHistory> {
  // A cut-off agent lacks what the others have seen meanwhile.
  const isEnough = ({ answered, total }: ClusterHistory): boolean => answered > Math.min(total / 2, ENOUGH_ANSWERS);
  const answers = await askInTurn(
    pods,
    await pods.list(),
    '/v1/cluster/history',
    reportOf(clusterHistorySchema),
    isEnough,
  );
  return answers.reduce((a, b) => (b.answered > a.answered ? b : a));
}

/** What the other nodes say of one that cannot speak for itself, if they hold something critical against it. */
async function reportFromOtherNodes(pods: AgentPods, node: string, done: AbortController): Promise<Report | undefined> {
  const why = 'it did not answer; the findings are those of the other nodes.';
  const cluster = await pods
    .list()
    .then((agents) => clusterReportFrom(pods, agents, done))
    .catch(() => undefined);
  const findings = cluster?.findings.filter((finding) => nodesNamed(finding).includes(node)) ?? [];
  if (!cluster || !findings.some(({ severity }) => severity === 'critical')) return undefined;
  return {
    version: REPORT_VERSION,
    node,
    zone: cluster.nodes.find((entry) => entry.node === node)?.zone ?? '',
    time: cluster.time,
    status: 'failing',
    settled: true,
    findings,
    agents: [],
    missing: VARIANTS.map((variant) => ({ variant, why })),
  };
}

export async function fetchNodeReport(pods: AgentPods, node: string): Promise<Report> {
  const agents = await pods.list(node);
  const [ofNode, ofOthers] = [new AbortController(), new AbortController()];
  let fromOthers: Promise<Report | undefined> | undefined;
  const askOthers = (): Promise<Report | undefined> => (fromOthers ??= reportFromOtherNodes(pods, node, ofOthers));
  // In an outage they take seconds too, so they are asked while the node still has time.
  const headStart = setTimeout(() => void askOthers(), HEAD_START_MS);
  const patience = setTimeout(() => void askOthers().then((report) => report && ofNode.abort()), NODE_SILENT_MS);
  try {
    if (agents.length === 0)
      throw new Error(`no pathprobe agent of the namespace ${pods.namespace} is running on a node named ${node}`);
    const isWhole = ({ missing }: Report): boolean => missing.length === 0;
    const answers = await askInTurn(pods, agents, '/v1/report', reportOf(reportSchema), isWhole, ofNode);
    // The two do not hear each other, so each may know of a fault that the other does not.
    return answers.find(({ status }) => status === 'failing') ?? answers[0];
  } catch (error) {
    const report = await askOthers();
    if (!report) throw error;
    return report;
  } finally {
    clearTimeout(headStart);
    clearTimeout(patience);
    ofOthers.abort();
  }
}
