// A verdict as its team gets it.
import {
  MOST_BLAMED,
  type Application,
  type ApplicationFault,
  type ApplicationKind,
  type Owner,
} from '../../model/application.ts';
import { groupBy } from '../../util/groups.ts';
import checkFailing from '../custom/causes/custom_check_failing.ts';
import balancerFailing from './causes/load_balancer_failing.ts';
import controllerFailing from './causes/ingress_controller_failing.ts';
import ingressFailing from './causes/ingress_failing.ts';
import serviceFailing from './causes/service_failing.ts';
import certificateExpiring from './causes/certificate_expiring.ts';
import { nameOf } from './hops.ts';
import type { Verdict } from './verdict.ts';
import { isAnswerOrHang, isSilent, isTimedOut } from './walk.ts';

const MOST_EVIDENCE = 14;
const MAY_BE_MEANT = 'pathprobe cannot tell whether it was scaled to zero on purpose.';

/** It names who must mend the fault, so the alarm goes on when one of an application's faults turns into another. */
export function causeOf({ isShared, hop }: Verdict, kind: ApplicationKind): string {
  if (isShared) return hop === 'controller' ? controllerFailing.name : balancerFailing.name;
  return kind === 'Service' ? serviceFailing.name : ingressFailing.name;
}

const ownerOf = ({ namespace, kind, name, uid, labels }: Application): Owner => ({
  namespace,
  object: { kind, name, uid },
  labels,
});

/** What another finding may be about too. */
function blamedBy({ policies, failing }: Verdict): Pick<Owner, 'policies' | 'silentPods'> {
  if (policies) return { policies: policies.slice(0, MOST_BLAMED) };
  if (!failing.every((one) => isSilent(one) || isTimedOut(one.failure))) return {};
  // A Service's address fails with the pods behind it.
  const pods = failing.flatMap(({ service, pod, node }) =>
    service && pod && node ? { pod: `${service.split('/')[0]}/${pod}`, node } : [],
  );
  const silentPods = groupBy(pods, ({ pod }) => pod).map(([first]) => first);
  return silentPods.length > 0 && silentPods.length <= MOST_BLAMED ? { silentPods } : {};
}

const describeObject = ({ namespace, kind, name }: Application): string[] => [
  '-n',
  namespace,
  'describe',
  kind.toLowerCase(),
  name,
];

function commandsFor(application: Application, { service, failing, hop }: Verdict): string[][] {
  if (!service) return [describeObject(application)];
  const there = ['-n', service.namespace];
  if (hop === 'no_such_service') return [[...there, 'get', 'services'], describeObject(application)];
  if (hop === 'policy') return [[...there, 'describe', 'networkpolicy']];
  const pod = failing.find((one) => one.pod && one.service === nameOf(service))?.pod;
  return [
    [...there, 'describe', 'service', service.name],
    pod ? [...there, 'logs', '--tail', '50', pod] : [...there, 'get', 'pods', '-o', 'wide'],
  ];
}

/** The checks of the setting `services` meet whatever stops a connect, and raise their own finding. */
const isSeenByConnects = ({ hop, failing }: Verdict): boolean =>
  !['name', 'balancer', 'certificate'].includes(hop) && !failing.some(({ failure }) => isAnswerOrHang(failure));

type Times = Pick<ApplicationFault, 'first' | 'last'>;

export function faultOf(
  application: Application,
  verdict: Verdict,
  node: string,
  times: Times,
): ApplicationFault | undefined {
  const { subject, kind, namespace, severity, isInSettings } = application;
  const { summary, evidence, service, isShared, isHarmless, isOpenQuestion, isOnlyUser } = verdict;
  const isAccountOnly = isInSettings && isSeenByConnects(verdict);
  if (isAccountOnly && verdict.hop !== 'target_port') return undefined;
  const controller =
    isShared && !isOnlyUser && service && service.namespace !== namespace ? nameOf(service) : undefined;
  return {
    cause: isInSettings ? checkFailing.name : causeOf(verdict, kind),
    subject,
    owner: { ...ownerOf(application), controller, ...blamedBy(verdict) },
    severity: isHarmless || isOpenQuestion ? 'warning' : severity,
    summary: isOpenQuestion && verdict.hop === 'no_endpoints' ? `${summary} ${MAY_BE_MEANT}` : summary,
    evidence: [
      ...evidence.slice(0, MOST_EVIDENCE),
      ...(isOnlyUser ? ['No other namespace uses this way in, so the alert goes to this one, whoever runs it'] : []),
      `Probed from the pod network of ${node}`,
    ],
    commands: commandsFor(application, verdict),
    ...times,
    isAccountOnly,
  };
}

export const certificateFaultOf = (
  application: Application,
  summary: string,
  node: string,
  times: Times,
): ApplicationFault => ({
  cause: certificateExpiring.name,
  subject: application.subject,
  owner: ownerOf(application),
  severity: 'warning',
  summary,
  evidence: [`It is the one that is served to the pod network of ${node}, whatever a Secret holds`],
  commands: [describeObject(application)],
  ...times,
});
