// Which checks the NetworkPolicies of the agents' own namespace, or of the target, surely deny.
import type { Party, Restriction } from '../../model/policy.ts';
import { distinct } from '../../util/groups.ts';
import type { Check, Gate } from '../check.ts';
import type { Path, PolicyDestination } from '../path.ts';
import type { PathInput, PlanInput } from './input.ts';

/** For a check that goes straight to one of these. */
export const directlyTo =
  (...parties: Party[]) =>
  ({ port }: Check): PolicyDestination => ({ parties, ports: [port] });

/** For one that a Service translates to one of `backends`. */
export const translatedTo = (parties: Party[], { port }: Check, backends: { port: number }[]): PolicyDestination => ({
  parties,
  ports: backends.length > 0 ? [port, ...backends.map((backend) => backend.port)] : undefined,
});

function denying(
  restriction: Restriction | undefined,
  { protocol }: Check,
  { parties, ports }: PolicyDestination,
): string[] {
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

export function denialsOf(check: Check, path: Path, { inventory, settings }: PlanInput): string[] | undefined {
  const { policy } = inventory;
  if (!policy) return undefined;
  const fromPod = settings.variant === 'pod';
  const destination = path.destination(check, inventory);
  const source: PolicyDestination = { parties: [fromPod ? 'agent' : 'address'], ports: destination.ports };
  const deniedBy = distinct([
    ...(fromPod ? denying(policy.egress, check, destination) : []),
    ...(destination.parties.includes('agent') ? denying(policy.ingress, check, source) : []),
  ]);
  return deniedBy.length > 0 ? deniedBy : undefined;
}

export function gateOf(check: Check, path: Path, input: PathInput): Gate | undefined {
  const { inventory, settings } = input;
  const wanted = inventory.targetPolicies && path.gatedBy?.(check, input);
  const found = wanted && inventory.targetPolicies?.find(({ target }) => target === wanted.target);
  if (!wanted || !found) return undefined;
  const from = wanted.isMasqueraded ? 'host' : settings.variant;
  // No policy keeps a node from its own pods.
  if (from === 'host' && check.node === inventory.node) return undefined;
  return { target: found.target, readAt: found.readAt, from, lockout: found[from] };
}
