// Which checks the NetworkPolicies of the agents' own namespace surely deny.
import type { Check } from '../../model/check.ts';
import type { Party, Restriction } from '../../model/policy.ts';
import { distinct } from '../../util/groups.ts';
import type { PlanInput } from './input.ts';
import { targetVariant } from '../route/route.ts';

/** As a policy sees a flow: after a Service's translation. Each list holds what it might be. */
interface Destination {
  parties: Party[];
  /** Absent if it could be any. */
  ports?: number[];
}

function destinationOf(check: Check, { inventory }: PlanInput): Destination {
  const ports = [check.port];
  const behind = (backends: { port: number }[] = []): number[] | undefined =>
    backends.length > 0 ? [check.port, ...backends.map(({ port }) => port)] : undefined;
  switch (check.path) {
    case 'node_ip':
    case 'pod':
    case 'mtu':
    case 'bulk':
    case 'idle':
      return { parties: [targetVariant(check) === 'pod' ? 'agent' : 'address'], ports };
    case 'service_vip':
    case 'kubelet':
      return { parties: ['address'], ports: behind(inventory.api.endpoints) };
    case 'api_endpoint':
    case 'hairpin':
    case 'node_port':
      return { parties: ['address'], ports };
    case 'dns':
    case 'dns_pair':
    case 'dns_upstream':
    case 'dns_fresh':
      return { parties: ['pod', 'address'], ports: behind(inventory.dns.replicas) };
    case 'dns_endpoint':
      return { parties: ['pod'], ports };
    case 'service':
    case 'service_hairpin':
      return check.role === 'user' ? { parties: ['pod', 'address'] } : { parties: ['agent'], ports };
    case 'custom':
    case 'service_backend':
    case 'webhook':
    case 'aggregated_api':
    case 'new_pods':
      return { parties: ['pod', 'address'], ports };
  }
}

function denying(restriction: Restriction | undefined, { protocol }: Check, { parties, ports }: Destination): string[] {
  const transport = protocol === 'http' || protocol === 'https' ? 'tcp' : protocol;
  const isAllowed = restriction?.allowed.some(
    (rule) =>
      rule.parties.some((party) => parties.includes(party)) &&
      (rule.ports?.some(
        (range) =>
          range.protocol === transport && (ports?.some((port) => range.from <= port && port <= range.to) ?? true),
      ) ??
        true),
  );
  return restriction && !isAllowed ? restriction.policies : [];
}

export function withDenials(check: Check, input: PlanInput): Check {
  const { policy } = input.inventory;
  if (!policy) return check;
  const fromPod = input.settings.variant === 'pod';
  const destination = destinationOf(check, input);
  const source: Destination = { parties: [fromPod ? 'agent' : 'address'], ports: destination.ports };
  const deniedBy = distinct([
    ...(fromPod ? denying(policy.egress, check, destination) : []),
    ...(destination.parties.includes('agent') ? denying(policy.ingress, check, source) : []),
  ]);
  return deniedBy.length > 0 ? { ...check, deniedBy } : check;
}
