// What the API servers must reach.
import { always, alwaysOrOften } from '../../engine/localise/modes.ts';
import { keepsFailing } from '../../engine/observations.ts';
import { neverWorked, type Path } from '../../engine/path.ts';
import { directlyTo } from '../../engine/plan/policy.ts';
import { wayKey } from '../../engine/results/successes.ts';
import { component } from '../../engine/route/components.ts';
import { hostRoute, withHops } from '../../engine/route/route.ts';
import { probeCommon, type CommonProbe } from '../../net/common-probes.ts';
import { API_ENDPOINT, API_REQUESTS, behindApiVip } from '../api/index.ts';
import { apiVipRoute } from '../api/routes.ts';
import { backendRoute } from '../services/routes.ts';
import { extensionChecks, kubeletChecks } from './checks.ts';
import { reachedKey } from './has-worked.ts';
import { probeKubelet, type KubeletProbe } from './kubelet.ts';
import aggregatedApiUnreachable from './causes/aggregated_api_unreachable.ts';
import kubeletUnreachable from './causes/kubelet_unreachable.ts';
import webhookUnreachable from './causes/webhook_unreachable.ts';
import { whyNoExtensionCheck, whyNoKubeletCheck } from './no-checks.ts';

declare module '../../engine/route/components.ts' {
  interface ComponentKinds {
    /** The API servers' way to a node's kubelet, or to all. */
    kubelet: true;
    all_kubelets: true;
  }
}

const FROM_CONTROL_PLANE = {
  group: undefined,
  secondary: true,
  timeouts: 'may-be-slowness',
  toPeers: undefined,
} satisfies Partial<Path>;

export const KUBELET: Path<KubeletProbe> = {
  ...FROM_CONTROL_PLANE,
  name: 'kubelet',
  wireId: 18,
  meaning: 'kubelets, from the API',
  question: 'Do the API servers reach the kubelets?',
  monitoring: { dependsOn: ['node', 'api'], panel: 'control-plane' },
  plan: kubeletChecks,
  whyNoChecks: whyNoKubeletCheck,
  probe: probeKubelet,
  budget: [{ pool: API_REQUESTS, protocol: 'https' }],
  countsOnce: 'path-worked',
  whyNotChecked: (_, reason, { settings }) => ({
    message:
      reason === 'forbidden'
        ? `The API refuses a read of a log (403). Grant the service account get on pods/log in namespace ${settings.namespace}.`
        : "No kubelet has ever been reached from the control plane. If `kubectl logs` fails too, open the kubelets' port to it.",
    warns: false,
  }),
  destination: behindApiVip,
  backendPath: API_ENDPOINT.name,
  route: (check, topology) =>
    withHops((check.protocol === 'https' ? apiVipRoute : hostRoute)(check, topology), check, [
      component('kubelet', check.target),
      component('all_kubelets'),
    ]),
  // A tunnel to another node's kubelet runs over the network to that node.
  prerequisites: (check, topology) =>
    check.protocol === 'https' && check.node !== check.source ? hostRoute({ ...check, protocol: 'tcp' }, topology) : [],
  faults: { kubelet: alwaysOrOften(10, {}, 6), all_kubelets: always(11) },
  isKubeletAway: (node, { observations }) =>
    observations.some((check) => check.path === KUBELET.name && check.target === node && keepsFailing(check)),
  causes: [kubeletUnreachable],
};

const calledService = (
  name: string,
): Omit<Path<CommonProbe>, 'wireId' | 'meaning' | 'question' | 'monitoring' | 'causes'> => ({
  ...FROM_CONTROL_PLANE,
  name,
  plan: (input) => extensionChecks(input, name),
  whyNoChecks: (input) => whyNoExtensionCheck(input, name),
  probe: probeCommon,
  budget: 'per-peer',
  countsOnce: 'target-worked',
  proves: ({ target }) => [reachedKey(name, target)],
  whyNotChecked: neverWorked(
    (targets) =>
      `This node has never reached ${targets}, nor any pod on another node. The API server may use a tunnel.`,
  ),
  // Few agents probe these, and it shows sooner that a backend has stopped being Ready.
  listing: 'while-failing',
  destination: directlyTo('pod', 'address'),
  route: backendRoute,
  faults: { user_target: always(9), backend: always(10) },
});

export const WEBHOOK: Path<CommonProbe> = {
  ...calledService('webhook'),
  wireId: 19,
  meaning: 'admission webhooks',
  question: 'Do the admission webhooks answer?',
  monitoring: { dependsOn: ['pod-network'], panel: 'control-plane' },
  // Where its node reaches other nodes' pods, an API server needs no tunnel, and so must reach its webhooks directly.
  mustWork: ({ family }, _, workedHere) => workedHere(wayKey('host to pod', 'tcp', family)) || undefined,
  causes: [webhookUnreachable],
};

export const AGGREGATED_API: Path<CommonProbe> = {
  ...calledService('aggregated_api'),
  wireId: 20,
  meaning: 'aggregated APIs',
  question: 'Do the aggregated APIs answer?',
  monitoring: { dependsOn: ['pod-network'], panel: 'control-plane' },
  causes: [aggregatedApiUnreachable],
};
