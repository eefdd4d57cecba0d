import { familyOf } from '../../model/address.ts';
import type { Check } from '../../model/check.ts';
import { agentOn, COSTLY_SLOWDOWN, makeCheck, type Peer, type PlanInput } from '../../engine/plan/input.ts';

const DEFAULT_KUBELET_PORT = 10250;
const FLOW_SLOWDOWN = 1.25;

/** `node_ip`, `pod` and `mtu`. */
export function meshChecks(input: PlanInput, peers: string[]): Check[] {
  const { agents, further, inventory, settings } = input;
  const local = [
    agentOn(agents, inventory.node, 'host'),
    settings.variant === 'host' ? agentOn(agents, inventory.node, 'pod') : undefined,
  ];
  const remote = (nodes: string[]): Check[] =>
    agents
      .filter((agent) => nodes.includes(agent.node))
      .flatMap((agent) => [...reachChecks(input, agent), ...mtuChecks(input, agent)]);
  return [
    ...local.flatMap((agent) => (agent ? reachChecks(input, agent) : [])),
    ...remote(peers),
    ...remote(further.watched.filter((node) => node !== inventory.node && !peers.includes(node))).map(
      (check): Check => ({ ...check, use: 'evidence' }),
    ),
    ...agents
      .filter(({ node }) => further.sampled.includes(node))
      .flatMap((agent) => echoChecks(input, agent, 'tcp'))
      .map((check): Check => ({ ...check, use: 'evidence' })),
    ...flowChecks(input),
    ...further.kubelets.map(({ node, address }) =>
      makeCheck({
        path: 'node_ip',
        target: node,
        node,
        role: 'kubelet',
        address,
        protocol: 'tcp',
        probe: { kind: 'connect' },
        port: inventory.nodes.find(({ name }) => name === node)?.kubeletPort ?? DEFAULT_KUBELET_PORT,
        intervalMs: settings.interval,
        use: 'evidence',
      }),
    ),
  ];
}

export const usableAddresses = ({ families }: Pick<PlanInput, 'families'>, agent: Peer): string[] =>
  families.flatMap((family) => agent.addresses.find((address) => familyOf(address) === family) ?? []);

export function echoChecks(
  input: Pick<PlanInput, 'families' | 'settings'>,
  agent: Peer,
  protocol: 'tcp' | 'udp',
): Check[] {
  const { node, variant, instance, graceUntil } = agent;
  return usableAddresses(input, agent).map((address) =>
    makeCheck({
      path: variant === 'host' ? 'node_ip' : 'pod',
      target: node,
      node,
      instance,
      graceUntil,
      address,
      protocol,
      port: agent.echoPort,
      probe: { kind: 'echo', expect: { node, variant } },
      intervalMs: input.settings.interval,
    }),
  );
}

function flowChecks(input: PlanInput): Check[] {
  const { flow } = input.further;
  const agent = flow && input.agents.find(({ addresses }) => addresses.includes(flow.address));
  if (!agent) return [];
  const { sourcePort } = flow;
  return echoChecks(input, agent, 'udp')
    .filter(({ address }) => address === flow.address)
    .map((check) => ({
      ...check,
      id: `${check.id}|${sourcePort}`,
      role: 'flow',
      awaitsLateAnswer: false,
      use: 'evidence',
      probe: { kind: 'echo', expect: { node: agent.node, variant: agent.variant }, sourcePort },
      // Each probe must have let go of the port before the next one starts.
      intervalMs: input.settings.replyTimeout * FLOW_SLOWDOWN,
    }));
}

function reachChecks(input: PlanInput, agent: Peer): Check[] {
  const tcp = echoChecks(input, agent, 'tcp');
  const icmp = tcp
    .filter(({ family }) => input.icmpFamilies.includes(family))
    .map((check) => makeCheck({ ...check, protocol: 'icmp', port: 0, probe: { kind: 'icmp' } }));
  return [...tcp, ...echoChecks(input, agent, 'udp'), ...icmp];
}

function mtuChecks(input: PlanInput, agent: Peer): Check[] {
  const { node, variant } = agent;
  const { mtuOverTcp = [] } = input;
  return echoChecks(input, agent, 'udp').map((check) =>
    makeCheck({
      ...check,
      path: 'mtu',
      protocol: mtuOverTcp === 'all' || mtuOverTcp.includes(check.address) ? 'tcp' : 'udp',
      target: `${variant === 'host' ? 'node' : 'pod'}/${node}`,
      probe: { kind: 'mtu', expect: { node, variant } },
      intervalMs: check.intervalMs * COSTLY_SLOWDOWN,
    }),
  );
}
