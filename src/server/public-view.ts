// What a caller gets who is merely on the cluster's network: no address of a user's check, and no node's routes.
import type { AgentApi, NodeAnswer } from '../model/agent-api.ts';
import { HISTORY_LIMITS, type History } from '../model/history.ts';
import type { AgentReport, CheckReport, ClusterReport, Finding, Report } from '../model/report.ts';
import { withoutAddress } from '../net/failure.ts';
import { REGISTRY } from '../registry.ts';

const LEFT_OUT =
  "Details are left out, such as the addresses of users' checks and a node's routes. To see them, ask localhost on " +
  'the node or through "kubectl port-forward", or use "kubectl pathprobe" with the right to get the agents\' ServiceAccount.';
/** The error may quote the file. */
const BAD_SETTINGS = 'Something in the settings was refused.';
const NOTICE = 'This agent has a notice about itself or its settings.';

const isUserDefined = (path: string): boolean => REGISTRY.path(path)?.userDefined === true;

function publicFinding({ restricted = [], ...finding }: Finding): Finding {
  const isPublic = (line: string): boolean => !restricted.includes(line);
  return { ...finding, evidence: finding.evidence.filter(isPublic), next: finding.next.filter(isPublic) };
}

const publicFailure = <T extends { reason: string; message: string }>(failure: T): T => ({
  ...failure,
  message: withoutAddress(failure),
});

function publicCheck(check: CheckReport): CheckReport {
  if (!check.restricted && !isUserDefined(check.path)) return check;
  return { ...check, address: '', port: 0, lastFailure: check.lastFailure && publicFailure(check.lastFailure) };
}

type Coverage = Pick<Report, 'notChecked' | 'paths'>;

/** A path with no results repeats its line under "not checked". */
function publicCoverage({ notChecked, paths }: Coverage): Coverage {
  const refusals = (notChecked ?? []).filter(({ reason }) => reason === 'bad_settings');
  const repeats = (why?: string): boolean => refusals.some(({ message }) => message === why);
  return {
    notChecked: notChecked?.map((line) => (refusals.includes(line) ? { ...line, message: BAD_SETTINGS } : line)),
    paths: paths?.map((path) => (repeats(path.why) ? { ...path, why: BAD_SETTINGS } : path)),
  };
}

const publicAgent = (agent: AgentReport): AgentReport => ({
  ...agent,
  notices: agent.notices.length > 0 ? [NOTICE] : [],
  checks: agent.checks.map(publicCheck),
  ...publicCoverage(agent),
});

const publicVerdict = <T extends Report | ClusterReport>(verdict: T): T => ({
  ...verdict,
  findings: verdict.findings.map(publicFinding),
  ...publicCoverage(verdict),
});

/** Says so if it differs from the whole. */
const noted = <T extends object>(whole: T, part: T): T =>
  JSON.stringify(whole) === JSON.stringify(part) ? whole : { ...part, leftOut: LEFT_OUT };

const publicReport = (report: Report): Report =>
  noted(report, { ...publicVerdict(report), agents: report.agents.map(publicAgent) });

function publicHistory(whole: History): History {
  const outages = whole.outages.map((outage) => (isUserDefined(outage.path) ? publicFailure(outage) : outage));
  return noted(whole, { ...whole, outages });
}

function publicNode<T>(answer: NodeAnswer<T>, publicPart: (whole: T) => T): NodeAnswer<T> {
  if (answer.outcome === 'answered') return { ...answer, report: publicPart(answer.report) };
  return answer.outcome === 'silent'
    ? noted(answer, { ...answer, findings: answer.findings.map(publicFinding) })
    : answer;
}

export function publicApi(api: AgentApi): AgentApi {
  /** Callers who share a fan-out share this too. */
  const clusters = new WeakMap<ClusterReport, ClusterReport>();
  return {
    ...api,
    report: async () => publicReport(await api.report()),
    node: async (name) => publicNode(await api.node(name), publicReport),
    async cluster() {
      const whole = await api.cluster();
      const part = clusters.get(whole) ?? noted(whole, publicVerdict(whole));
      clusters.set(whole, part);
      return part;
    },
    history: () => publicHistory(api.history()),
    nodeHistory: async (name) => publicNode(await api.nodeHistory(name), publicHistory),
    async clusterHistory() {
      const whole = await api.clusterHistory();
      // An entry lists only the first few of its paths, and its message may be of any.
      const mayBeUsers = (paths: string[]): boolean =>
        paths.length >= HISTORY_LIMITS.names || paths.some(isUserDefined);
      const outages = whole.outages.map((outage) => (mayBeUsers(outage.paths) ? publicFailure(outage) : outage));
      return noted(whole, { ...whole, outages });
    },
  };
}
