import { isScarce, ownObservations, type Evidence, type Observed } from '../engine/evidence.ts';
import { onNode, subjectOf, type Cause, type Explanation } from '../engine/explain/cause.ts';
import { podsOn } from '../engine/explain/commands.ts';
import { retest } from '../engine/explain/retest.ts';
import { showServiceRules } from '../engine/explain/service-rules.ts';
import { contrast, placeName } from '../engine/explain/words.ts';
import { isAt, type Fault } from '../engine/fault.ts';
import { SILENT } from '../engine/localise/failure-kinds.ts';
import { goesToPod, isEcho, tally } from '../engine/observations.ts';
import { RAISE } from '../engine/thresholds.ts';
import { familyOf } from '../model/address.ts';
import { serviceNamed } from '../model/inventory.ts';
import { serviceLabel, type Backend } from '../model/service.ts';
import { isApiVip } from '../paths/api/observations.ts';
import { isDnsReplica, isNameserver } from '../paths/dns/observations.ts';
import { isOneUserService, isServiceAddress, isServiceBackend, isUserService } from '../paths/services/observations.ts';
import { distinct } from '../util/groups.ts';
import { listOf } from '../util/text.ts';
import { proxyInTrouble, proxyStateLines } from './proxy-state.ts';

/** An agent that starts with no API knows no backend. By then its other checks show whether the whole node fails. */
const NO_BACKEND_HOLD_MS = 40_000;
/** On a scarce budget, a few failures in a row may be one stale backend's. It takes so long to show that they go on. */
const SCARCE_CLEAR_MS = 60_000;

export default {
  name: 'service_proxy_broken',
  layer: 'service proxy',
  breaks: 'service-proxy',
  traceSymptoms: ['name', 'vip'],
  accountsFor: ['custom_check_failing', 'node_port_blocked'],
  withoutProbes: proxyInTrouble,
  commonEvidence: ({ subject }, evidence) => (subject === evidence.inventory.node ? proxyStateLines(evidence) : []),
  explain(fault, evidence) {
    if (isAt(fault, 'local_endpoints')) return noLocalEndpoints(fault, evidence);
    const isOneService = isAt(fault, 'service_rules') && backendsAreWell(fault, evidence);
    if (!isOneService && (!isAt(fault, 'proxy', 'all_proxies') || !(fault.failureKinds & SILENT))) return undefined;
    if (isOneUserService(fault)) return undefined;
    const place = subjectOf(fault, evidence);
    const { node } = evidence.inventory;
    const [vip] = fault.failing;
    const addresses = listOf(distinct(fault.failing.map(({ address }) => address)));
    const knowsBackend = ownObservations(evidence).some((check) =>
      fault.failing.some((one) => isBackendOf(one, check)),
    );
    const holdMs = isOneService ? RAISE.staleServiceHoldMs : undefined;
    return {
      ...place,
      holdMs: knowsBackend ? holdMs : NO_BACKEND_HOLD_MS,
      awaits: ofSparedNodes(fault, node),
      clearAfterMs: !fault.partial && isScarce(evidence, vip) ? SCARCE_CLEAR_MS : undefined,
      summary:
        `On ${placeName(place)}, Service address ${addresses}${isOneService ? ` (${vip.target})` : ''} fails${fault.partial ? ' in part' : ''}` +
        (knowsBackend
          ? " while its backends answer directly: the Service proxy's rules are stale or missing."
          : ', and this agent knows no backend to try directly: look at the Service proxy first, and then at the way there.'),
      evidence: contrast(fault, evidence, (check) => check.variant === vip.variant && isBackendOf(vip, check)),
      next: [
        retest(vip, evidence),
        podsOn(node, 'find the proxy: kube-proxy, or the network plugin'),
        ...showServiceRules(vip, evidence),
      ],
    };
  },
} satisfies Cause;

/** A partial fault is not yet all nodes' while some that have reported have had no failure. */
const ofSparedNodes = ({ partial, exposed, confirmedBy }: Fault, self: string): Observed[] =>
  partial ? [...exposed.keys()].filter(({ source }) => source !== self && !confirmedBy.includes(source)) : [];

function noLocalEndpoints(fault: Fault, evidence: Evidence): Explanation {
  const { node } = evidence.inventory;
  const [vip] = fault.failing;
  return {
    ...onNode(node),
    holdMs: RAISE.staleServiceHoldMs,
    summary: `On ${node}, Service address ${vip.address}, which leads to a pod of the same node, fails while other Services work: the Service proxy does not know this node's endpoints. It goes by another node name, or its rules are stale.`,
    evidence: contrast(fault, evidence, (check) => isBackendOf(vip, check) || isApiVip(check)),
    next: [
      retest(vip, evidence),
      podsOn(node, "find the proxy: its --hostname-override must be the Node's name"),
      ...showServiceRules(vip, evidence),
    ],
  };
}

/** Otherwise a backend that this node has not tried could be why the Service's address fails. */
function backendsAreWell(fault: Fault, evidence: Evidence): boolean {
  const service = serviceNamed(fault.component.other, evidence.inventory.services);
  if (!service || service.internalLocal) return false;
  const own = ownObservations(evidence).filter(({ target }) => target === serviceLabel(service));
  // A NodePort that fails by itself is a matter of the proxy's settings.
  if (!own.some((check) => isServiceAddress(check) && tally([check], fault.since).failed > 0)) return false;
  const direct = own.filter(isServiceBackend);
  if (direct.length === 0 || tally(direct, fault.since).failed > 0) return false;
  const family = direct[0]?.family;
  const isTried = ({ address }: Backend): boolean =>
    familyOf(address) !== family || direct.some((check) => check.address === address);
  return !fault.partial || (service.backends?.every(isTried) ?? false);
}

function isBackendOf(vip: Observed, check: Observed): boolean {
  if (isUserService(vip)) return isServiceBackend(check) && check.target === vip.target;
  if (isApiVip(vip)) return check.role === 'in_service';
  if (isNameserver(vip)) return isDnsReplica(check);
  return isEcho(check) && goesToPod(check) && check.node === check.source;
}
