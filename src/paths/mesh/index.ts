// The paths between agents. They cross only shared components, whose faults the engine has.
import { NODES, type Check } from '../../engine/check.ts';
import type { Path, PolicyDestination } from '../../engine/path.ts';
import { noPeer, noTarget } from '../../engine/plan/no-checks.ts';
import { directlyTo } from '../../engine/plan/policy.ts';
import { TRAIT } from '../../engine/route/components.ts';
import { SLOW } from '../../engine/thresholds.ts';
import { VARIANTS } from '../../model/terms.ts';
import { probeCommon, type CommonProbe } from '../../net/common-probes.ts';
import { agentLabel, kubeletConnect, meshChecks, mtuChecks, type MtuProbe } from './checks.ts';
import { nodesToSize } from './hung-requests.ts';
import { probeMtuTcp } from './mtu-tcp.ts';
import { probeMtuUdp } from './mtu-udp.ts';
import { meshRoute } from './routes.ts';
import { silentAddresses, type SilentAddress } from './silent-addresses.ts';
import mtuBlackHole from './causes/mtu_black_hole.ts';

export const agentDestination = (check: Check): PolicyDestination =>
  directlyTo(check.toPod ? 'agent' : 'address')(check);

const MESH = {
  group: NODES,
  secondary: false,
  budget: 'per-peer',
  countsOnce: 'way-worked',
  destination: agentDestination,
  route: meshRoute,
  faults: {},
} satisfies Partial<Path>;

const echoes = (
  toPod: true | undefined,
): Omit<
  Path<CommonProbe>,
  'name' | 'wireId' | 'meaning' | 'question' | 'monitoring' | 'plan' | 'whyNoChecks' | 'expand'
> => ({
  ...MESH,
  echo: true,
  exportsTargets: true,
  exportsLatency: true,
  probe: probeCommon,
  timeouts: 'await-late-answer',
  slowFloorMs: ({ protocol, role }) => (protocol === 'tcp' && !role ? SLOW.networkFloorMs : undefined),
  comparedWith: ({ family, protocol }) => ({ kind: `echo ${family}`, secondChoice: protocol !== 'tcp' }),
  toPeers: {
    priority({ node, source, variant, protocol }) {
      if (node !== source) return protocol === 'tcp' ? 1 : 4;
      // A node that answers its own pods, and no other node, is behind a firewall.
      return variant === 'pod' && protocol === 'tcp' ? 1 : undefined;
    },
    targets: ({ nodes }) => nodes.map((node) => ({ node, target: node, toPod })),
  },
  causes: [],
});

export const NODE_IP: Path<CommonProbe, SilentAddress[]> = {
  ...echoes(undefined),
  name: 'node_ip',
  wireId: 4,
  meaning: 'node addresses',
  question: 'Do the nodes answer on their own addresses?',
  monitoring: { dependsOn: ['node'], panel: undefined },
  plan: (input, silent = []) => [...meshChecks(input, 'host'), ...silent.map((one) => kubeletConnect(input, one))],
  whyNoChecks: (input) => noTarget(input, 'host agent'),
  expand: silentAddresses,
  skipsPodNetwork: true,
};

export const POD: Path<CommonProbe> = {
  ...echoes(true),
  name: 'pod',
  wireId: 5,
  meaning: 'pod addresses',
  question: 'Do pods answer, here and on other nodes?',
  monitoring: { dependsOn: ['node', 'pod-network'], panel: undefined },
  plan: (input) => meshChecks(input, 'pod'),
  whyNoChecks: (input) =>
    input.settings.variant === 'pod' ? noPeer(input, 'pod agent') : noTarget(input, 'pod agent'),
  testsEnforcement: true,
};

export const MTU: Path<MtuProbe, string[]> = {
  ...MESH,
  name: 'mtu',
  wireId: 10,
  meaning: 'full-size packets',
  question: 'Do full-size packets get through, both ways?',
  monitoring: { dependsOn: ['node', 'pod-network', 'large-packets'], panel: 'packets' },
  plan: mtuChecks,
  expand: nodesToSize,
  whyNoChecks: (input) => noPeer(input, 'agent'),
  probe: (to, { expect }, context) => (to.protocol === 'udp' ? probeMtuUdp : probeMtuTcp)(to, expect, context),
  timeouts: 'may-be-slowness',
  acknowledgedAs: ({ toPod }) => (toPod ? POD : NODE_IP).name,
  traits: TRAIT.large,
  costly: true,
  // Any other failure is the echoes' to place.
  comparedWith: ({ family, failure }) =>
    !failure || failure.reason === 'too_big' ? { kind: `mtu ${family}` } : undefined,
  toPeers: {
    priority: () => 3,
    targets: ({ nodes }) =>
      nodes.flatMap((node) =>
        VARIANTS.map((variant) => ({
          node,
          target: agentLabel({ node, variant }),
          toPod: variant === 'pod' || undefined,
        })),
      ),
  },
  causes: [mtuBlackHole],
};
