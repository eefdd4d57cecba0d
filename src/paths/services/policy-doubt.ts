// A policy that pathprobe cannot read may shut out the agents alone. Then their silence is no outage.
import { ownObservations, type Evidence, type Observed } from '../../engine/evidence.ts';
import type { Explanation } from '../../engine/explain/cause.ts';
import type { Fault } from '../../engine/fault.ts';
import { isFailing, isSilence, triedSince } from '../../engine/observations.ts';
import { serviceNamed } from '../../model/inventory.ts';
import { knownBackends, serviceLabel, type ServiceInfo } from '../../model/service.ts';
import type { Variant } from '../../model/terms.ts';
import type { ServerHarm } from '../../model/traffic.ts';
import { isServiceBackend, isUserService } from './observations.ts';

/** The nodes do not all begin or cease to enforce a policy at the same moment. */
const UNEVEN_MS = 10_000;
/** The proof of an outage comes sooner as a rule, so that no warning goes before the page. */
const HOLD_MS = 25_000;

export const HARM_WORDS: Record<ServerHarm, string> = {
  clients_fail: "The workloads' own connects to it have stopped working too",
  pod_is_silent: "Connects get to one of its pods and are not answered, as that pod's node sees",
};

export const MAY_BE_POLICY =
  'No workload is seen to fail, and a policy that pathprobe cannot read may keep out only the agents.';

/** What its finding must say, and must not do. `subject` is the finding's. */
export function policyDoubt(
  subject: string,
  service: ServiceInfo,
  fault: Fault,
  evidence: Evidence,
): { lines: string[]; doubt?: Pick<Explanation, 'severity' | 'escalateAfterMs' | 'holdMs' | 'awaits'> } {
  const known = evidence.inventory.targetPolicies?.find(({ target }) => target === serviceLabel(service));
  if (!(known?.forbidden ?? known?.hasOtherKinds) || !looksLikePolicy(service, fault)) return { lines: [] };
  const harm = evidence.readings?.harmedServices?.find((one) => one.subject === subject)?.harm;
  if (harm) return { lines: [HARM_WORDS[harm]] };

  const alike = ownObservations(evidence).filter(
    (check) =>
      (isUserService(check) || isServiceBackend(check)) &&
      serviceNamed(check.target, [service]) &&
      !leadsToOwnPods(check, service).includes(true) &&
      fault.failing.some((one) => seenFrom(one, service) === seenFrom(check, service) && one.family === check.family),
  );
  const [from, until] = [fault.since + UNEVEN_MS, fault.lastFailureAt - UNEVEN_MS];
  // A policy treats all pods of a Service alike.
  if (alike.some(({ attempts }) => attempts.some(({ at, reason }) => !reason && at > from && at < until)))
    return { lines: [] };
  const unread = known.forbidden
    ? "The agents lack the right to read the Service's NetworkPolicies"
    : "The network plugin's own kinds of policy were not read";
  const awaits = alike.filter((check) => !isFailing(check) && !triedSince(check, from));
  return {
    lines: [`${unread}. One that keeps the agents out would look the same`],
    // One that has paged goes on, though a restart has lost its proof.
    doubt: { severity: 'warning', escalateAfterMs: Infinity, holdMs: HOLD_MS, awaits },
  };
}

function looksLikePolicy(service: ServiceInfo, { failing }: Fault): boolean {
  const isExempt = (check: Observed): boolean => {
    const own = leadsToOwnPods(check, service);
    return own.length > 0 && !own.includes(false);
  };
  return (
    service.backends?.length !== 0 &&
    failing.every((check) => (!check.failure || isSilence(check.failure.reason)) && !isExempt(check))
  );
}

/** What comes through a NodePort has the node's address. */
const seenFrom = ({ target, variant }: Observed, service: ServiceInfo): Variant =>
  target === serviceLabel(service) ? variant : 'host';

/** For each backend that the check can lead to, whether a node then talks to its own pod. No policy stops that. */
function leadsToOwnPods(check: Observed, service: ServiceInfo): boolean[] {
  const nodes = isServiceBackend(check) ? [check.node] : knownBackends(service).map(({ node }) => node);
  return nodes.map((node) => seenFrom(check, service) === 'host' && node === check.source);
}
