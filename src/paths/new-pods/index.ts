// Whether new pods get a network. It plans no check: the kubelets' Events are its results.
import type { Path } from '../../engine/path.ts';
import { directlyTo } from '../../engine/plan/policy.ts';
import { whyNotWatching } from '../watchers.ts';
import getNoNetwork from './new_pods_get_no_network.ts';
import podGetsNoNetwork from './pod_gets_no_network.ts';

export const NEW_PODS: Path<never> = {
  name: 'new_pods',
  wireId: 22,
  meaning: 'sandboxes of new pods',
  question: 'Do new pods get a network?',
  monitoring: { dependsOn: ['pod-network'], panel: undefined },
  group: undefined,
  secondary: true,
  plan: () => [],
  whyNoChecks: (input) =>
    whyNotWatching(input) ?? {
      status: input.inventory.clusterWide?.sandboxFailures.some(({ isOwnFault }) => !isOwnFault)
        ? 'failing'
        : 'passing',
      why: "It goes by the kubelets' Events.",
    },
  probe: (_, params) => params,
  budget: 'per-peer',
  countsOnce: 'always',
  timeouts: 'final',
  destination: directlyTo(),
  route: () => [],
  faults: {},
  toPeers: undefined,
  causes: [getNoNetwork, podGetsNoNetwork],
};
