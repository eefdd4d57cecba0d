// The lines under "not checked" for the checks that pathprobe adds beyond the basic paths. None gives a warning.
import type { Check } from '../model/check.ts';
import type { NotChecked } from '../model/not-checked.ts';
import { isControlPlane } from '../engine/plan/input.ts';
import { distinct } from '../util/groups.ts';
import { listOf } from '../util/text.ts';
import type { Situation } from './not-checked.ts';

/** `checks` are all of one path. */
export function neverWorkedMessage(checks: Check[]): string {
  const targets = listOf(distinct(checks.map(({ target }) => target)).sort());
  switch (checks[0]?.path) {
    case 'dns_upstream':
      return 'These DNS servers have never answered a query that they must forward. That is right in an air-gapped cluster; to stop asking, set disable: [dns_upstream].';
    case 'dns_fresh':
      return 'DNS has never known the newest Service. It may be set up to serve only some namespaces.';
    case 'kubelet':
      return "No kubelet has ever been reached from the control plane. If `kubectl logs` fails too, open the kubelets' port to it.";
    case 'node_port':
      return `The NodePort of ${targets} has never answered this agent on another node. A firewall may close it on purpose.`;
    case 'service_backend':
      return `No backend of ${targets} has ever answered this agent directly, so only the Service's address is checked.`;
    case 'webhook':
    case 'aggregated_api':
      return `This node has never reached ${targets}, nor any pod on another node. The API server may use a tunnel.`;
    default:
      return 'This has never worked, for this agent or its peers.';
  }
}

export function clusterWideLines({ prober: { inventory }, settings, families, platform }: Situation): NotChecked[] {
  const { clusterWide } = inventory;
  if (!clusterWide) return [];
  const canConnect = settings.variant === 'host' && isControlPlane(inventory) && !platform.apiTunnel;
  const hasWebhooks = clusterWide.apiExtensions.some(({ path }) => path === 'webhook');
  const unseen = {
    path: 'webhook',
    reason: 'no_vantage',
    message:
      'No agent can connect as the API servers do: they are managed, or use a tunnel. A webhook with no ready backend is found, and one that a firewall blocks is not.',
  };
  return [...clusterWide.blindSpots, ...(hasWebhooks && !canConnect ? [unseen] : [])].map((line) => ({
    ...line,
    variant: settings.variant,
    protocol: 'any',
    family: families[0] ?? 'ipv4',
    warns: false,
  }));
}
