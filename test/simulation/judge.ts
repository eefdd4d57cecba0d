import { DEFAULTS, mergeFindings } from './agents.ts';
import { ANY_SUBJECT } from './faults/parts.ts';
import { canConnect } from './network.ts';
import { PORTS } from './world.ts';

export const describeFinding = ({ cause, subject, severity }) =>
  `${cause} ${subject}${severity === 'critical' ? '' : ` (${severity})`}`;

export const matches = (wanted, { cause, subject }) =>
  wanted.cause === cause && (wanted.subject === subject || wanted.subject === ANY_SUBJECT);

const runningOn = ({ agents }) => [agents.host, agents.pod].filter((pod) => pod?.state === 'running');

/** The verdict of `/v1/cluster` on `home`, from every node that it reaches. Undefined while it must be waited for. */
export function clusterVerdict(world, home) {
  const [asker] = runningOn(home);
  if (!asker) return undefined;
  const answers = ({ place }) => place.addresses.some((address) => canConnect(world, asker.place, address, PORTS.http));
  const speakers = [home, ...world.nodes.filter((node) => node !== home)].flatMap((node) => {
    const pod = runningOn(node).find(answers);
    return pod ? [{ node: node.name, zone: node.zone, isAwaited: pod.isAwaited(), ...pod.verdict() }] : [];
  });
  if (speakers.some(({ isAwaited }) => isAwaited)) return undefined;
  return mergeFindings(speakers, home.zone);
}

const NO_DNS = { cause: 'dns_down', subject: 'cluster' };

/** Once their nodes are NotReady, the cluster has no DNS, and must be told so. */
function takesEveryReplica(world, faults) {
  const lost = faults
    .flatMap(({ expected }) => expected)
    .filter(({ cause }) => cause === 'node_unreachable' || cause === 'zone_partition')
    .map(({ subject }) => subject);
  return world.replicas.every(({ node }) => lost.includes(node.name) || lost.includes(node.zone));
}

/** Such as a warning about a node that is being removed. */
export function isAllowed({ world, faults }, finding) {
  if (faults.some(({ alsoTrue = [] }) => alsoTrue.some((wanted) => matches(wanted, finding)))) return true;
  if (matches(NO_DNS, finding) && takesEveryReplica(world, faults)) return true;
  const { severity, subject } = finding;
  return severity === 'warning' && (world.removed.has(subject) || faults.some((fault) => fault.allowsWarnings));
}

export function isRight(scenario, expected, verdict) {
  const agree = (wanted, finding) => matches(wanted, finding) && wanted.severity === finding.severity;
  return (
    expected.every((wanted) => verdict.some((finding) => agree(wanted, finding))) &&
    verdict.every((finding) => isAllowed(scenario, finding) || expected.some((wanted) => agree(wanted, finding)))
  );
}

/**
 * Whether a finding is `wanted`, or a true part of it: one node's share of a fault of its zone or of the cluster, or a
 * lost zone's view of the others. `speaker` is the node that says it.
 */
export function isPartOf(nodes, wanted, finding, speaker) {
  if (wanted.cause !== finding.cause) return false;
  if (finding.severity === 'critical' && wanted.severity !== 'critical') return false;
  if (matches(wanted, finding) || wanted.subject === 'cluster') return true;
  const isInZone = (name) => nodes.get(name)?.zone === wanted.subject;
  const namesZone = [...nodes.values()].some(({ zone }) => zone === finding.subject);
  return finding.subject.split(',').some(isInZone) || (namesZone && isInZone(speaker));
}

/** The findings that any agent has raised, however briefly, and that are no part of what is broken. */
export function wrongFindings(scenario, expected, timeline) {
  return timeline.raised().filter((finding) => {
    const isTrue = (wanted) => isPartOf(timeline.nodes, wanted, finding, finding.node);

    return !isAllowed(scenario, finding) && !expected.some(isTrue);
  });
}

/**
 * The expected findings that ended while their fault lasted: in the cluster's verdict, or in that the last agent to
 * hold one cleared it.
 */
export function gaps(expected, timeline) {
  return expected.filter((wanted) => {
    const holders = new Set();
    let wasInVerdict = false;
    // One that exists only in the merged verdict has no holders, but for agents that recall it until they find their parts.
    let isMergedOnly = false;
    for (const entry of timeline.entries) {
      if (entry.event === 'mend') break;
      if (entry.findings) {
        const isIn = entry.findings.some((finding) => matches(wanted, finding));
        if (wasInVerdict && !isIn) return true;
        isMergedOnly ||= isIn && !wasInVerdict && holders.size === 0;
        wasInVerdict = isIn;
      } else if (!isMergedOnly && entry.instance && matches(wanted, entry)) {
        const key = `${entry.instance} ${entry.subject}`;
        if (entry.event !== 'finding_cleared') holders.add(key);
        else if (holders.delete(key) && holders.size === 0) return true;
      }
    }
    return false;
  });
}

/**
 * Whether a finding is critical, and names a healthy node or a link between two. A node is faulty when it or its zone
 * should get a critical finding. A fault of the whole cluster is also each node's, but only under its own cause.
 */
export function blamesHealthyNode(nodes, expected, finding) {
  if (finding.severity !== 'critical') return false;
  const faults = expected.filter(({ severity }) => severity === 'critical');
  if (faults.some((fault) => matches(fault, finding))) return false;
  const named = finding.subject.split(',').map((name) => nodes.get(name));
  if (named.includes(undefined)) return false;
  const isFaulty = ({ name, zone }) =>
    faults.some(
      ({ cause, subject }) =>
        subject === name || subject === zone || (subject === 'cluster' && cause === finding.cause),
    );
  return !named.some(isFaulty);
}

/** The budgets that the whole cluster would exceed three times over, if all its workers did as the simulated ones. */
export function exceededBudgets(world, seconds) {
  const { controlPlane, workers } = world.traffic;
  const scale = (world.shape.claimedNodes - world.controlPlane.length) / world.workers.length;
  const limits = {
    apiTls: DEFAULTS.apiTlsBudget,
    apiConnect: DEFAULTS.apiConnectBudget,
    dns: DEFAULTS.dnsBudget,
    service: DEFAULTS.targetBudget,
    database: DEFAULTS.targetBudget,
  };
  return Object.entries(limits).flatMap(([name, limit]) => {
    const rate = (controlPlane[name] + workers[name] * scale) / seconds;
    return rate > 3 * limit ? [`${name} ${Math.round(rate)}/s against a budget of ${limit}`] : [];
  });
}
