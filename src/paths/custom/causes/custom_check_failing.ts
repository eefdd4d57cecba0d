import { ownObservations, type Evidence, type Observed } from '../../../engine/evidence.ts';
import type { Cause, Explanation } from '../../../engine/explain/cause.ts';
import { ALL_POLICIES, command, local, type Step } from '../../../engine/explain/commands.ts';
import { retest } from '../../../engine/explain/retest.ts';
import { contrast } from '../../../engine/explain/words.ts';
import { isAt, type Fault } from '../../../engine/fault.ts';
import { triedSince } from '../../../engine/observations.ts';
import { serviceNamed } from '../../../model/inventory.ts';
import { knownBackends, serviceLabel } from '../../../model/service.ts';
import { listOf } from '../../../util/text.ts';
import { applicationFindings } from '../../applications/findings.ts';
import { goneServices } from '../../services/gone.ts';
import {
  backendNames,
  isOneUserService,
  isServiceBackend,
  ownerOfService,
  showEndpoints,
} from '../../services/observations.ts';
import { MAY_BE_POLICY, policyDoubt } from '../../services/policy-doubt.ts';
import { holdForProbers } from '../egress.ts';
import { withoutAddress } from '../../../net/failure.ts';

const NAME = 'custom_check_failing';

/** The user's own checks, and the Services that the user named. */
export default {
  name: NAME,
  layer: 'other',
  breaks: 'user-targets',
  traceSymptoms: ['same'],
  explain(fault, evidence) {
    if (!isAt(fault, 'user_target', 'backend', 'service_rules', 'egress') && !isOneUserService(fault)) return undefined;
    const { inventory, settings } = evidence;
    const [check] = fault.failing;
    const { target: name, path, failure } = check;
    if (path !== 'custom') return failingService(fault, evidence);
    return {
      subject: name,
      subjectKind: 'check',
      // While the settings change, only the node's other agent may know the check, and whether it should page.
      severity: settings.custom.find((custom) => custom.name === name)?.severity ?? 'warning',
      summary:
        failure?.reason === 'unexpected_success'
          ? `Check ${name} reaches its target from ${inventory.node}, which it must not.`
          : `Check ${name} ${howItFails(fault)}.`,
      awaits: untriedFromHost(fault, evidence),
      next: tryAgain(check, evidence),
      holdMs: holdForProbers(fault, evidence),
    };
  },
  withoutProbes: (evidence) => [...goneServices(evidence), ...applicationFindings(NAME, evidence)],
} satisfies Cause;

/** If only this node's pods fail, and the node itself gets through, the target is not to blame. */
function untriedFromHost(fault: Fault, evidence: Evidence): Observed[] {
  const [{ path, target }] = fault.failing;
  const isFromHost = (check: Observed): boolean =>
    check.variant === 'host' && check.path === path && check.target === target;
  if (!isAt(fault, 'egress')) return [];
  return ownObservations(evidence).filter((check) => isFromHost(check) && !triedSince(check, fault.since));
}

/** A summary goes into Events, metrics and the history, so the address is only in the evidence. */
function howItFails({ partial, failing: [{ source, failure }] }: Fault): string {
  return `fails${partial ? ' now and then' : ''} from ${source}: ${failure ? withoutAddress(failure) : 'no answer'}`;
}

const tryAgain = (check: Observed, evidence: Evidence): Step[] => [
  retest(check, evidence),
  ...(check.variant === 'pod' ? [ALL_POLICIES] : []),
];

function failingService(fault: Fault, evidence: Evidence): Explanation {
  const [check] = fault.failing;
  const service = serviceNamed(check.target, evidence.inventory.services);
  // While the settings change, the node's other agent may probe a Service that this one does not know.
  if (!service) {
    const summary = `Service ${check.target} ${howItFails(fault)}.`;
    const [namespace = '', name = ''] = check.target.split(/[/:]/);
    return {
      subject: check.target,
      subjectKind: 'check',
      severity: 'warning',
      owner: ownerOfService({ namespace, name }),
      summary,
      next: tryAgain(check, evidence),
    };
  }
  // Only a fault of the NodePort alone goes by the NodePort's name.
  const subject = isAt(fault, 'service_rules') ? check.target : serviceLabel(service);
  const isDirect = (other: Observed): boolean => isServiceBackend(other) && other.target === subject;
  const bad = fault.failing.filter(isDirect);
  const pod = knownBackends(service).find(({ address }) => address === bad[0]?.address)?.pod;
  const hasGood = ownObservations(evidence).some(
    (other) => isDirect(other) && !bad.some(({ address }) => address === other.address),
  );

  let summary = `Service ${subject} ${howItFails(fault)}.`;
  if (service.backends?.length === 0)
    summary = `Service ${subject} has no ready endpoints: its pods are not Ready, or its selector matches none.`;
  else if (bad.length > 0) {
    const effect = hasGood && isAt(fault, 'backend') ? 'fails in part' : 'fails';
    summary = `Service ${subject} ${effect} from ${check.source}, since what is listed as Ready does not take connections: ${listOf(backendNames(bad, service, false), 3)}.`;
  }
  // A wrong targetPort, which no policy explains.
  const account = evidence.readings?.applications?.find((one) => one.isAccountOnly && one.subject === subject);
  const { lines = [], doubt } = account ? {} : policyDoubt(subject, service, fault, evidence);
  return {
    subject,
    subjectKind: 'check',
    severity: service.severity,
    ...doubt,
    owner: ownerOfService(service),
    summary: account?.summary ?? (doubt ? `${summary} ${MAY_BE_POLICY}` : summary),
    evidence: [...contrast(fault, evidence, (other) => isDirect(other) && other.variant === check.variant), ...lines],
    next: [
      showEndpoints(service),
      ...(pod ? [local(command`kubectl -n ${service.namespace} describe pod ${pod}`)] : []),
      ...tryAgain(bad[0] ?? check, evidence),
    ],
  };
}
