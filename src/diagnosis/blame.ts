import { distinct, groupsOf } from '../util/groups.ts';
import type { Observation } from '../model/observation.ts';
import type { Family, SubjectKind } from '../model/terms.ts';
import { listOf } from '../util/text.ts';
import { couldBeChance } from './chance.ts';
import type { Evidence } from './evidence.ts';
import type { Layer } from './note.ts';
import { isApiServer, isDown, wasLost } from './select.ts';
import { testimony } from './witnesses.ts';

export interface Blame {
  subject: string;
  subjectKind: SubjectKind;
  /** The peers whose failures this accounts for. */
  peers: string[];
  /** The fault lies at this node, or everywhere: whatever leaves the node can suffer. */
  here: boolean;
}

export const ownNode = ({ inventory }: Evidence): Pick<Blame, 'subject' | 'subjectKind'> => ({
  subject: inventory.node,
  subjectKind: 'node',
});
export const WHOLE_CLUSTER = { subject: 'cluster', subjectKind: 'cluster' } as const;

/** `w2`, `zone b` or `all nodes`. */
export const nameOf = ({ subject, subjectKind }: Pick<Blame, 'subject' | 'subjectKind'>): string =>
  subjectKind === 'cluster' ? 'all nodes' : subjectKind === 'zone' ? `zone ${subject}` : subject;

/** The checks of other nodes, by node. */
export const byPeer = ({ inventory }: Evidence, observations: Observation[]): Map<string, Observation[]> =>
  groupsOf(
    observations.filter(({ node }) => node && node !== inventory.node),
    ({ node }) => node ?? '',
  );

/** One peer against all, and zone against zone. When no peer is good, `whenAll` says who is at fault. */
export function assignBlame(
  evidence: Evidence,
  bad: string[],
  good: string[],
  whenAll: () => Pick<Blame, 'subject' | 'subjectKind'>,
): Blame[] {
  if (bad.length === 0) return [];
  if (good.length === 0) {
    const culprit = whenAll();
    return [{ ...culprit, peers: bad, here: !bad.includes(culprit.subject) }];
  }
  const home = evidence.inventory.zone;
  const zoneOf = (node: string): string => evidence.zones.get(node) ?? '';
  const inZone = (zone: string): string[] => bad.filter((node) => zoneOf(node) === zone);
  const lostZones = distinct(bad.map(zoneOf)).filter(
    (zone) => zone && zone !== home && !good.some((node) => zoneOf(node) === zone),
  );

  // Cut off from several zones and from none of its own nodes, this zone is the odd one out.
  const isolated = home !== '' && lostZones.length > 1 && good.every((node) => zoneOf(node) === home);
  const zones: Blame[] = isolated
    ? [{ subject: home, subjectKind: 'zone', peers: lostZones.flatMap(inZone), here: true }]
    : lostZones
        .filter((zone) => inZone(zone).length > 1)
        .map((zone) => ({ subject: zone, subjectKind: 'zone', peers: inZone(zone), here: false }));
  const singles = bad.filter((node) => !zones.some(({ peers }) => peers.includes(node)));
  return [
    ...zones,
    ...singles.map((node): Blame => ({ subject: node, subjectKind: 'node', peers: [node], here: false })),
  ];
}

/** Every peer fails from here. If they reach each other the fault is this node's, else the cluster's. */
export const ownOrCluster = (
  evidence: Evidence,
  layer: Layer,
  family: Family,
): Pick<Blame, 'subject' | 'subjectKind'> =>
  testimony(evidence, layer, family).works.length > 0 ? ownNode(evidence) : WHOLE_CLUSTER;

/** What peers say of the same layer, as a line of evidence. */
export function hearsay(evidence: Evidence, blame: Blame, layer: Layer, family: Family): string[] {
  if (blame.subjectKind === 'zone') return [];
  const { works, fails } = testimony(evidence, layer, family, blame.here ? undefined : blame.subject);
  const where = blame.here ? 'to other nodes' : `to ${blame.subject}`;
  return [
    ...(fails.length > 0 ? [`The same fails from ${listOf(fails.sort())} ${where}`] : []),
    ...(works.length > 0 ? [`The same works from ${listOf(works.sort())} ${where}`] : []),
  ];
}

/**
 * The failures that follow when the network to these nodes is at fault: of checks that end on them, and
 * of VIPs, as far as their backends are there.
 */
export function symptomsOf(evidence: Evidence, blame: Blame, family: Family): (observation: Observation) => boolean {
  const { inventory, observations, zones } = evidence;
  const blamed = (node: string | undefined): boolean =>
    node !== undefined &&
    (blame.peers.includes(node) || (blame.subjectKind === 'zone' && zones.get(node) === blame.subject));
  // With some of its backends lost, a VIP can look down for a while by chance.
  const behind = (backends: { node?: string }[], o: Observation): boolean => {
    const lost = backends.filter(({ node }) => blamed(node)).length;
    return lost > 0 && (!isDown(o) || lost > backends.length / 2 || couldBeChance(o, lost / backends.length));
  };
  const apiServers = observations.filter((o) => isApiServer(o) && o.node);
  const replicas = inventory.dns.replicas.filter(({ ready }) => ready);

  return (o) => {
    if (o.family !== family || !wasLost(o)) return false;
    if (blame.here) return o.node !== inventory.node;
    if (o.node) return blamed(o.node);
    if (o.path === 'service_vip' || o.path === 'api_endpoint') return behind(apiServers, o);
    // A replica on a lost node soon stops being ready, while a proxy that has not heard so still uses it.
    if (o.path === 'dns')
      return (
        behind(replicas, o) ||
        (inventory.dns.replicas.some(({ node }) => blamed(node)) && (!isDown(o) || replicas.length === 0))
      );
    // The backends of a user's Service are not known: any of them may be there.
    return o.path === 'service' && !isDown(o);
  };
}
