import type { CheckSpec } from '../../engine/check.ts';
import {
  agentOn,
  isChosenVariant,
  isControlPlane,
  RARE_SLOWDOWN,
  type Peer,
  type PlanInput,
} from '../../engine/plan/input.ts';
import { fastInterval } from '../../engine/plan/intervals.ts';
import { familyOf, type Endpoint } from '../../model/address.ts';
import type { CommonProbe } from '../../net/common-probes.ts';
import { backendChecks } from '../services/checks.ts';
import { extensionsOn } from './causes/extensions.ts';
import type { KubeletProbe } from './kubelet.ts';

/** Up to this many nodes, the control plane's agents try every kubelet. Above it, each node sees to its own. */
const MOST_DIRECT_KUBELETS = 30;

export const isBesideApiServer = ({ settings, inventory }: Pick<PlanInput, 'settings' | 'inventory'>): boolean =>
  settings.variant === 'host' && isControlPlane(inventory);

export function kubeletChecks(input: PlanInput): CheckSpec<KubeletProbe>[] {
  const { inventory, settings, agents, families, resident } = input;
  const { vip, endpoints } = inventory.api;
  // An inventory file knows of no kubelet.
  const port = inventory.nodes.find(({ name }) => name === inventory.node)?.kubeletPort;
  if (!resident || !port || !vip || !families.includes(familyOf(vip.address))) return [];
  const logRead = ({ node, graceUntil, instance }: Peer, server: Endpoint): CheckSpec<KubeletProbe> => ({
    target: node,
    node,
    address: server.address,
    port: server.port,
    protocol: 'https',
    probe: { kind: 'kubelet', namespace: settings.namespace, pod: instance },
    intervalMs: fastInterval(settings) * RARE_SLOWDOWN,
    graceUntil,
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
      const read = logRead(agent, apiServer);
      // Beside a tunnel, a connect that passes would prove nothing.
      if (input.apiTunnel) return read;
      const address = agent.addresses.find((one) => familyOf(one) === familyOf(vip.address));
      return address ? { ...read, address, port, protocol: 'tcp', probe: { ...read.probe, apiServer } } : [];
    });
}

/** Only a connect: a webhook is never sent a request. */
export function extensionChecks(input: PlanInput, path: string): CheckSpec<CommonProbe>[] {
  if (!input.resident || !isBesideApiServer(input) || input.apiTunnel) return [];
  return extensionsOn(path, input).flatMap((extension) =>
    backendChecks(input, extension, { intervalMs: fastInterval(input.settings) * RARE_SLOWDOWN }),
  );
}
