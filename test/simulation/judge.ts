import { DEFAULTS, mergeFindings } from './agents.ts';
import { ANY_SUBJECT } from './faults/parts.ts';
import { canConnect } from './network.ts';
import { PORTS } from './world.ts';

export const describeFinding = ({ cause, subject, severity }) =>
  `${cause} ${subject}${severity === 'critical' ? '' : ` (${severity})`}`;

export const matches = (wanted, { cause, subject }) =>
  wanted.cause === cause && (wanted.subject === subject || wanted.subject === ANY_SUBJECT);

const runningOn = ({ agents }) => [agents.host, agents.pod].filter((pod) => pod?.state === 'running');

/** The verdict of `/v1/cluster` on `home`, from every node that it reaches, with no cap on their number. */
export function clusterVerdict(world, home) {
  const [asker] = runningOn(home);
  const answers = ({ place }) => place.addresses.some((address) => canConnect(world, asker.place, address, PORTS.http));
  const speakers = [home, ...world.nodes.filter((node) => node !== home)].flatMap((node) => {
    const pod = runningOn(node).find(answers);
    return pod ? [{ node: node.name, zone: node.zone, ...pod.verdict() }] : [];
  });
  return mergeFindings(speakers, home.zone);
}

/** A node that is being removed may have a warning. */
export function isAllowed({ world, faults }, { severity, subject }) {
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
  const limits = { apiTls: DEFAULTS.apiTlsBudget, apiConnect: DEFAULTS.apiConnectBudget, dns: DEFAULTS.dnsBudget };
  return Object.entries(limits).flatMap(([name, limit]) => {
    const rate = (controlPlane[name] + workers[name] * scale) / seconds;
    return rate > 3 * limit ? [`${name} ${Math.round(rate)}/s against a budget of ${limit}`] : [];
  });
}
