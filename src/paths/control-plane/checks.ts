// What the API servers must reach: `kubelet`, `webhook` and `aggregated_api`.
import { familyOf, type Endpoint } from '../../model/address.ts';
import type { Check } from '../../model/check.ts';
import {
  agentOn,
  isChosenVariant,
  isControlPlane,
  makeCheck,
  RARE_SLOWDOWN,
  type Peer,
  type PlanInput,
} from '../../engine/plan/input.ts';
import { backendChecks } from '../services/checks.ts';

/** Up to this many nodes, the control plane's agents try every kubelet. Above it, each node sees to its own. */
const MOST_DIRECT_KUBELETS = 30;

export function controlPlaneChecks(input: PlanInput): Check[] {
  return input.resident ? [...kubeletChecks(input), ...extensionChecks(input)] : [];
}

const isBesideApiServer = ({ settings, inventory }: PlanInput): boolean =>
  settings.variant === 'host' && isControlPlane(inventory);

function kubeletChecks(input: PlanInput): Check[] {
  const { inventory, settings, agents, families } = input;
  const { vip, endpoints } = inventory.api;
  // An inventory file knows of no kubelet.
  const port = inventory.nodes.find(({ name }) => name === inventory.node)?.kubeletPort;
  if (!port || !vip || !families.includes(familyOf(vip.address))) return [];
  const { namespace } = settings;
  const intervalMs = settings.interval * RARE_SLOWDOWN;
  const about = ({
    node,
    graceUntil,
  }: Peer): Pick<Check, 'path' | 'target' | 'node' | 'intervalMs' | 'graceUntil'> => ({
    path: 'kubelet',
    target: node,
    node,
    intervalMs,
    graceUntil,
  });
  const logRead = (agent: Peer, server: Endpoint): Check =>
    makeCheck({
      ...about(agent),
      address: server.address,
      port: server.port,
      protocol: 'https',
      probe: { kind: 'kubelet', namespace, pod: agent.instance },
      budget: 'apiTls',
    });

  const anyBesideApiServer = inventory.controlPlane.some(({ name }) => agentOn(inventory.agents, name, 'host'));
  if (!anyBesideApiServer || inventory.nodeCount > MOST_DIRECT_KUBELETS) {
    const self = agentOn(agents, inventory.node, settings.variant);
    return self && isChosenVariant(input, 'host') ? [logRead(self, vip)] : [];
  }

  if (!isBesideApiServer(input)) return [];
  const apiServer = endpoints.find(({ node }) => node === inventory.node) ?? vip;
  return agents
    .filter(({ node, variant }) => variant === 'host' && node !== inventory.node)
    .flatMap((agent) => {
      // Beside a tunnel, a connect that passes would prove nothing.
      if (input.apiTunnel) return logRead(agent, apiServer);
      const address = agent.addresses.find((one) => familyOf(one) === familyOf(vip.address));
      const probe = { kind: 'kubelet', namespace, pod: agent.instance, apiServer } as const;
      return address ? makeCheck({ ...about(agent), address, port, protocol: 'tcp', probe }) : [];
    });
}

/** Only a connect: a webhook is never sent a request. */
function extensionChecks(input: PlanInput): Check[] {
  if (!isBesideApiServer(input) || input.apiTunnel) return [];
  return (input.inventory.clusterWide?.apiExtensions ?? []).flatMap((extension) =>
    backendChecks(input, extension, { path: extension.path, intervalMs: input.settings.interval * RARE_SLOWDOWN }),
  );
}
