import { distinct } from '../util/groups.ts';
import type { AgentInfo, Inventory } from '../model/inventory.ts';
import type { Observation } from '../model/observation.ts';
import { FAMILIES, type Variant } from '../model/terms.ts';
import type { Focus } from '../plan/input.ts';
import type { Note } from './note.ts';
import { from, isClusterDns, isDown, isEcho, viewFrom, wentUnanswered } from './select.ts';
import { testimony } from './witnesses.ts';

/** With this many of a zone's nodes probed, their silence is the zone's. */
const ZONE_SAMPLE = 3;
const MOST_CONTROLS = 4;
/** Room for the other agent's ring and its sweep. */
const MOST_SHARED = 12;

export const isGoingSilent = (o: Observation): boolean =>
  isEcho(o) && o.protocol === 'tcp' && o.streak > 1 && wentUnanswered(o);
const isFailing = (o: Observation): boolean => isDown(o) || o.streak > 1 || o.lost > 2;

/** The further checks that the rules need, to tell one cause from another. `others` is every other node, in ring order. */
export function furtherChecks(
  view: { variant: Variant; inventory: Inventory; observations: Observation[]; zones: Map<string, string> },
  peers: string[],
  others: string[],
): Omit<Focus, 'hairpin'> {
  const { variant, inventory, observations, zones } = view;
  const silent = observations.filter((o) => isGoingSilent(o) && o.node !== inventory.node);
  const answering = peers.filter((node) => !silent.some((o) => o.node === node));

  // One node, or its whole zone?
  const doubtfulZones = new Set(peers.filter((node) => !answering.includes(node)).map((node) => zones.get(node)));
  const controls =
    answering.length === 0
      ? []
      : [...doubtfulZones]
          .filter((zone) => zone !== inventory.zone && !answering.some((node) => zones.get(node) === zone))
          .flatMap((zone) =>
            others
              .filter((node) => zones.get(node) === zone && !peers.includes(node))
              .slice(0, Math.max(0, ZONE_SAMPLE - peers.filter((node) => zones.get(node) === zone).length)),
          );

  // A replica, or its node?
  const hosts = observations
    .filter((o) => (o.path === 'dns_endpoint' || o.path === 'api_endpoint') && isFailing(o) && wentUnanswered(o))
    .flatMap(({ node }) => node ?? []);

  // The node, or only its pods? The other agent sweeps at its own pace, and in a large cluster has a ring of its own.
  const shared = observations
    .filter((o) => o.variant !== variant && isEcho(o) && (isDown(o) || o.streak > 1))
    .flatMap(({ node }) => node ?? []);
  const beyondRing = (nodes: string[], most: number): string[] =>
    distinct(nodes)
      .filter((node) => node !== inventory.node && !peers.includes(node))
      .slice(0, most);

  const pings = (o: Observation): boolean =>
    observations.some((ping) => ping.protocol === 'icmp' && ping.address === o.address && ping.okAge < o.troubleAge);
  const dns = observations.filter(isClusterDns);
  return {
    watched: distinct([
      ...beyondRing(controls, MOST_CONTROLS),
      ...beyondRing(hosts, MOST_CONTROLS),
      ...beyondRing(shared.sort(), MOST_SHARED),
    ]).sort(),
    kubelets: from(variant, viewFrom('host', observations, silent))
      .filter((o) => o.path === 'node_ip' && !pings(o))
      .map(({ node = '', address }) => ({ node, address })),
    moreReplicas: dns.some(isFailing) && !dns.every(isDown),
  };
}

/** Agents that seem to be coming or going, but that others have found silent. A new agent cannot know that by itself. */
export function knownSilent(
  inventory: Inventory,
  observations: Observation[],
  readNotes: () => Map<string, Note>,
): AgentInfo[] {
  const unsettled = inventory.agents.filter(
    ({ node, ready, terminating }) => node !== inventory.node && (terminating || !ready),
  );
  if (unsettled.length === 0) return [];
  const silent = new Set(observations.filter(isGoingSilent).map(({ address }) => address));
  const notes = readNotes();
  const isCutOff = (node: string): boolean =>
    FAMILIES.map((family) => testimony({ notes, inventory }, 'node', family, node)).some(
      ({ works, fails }) => fails.length > 1 && works.length === 0,
    );
  return unsettled.filter(({ node, addresses }) => addresses.some((address) => silent.has(address)) || isCutOff(node));
}
