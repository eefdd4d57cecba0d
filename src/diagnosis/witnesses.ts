import { distinct, groupsOf } from '../util/groups.ts';
import type { Observation } from '../model/observation.ts';
import type { Family } from '../model/terms.ts';
import type { Evidence } from './evidence.ts';
import { layerBit, nameCode, type Layer, type Reach } from './note.ts';
import { isApiServer, isEcho, wentUnanswered } from './select.ts';
import { leastLossRate, tally } from './statistics.ts';

function layerOf(o: Observation): Layer | undefined {
  if (isEcho(o)) return o.protocol === 'tcp' ? (o.path === 'pod' ? 'pod' : 'node') : undefined;
  return o.path === 'mtu' ? 'mtu' : isApiServer(o) && o.protocol === 'tcp' ? 'api' : undefined;
}

/** "Whom I reach", for this node's note. One failure is enough: a witness had better be early than sure. */
export function reachOf(self: string, observations: Observation[]): Reach[] {
  const variants = distinct(observations.map(({ variant }) => variant));
  const told = observations.filter((o) => layerOf(o) && (o.node !== self || isApiServer(o)));
  // The two agents need not probe the same nodes, and a pod's success says nothing of a firewall between hosts.
  const vouches = (o: Observation): boolean =>
    !isEcho(o) || o.variant === (o.path === 'pod' ? 'pod' : 'host') || variants.length === 1;
  return [...groupsOf(told, (o) => (isApiServer(o) ? o.target : (o.node ?? '')))].map(([name, checks]) => {
    const reach = { target: nameCode(name), works: 0, fails: 0 };
    for (const o of checks) {
      const bit = layerBit(layerOf(o) ?? 'node', o.family);
      if (o.state !== 'up' || leastLossRate(tally([o])) > 0.05) {
        if (o.path === 'mtu' ? o.reason === 'too_big' : isApiServer(o) || wentUnanswered(o)) reach.fails |= bit;
      } else if (vouches(o)) reach.works |= bit;
    }
    return { ...reach, works: reach.works & ~reach.fails };
  });
}

/** The peers that say that a layer works, and those that say that it fails: to `target`, or else to any node but this one. */
export function testimony(
  { notes, inventory }: Pick<Evidence, 'notes' | 'inventory'>,
  layer: Layer,
  family: Family,
  target?: string,
): { works: string[]; fails: string[] } {
  const bit = layerBit(layer, family);
  const code = nameCode(target ?? inventory.node);
  const result = { works: [] as string[], fails: [] as string[] };
  for (const [node, note] of notes) {
    if (node === inventory.node) continue;
    const reach = note.reach.filter((entry) => (entry.target === code) === (target !== undefined));
    if (reach.some(({ works }) => works & bit)) result.works.push(node);
    else if (reach.some(({ fails }) => fails & bit)) result.fails.push(node);
  }
  return result;
}
