// The ways to the API servers.
import type { Check, SharedBudget } from '../../engine/check.ts';
import type { Path, PolicyDestination } from '../../engine/path.ts';
import { noTarget } from '../../engine/plan/no-checks.ts';
import { directlyTo, translatedTo } from '../../engine/plan/policy.ts';
import { REACHED_API } from '../../engine/results/successes.ts';
import { SLOW } from '../../engine/thresholds.ts';
import type { Inventory } from '../../model/inventory.ts';
import { probeConnect } from '../../net/tcp.ts';
import { hairpinChecks, serverChecks, vipChecks, type ApiProbe } from './checks.ts';
import { API_FAULTS, SLOW_API_FAULTS } from './faults.ts';
import { whyNoRedirectCheck } from './no-checks.ts';
import { isApiOutOfReach, isApiServer, reachApi } from './observations.ts';
import { probeReadyz } from './readyz.ts';
import { apiEndpointRoute, apiVipRoute } from './routes.ts';
import certificateInvalid from './causes/api_certificate_invalid.ts';
import notReady from './causes/api_server_not_ready.ts';
import unreachable from './causes/api_server_unreachable.ts';
import slow from './causes/api_slow.ts';
import unreachableFromPods from './causes/api_unreachable_from_pods.ts';
import redirectMissing from './causes/hairpin_redirect_missing.ts';
import balancerHairpin from './causes/load_balancer_hairpin.ts';

/** Below this, clients do not notice that a request is slow. */
const SLOW_REQUEST_FLOOR_MS = 200;

export const API_REQUESTS: SharedBudget = {
  name: 'apiTls',
  perSecond: ({ apiTlsBudget }) => apiTlsBudget,
  scheduledShare: 0.9,
  burst: { least: 1, wanted: 2 },
  mostExtrasPerSecond: 3,
};

const API_CONNECTS: SharedBudget = {
  name: 'apiConnect',
  perSecond: ({ apiConnectBudget }) => apiConnectBudget,
  // Requests are connects too.
  scheduledShare: 0.8,
  burst: { least: 3, wanted: 5 },
  mostExtrasPerSecond: 10,
};

export const behindApiVip = (check: Check, { api }: Inventory): PolicyDestination =>
  translatedTo(['address'], check, api.endpoints);

/** What peers see of the API also tells of the Service proxy. */
export const comparedWithApi: Path['comparedWith'] = ({ protocol }) => ({
  kind: 'api',
  secondChoice: protocol !== 'tcp',
});

const API = {
  group: 'API',
  secondary: false,
  probe: (to, { kind, path }, context) =>
    kind === 'readyz' ? probeReadyz(to, context, path) : probeConnect(to, context),
  budget: [
    { pool: API_REQUESTS, protocol: 'https' },
    { pool: API_CONNECTS, protocol: 'tcp' },
  ],
  countsOnce: 'always',
  timeouts: 'await-late-answer',
  skipsPodNetwork: true,
  proves: () => [REACHED_API],
  destination: directlyTo('address'),
  route: apiEndpointRoute,
  faults: API_FAULTS,
  comparedWith: comparedWithApi,
  retest: (check) => (check.protocol === 'https' ? reachApi(check) : undefined),
} satisfies Partial<Path<ApiProbe>>;

export const SERVICE_VIP: Path<ApiProbe> = {
  ...API,
  name: 'service_vip',
  wireId: 1,
  meaning: 'the API, by its ClusterIP',
  question: 'Does the Kubernetes API answer on its ClusterIP?',
  monitoring: { dependsOn: ['service-proxy', 'api'], panel: undefined },
  exportsLatency: true,
  plan: vipChecks,
  whyNoChecks: (input) => noTarget(input, 'ClusterIP of the API'),
  destination: behindApiVip,
  backendPath: 'api_endpoint',
  route: apiVipRoute,
  toPeers: { priority: () => 0, targets: 'same' },
  causes: [],
};

export const API_ENDPOINT: Path<ApiProbe> = {
  ...API,
  name: 'api_endpoint',
  wireId: 2,
  meaning: 'API servers, directly',
  question: 'Does each API server answer directly?',
  monitoring: { dependsOn: ['node', 'api'], panel: undefined },
  exportsTargets: true,
  plan: serverChecks,
  whyNoChecks: (input) => noTarget(input, 'API server'),
  testsEnforcement: true,
  slowFloorMs({ protocol, role }) {
    if (role === 'redirect') return undefined;
    return protocol === 'tcp' ? SLOW.networkFloorMs : SLOW_REQUEST_FLOOR_MS;
  },
  slowFaults: SLOW_API_FAULTS,
  isApiDown: isApiOutOfReach,
  toPeers: { priority: (check) => (isApiServer(check) ? 0 : undefined), targets: ({ own }) => own.filter(isApiServer) },
  causes: [certificateInvalid, notReady, unreachable, slow, unreachableFromPods, balancerHairpin],
};

export const HAIRPIN: Path<ApiProbe> = {
  ...API,
  name: 'hairpin',
  wireId: 3,
  meaning: 'own API redirect port',
  question: 'Does a control-plane node reach its own API redirect port?',
  monitoring: { dependsOn: ['api'], panel: undefined },
  plan: hairpinChecks,
  whyNoChecks: whyNoRedirectCheck,
  onlyRequests: true,
  toPeers: undefined,
  causes: [redirectMissing],
};
