// The kinds of check that many healthy clusters do not allow. Each is one bit of the note, so none may ever move.
import type { Check } from '../../model/check.ts';
import type { Variant } from '../../model/terms.ts';
import { targetVariant } from '../route/route.ts';

const WAYS = ['host to host', 'host to pod', 'pod to host', 'pod to pod', 'pod to own host'];
const PROTOCOLS = ['tcp', 'udp', 'icmp'];
/** After the bits of the five ways, with three protocols and two families each. */
const SERVICE_HAIRPIN = 30;

type Fields = Pick<Check, 'path' | 'target' | 'node' | 'role' | 'protocol' | 'family'>;

/** One bit, or 0 for a check that must work in every cluster. */
export function kindOf(check: Fields, self: { node: string; variant: Variant }): number {
  const { path, node, role, protocol, family } = check;
  const familyBit = Number(family === 'ipv6');
  if (path === 'service_hairpin') return 1 << (SERVICE_HAIRPIN + familyBit);
  if (role || (path !== 'node_ip' && path !== 'pod' && path !== 'mtu')) return 0;
  const way = WAYS.indexOf(`${self.variant} to ${node === self.node ? 'own ' : ''}${targetVariant(check)}`);
  return way < 0 ? 0 : 1 << (2 * (way * PROTOCOLS.length + PROTOCOLS.indexOf(protocol)) + familyBit);
}
