import { ownObservations, type Evidence, type Observed } from '../../../engine/evidence.ts';
import type { Cause, Explanation } from '../../../engine/explain/cause.ts';
import { ALL_POLICIES, command, local, type Step } from '../../../engine/explain/commands.ts';
import { retest } from '../../../engine/explain/retest.ts';
import { contrast } from '../../../engine/explain/words.ts';
import { isAt, type Fault } from '../../../engine/fault.ts';
import { isSilence } from '../../../engine/observations.ts';
import { serviceNamed } from '../../../model/inventory.ts';
import { knownBackends, serviceLabel, type ServiceInfo } from '../../../model/service.ts';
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
      next: tryAgain(check, evidence),
    };
  },
  withoutProbes: (evidence) => [...goneServices(evidence), ...applicationFindings(NAME, evidence)],
} satisfies Cause;

/** A summary goes into Events, metrics and the history, so the address is only in the evidence. */
function howItFails({ partial, failing: [{ source, failure }] }: Fault): string {
  return `fails${partial ? ' now and then' : ''} from ${source}: ${failure ? withoutAddress(failure) : 'no answer'}`;
}

const tryAgain = (check: Observed, evidence: Evidence): Step[] => [
  retest(check, evidence),
  ...(check.variant === 'pod' ? [ALL_POLICIES] : []),
];

function unreadPolicies(service: ServiceInfo, fault: Fault, { inventory }: Evidence): string[] {
  const known = inventory.targetPolicies?.find(({ target }) => target === serviceLabel(service));
  if (known?.forbidden)
    return [
      "The agents lack the right to read the Service's NetworkPolicies. One that keeps them out would look the same",
    ];
  return known?.hasOtherKinds && looksLikePolicy(service, fault)
    ? ["The network plugin's own kinds of policy were not read. One that keeps the agents out would look the same"]
    : [];
}

const looksLikePolicy = ({ backends }: ServiceInfo, { failing }: Fault): boolean =>
  backends?.length !== 0 && failing.every(({ failure }) => !failure || isSilence(failure.reason));

/** No policy keeps a node from its own pods, so the Service's address works whenever it leads to one of those. */
function hasNeverLetIn(service: ServiceInfo, { failing }: Fault): boolean {
  const passesByChance = ({ variant, source }: Observed): boolean =>
    variant === 'host' && new Set(knownBackends(service).map(({ node }) => node === source)).size === 2;
  return failing.every((check) => check.mayBeKeptOut && (check.neverPassed === true || passesByChance(check)));
}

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
  const mayBeMeant = looksLikePolicy(service, fault) && hasNeverLetIn(service, fault);
  if (mayBeMeant)
    summary += ` It is not known ever to have let the agents in, and pathprobe cannot tell whether a policy of the network plugin's own kind means that.`;
  // A wrong targetPort, which no policy explains.
  const account = evidence.readings?.applications?.find((one) => one.isAccountOnly && one.subject === subject);
  return {
    subject,
    subjectKind: 'check',
    severity: service.severity,
    // One that was paging before a restart goes on.
    ...(mayBeMeant && !account && { severity: 'warning', escalateAfterMs: Infinity }),
    owner: ownerOfService(service),
    summary: account?.summary ?? summary,
    evidence: [
      ...contrast(fault, evidence, (other) => isDirect(other) && other.variant === check.variant),
      ...unreadPolicies(service, fault, evidence),
    ],
    next: [
      showEndpoints(service),
      ...(pod ? [local(command`kubectl -n ${service.namespace} describe pod ${pod}`)] : []),
      ...tryAgain(bad[0] ?? check, evidence),
    ],
  };
}
