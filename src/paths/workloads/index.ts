// The workloads' own connects and lookups. It plans no check: the host agent watches their handshakes.
import { always, alwaysOrOften, FAMILY, type Scopes } from '../../engine/localise/modes.ts';
import type { Path } from '../../engine/path.ts';
import { blindSpot, byOtherAgent, SINGLE_LOOK, withoutApi } from '../../engine/plan/no-checks.ts';
import { directlyTo } from '../../engine/plan/policy.ts';
import backendUnresponsive from './causes/backend_unresponsive.ts';
import hostPortBroken from './causes/host_port_broken.ts';
import policyBlocksDns from './causes/policy_blocks_dns.ts';
import policyBlocksTraffic from './causes/policy_blocks_traffic.ts';
import { explain } from './explain.ts';
import { observe, WORKLOADS_PATH } from './observe.ts';

const OF_A_POD: Scopes = { ...FAMILY, remote: 0.5, local: 2, inbound: 0.5, outbound: 0.5 };

export const WORKLOADS: Path<never> = {
  name: WORKLOADS_PATH,
  wireId: 25,
  meaning: "the workloads' own connects and lookups",
  question: "Are the workloads' own connects and lookups answered?",
  // Applications fail by themselves, so a low ratio is no alarm.
  monitoring: { dependsOn: ['pod-network'], panel: undefined, noRatioAlert: true },
  group: undefined,
  secondary: true,
  plan: () => [],
  whyNoChecks(input) {
    const { settings, handshakes } = input;
    if (settings.variant === 'pod') return byOtherAgent(input);
    if (handshakes === undefined) return withoutApi(input) ?? SINGLE_LOOK;
    if (typeof handshakes === 'string') return blindSpot('no_means', handshakes);
    return { status: 'passing', why: "It goes by the headers of the workloads' own packets." };
  },
  probe: (_, params) => params,
  budget: 'per-peer',
  countsOnce: 'always',
  timeouts: 'final',
  destination: directlyTo(),
  route: ({ routes }) => routes?.own ?? [],
  prerequisites: ({ routes }) => routes?.prerequisites ?? [],
  // A server that fails for everyone is the cheapest, so the network is blamed only where something speaks against that.
  faults: {
    far_server: alwaysOrOften(9),
    translation: alwaysOrOften(10, {}, 4),
    pod_link: always(11, OF_A_POD),
    way_out: alwaysOrOften(12, { ...FAMILY, tcp: 1, fromPod: 0.5 }, 3),
    way_to_server: alwaysOrOften(13, { fromPod: 0.5 }),
    flow: alwaysOrOften(13.8),
  },
  toPeers: undefined,
  causes: [hostPortBroken, policyBlocksDns, policyBlocksTraffic, backendUnresponsive],
  watch: { observe: (evidence, faults, now) => observe(WORKLOADS, evidence, faults, now), explain },
};
