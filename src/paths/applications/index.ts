// The teams' own Services, Ingresses and routes. It plans no check: they fail by themselves, so their probes stay out of
// the localiser, and `ApplicationMonitor` sends them.
import { isInPool } from '../../discovery/cluster-wide/pool.ts';
import type { Path } from '../../engine/path.ts';
import { byOtherAgent, byOtherNodes, notNeeded, SINGLE_LOOK } from '../../engine/plan/no-checks.ts';
import { directlyTo } from '../../engine/plan/policy.ts';
import balancerFailing from './causes/load_balancer_failing.ts';
import controllerFailing from './causes/ingress_controller_failing.ts';
import ingressFailing from './causes/ingress_failing.ts';
import serviceFailing from './causes/service_failing.ts';
import certificateExpiring from './causes/certificate_expiring.ts';

export const APPLICATION: Path<never> = {
  name: 'application',
  wireId: 26,
  meaning: "the teams' Services, Ingresses and routes",
  question: "Do the teams' Services, Ingresses and routes answer?",
  monitoring: { dependsOn: ['pod-network', 'service-proxy', 'dns'], panel: undefined, noRatioAlert: true },
  group: undefined,
  secondary: true,
  plan: () => [],
  whyNoChecks(input) {
    if (input.origin === 'file') return notNeeded('An inventory file has no annotations.');
    if (!input.resident) return SINGLE_LOOK;
    if (input.settings.variant === 'host') return byOtherAgent(input);
    if (!isInPool(input.inventory)) return byOtherNodes('A few nodes in each zone probe each of them.');
    return notNeeded('No Service, Ingress or route has the annotation pathprobe.io/probe.');
  },
  probe: (_, params) => params,
  budget: 'per-peer',
  countsOnce: 'always',
  timeouts: 'final',
  destination: directlyTo(),
  route: () => [],
  faults: {},
  toPeers: undefined,
  causes: [balancerFailing, controllerFailing, ingressFailing, serviceFailing, certificateExpiring],
};
