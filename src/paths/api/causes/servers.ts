// What the three causes about API servers share.
import { ownObservations, platformIn, type Evidence, type Observed } from '../../../engine/evidence.ts';
import { onNode, WHOLE_CLUSTER, type Explanation, type Subject } from '../../../engine/explain/cause.ts';
import { command, local, withOwnProgram, type Step } from '../../../engine/explain/commands.ts';
import { isApiDown } from '../../../engine/explain/kubectl-reach.ts';
import { addressOf, measurements } from '../../../engine/explain/words.ts';
import { isAt, type Fault } from '../../../engine/fault.ts';
import { BAD_ANSWER } from '../../../engine/localise/failure-kinds.ts';
import { isSilence } from '../../../engine/observations.ts';
import { RAISE } from '../../../engine/thresholds.ts';
import { distinct } from '../../../util/groups.ts';

/** An API server's restart in an upgrade is over well within this. It is a warning until then. */
const RESTART_MS = 300_000;

export const isAtApiServers = (fault: Fault): boolean =>
  isAt(fault, 'api_server', 'all_api_servers', 'api_service', 'balancer');

const urlOf = (check: Observed): string => `https://${addressOf(check)}`;

/** With the operator's own credentials, since k3s, RKE2 and Talos answer nobody else. */
export const readyz = (check: Observed): Step =>
  local(
    command`kubectl --server ${urlOf(check)} --tls-server-name kubernetes.default.svc --request-timeout 10s get --raw ${'/readyz?verbose'}`,
  );

export function serverLogs({ node }: Observed, evidence: Evidence): Step[] {
  if (!node) return [];
  const { distribution } = platformIn(evidence);
  if (distribution === 'k3s') return [withOwnProgram(node, 'journalctl --no-pager -u k3s -n 50')];
  if (isApiDown(evidence) && distribution !== 'talos')
    return [withOwnProgram(node, `sh -c 'crictl logs --tail=50 $(crictl ps -aq --name kube-apiserver | head -1)'`)];
  const namespace = distribution === 'openshift' ? 'openshift-kube-apiserver' : 'kube-system';
  return [local(command`kubectl -n ${namespace} logs --tail=50 kube-apiserver-${node}`)];
}

/** A node that is cut off hears only its own server, and a bad answer from that one says nothing of the others. */
function onlyServerHeard(fault: Fault, evidence: Evidence): string | undefined {
  if (!(fault.failureKinds & BAD_ANSWER)) return undefined;
  const servers = ownObservations(evidence).filter(({ path }) => path === 'api_endpoint');
  const heard = servers.filter(({ attempts }) => !isSilence(attempts.at(-1)?.reason));
  const [only, ...more] = distinct(heard.map(({ node }) => node));
  return more.length === 0 && servers.some(({ node }) => node !== only) ? only : undefined;
}

/** The subject, and the words that begin the summary. A server that is on no node is the cluster's. */
export function whichServers(fault: Fault, evidence: Evidence): Subject & { who: string } {
  const heard = isAt(fault, 'all_api_servers') ? onlyServerHeard(fault, evidence) : undefined;
  if (heard) return { ...onNode(heard), who: `The API server on ${heard}` };
  const { name } = fault.component;
  const { api, controlPlane } = evidence.inventory;
  if (isAt(fault, 'api_service')) return { ...WHOLE_CLUSTER, who: 'An API server behind the Service address' };
  if (isAt(fault, 'all_api_servers')) {
    const who = api.endpoints.length > 0 ? 'Every API server' : "The API's Service address, or every server behind it,";
    return { ...WHOLE_CLUSTER, who };
  }
  const isNode = controlPlane.some((node) => node.name === name) || api.endpoints.some(({ node }) => node === name);
  return isNode
    ? { ...onNode(name), who: `The API server on ${name}` }
    : { ...WHOLE_CLUSTER, who: `The API's address ${name}` };
}

/** One server's restart is a warning while the VIP goes on working, and until it has taken too long. */
export function severityOf(
  fault: Fault,
  evidence: Evidence,
  looksLikeRestart: boolean,
): Pick<Explanation, 'severity' | 'escalateAfterMs' | 'evidence'> {
  const vip = ownObservations(evidence).filter(({ path }) => path === 'service_vip');
  const failures = vip.flatMap(({ attempts }) =>
    attempts.filter(({ at, reason }) => reason && at >= fault.since).map(({ at }) => at),
  );
  // A proxy takes a moment to drop a server that has stopped.
  const vipSuffers =
    Math.max(...failures) - Math.min(...failures) >= RAISE.partialSpanMs && failures.length >= RAISE.partialFailures;
  const hasOthers =
    new Set(
      ownObservations(evidence)
        .filter(({ role }) => role === 'in_service' || role === 'off_service')
        .map(({ target }) => target),
    ).size > 1;
  const isRestart = looksLikeRestart && isAt(fault, 'api_server') && hasOthers && !vipSuffers;
  const isOffService = fault.failing.every(({ role }) => role === 'off_service');
  return {
    severity: isRestart ? 'warning' : 'critical',
    escalateAfterMs: RESTART_MS,
    evidence: [
      ...measurements(
        vip.filter(({ variant }) => variant === evidence.variant),
        fault.since,
      ),
      ...(isOffService ? ['It is not among the addresses of the kubernetes Service'] : []),
    ],
  };
}
