// The checks that diagnosis adds to the plan, and the peers that it asks for their reports.
import { distinct, groupBy } from '../util/groups.ts';
import { ownObservations, type Evidence, type Observed } from './evidence.ts';
import type { Assessment } from './explain/assess.ts';
import { nodesNamed } from './explain/cause.ts';
import { isAt, nodesOf, type Fault } from './fault.ts';
import { isEcho, isFailing, keepsFailing } from './observations.ts';
import { inOwnOrder, type FurtherChecks } from './plan/input.ts';
import { PROBERS, probersAmong } from './plan/probers.ts';
import type { Registry } from './path-registry.ts';
import { FURTHER } from './thresholds.ts';

/** Each fault, and each of its rivals that would be another finding. */
const candidatesOf = (assessments: Assessment[]): Fault[] =>
  assessments.flatMap(({ fault, ties }) => [fault, ...ties.map(({ rival }) => rival)]);

/** The nodes whose own reports would help most: the suspects, some that probe them, and then any peers. */
export function chooseWitnesses(assessments: Assessment[], evidence: Evidence): string[] {
  if (assessments.length === 0) return [];
  const self = evidence.inventory.node;
  const echoes = groupBy(ownObservations(evidence).filter(isEcho), ({ node }) => node ?? '');
  const silent = new Set(echoes.filter((checks) => checks.every(isFailing)).map(([{ node }]) => node));
  const answers = (node: string): boolean => node !== self && !silent.has(node);
  const known = distinct(echoes.map(([{ node }]) => node ?? ''));
  // What fails within this node may fail from outside too, and in a larger cluster its own peers do not probe it.
  const failsWithin = ({ failing }: Fault): boolean => failing.some((check) => isEcho(check) && check.node === self);
  const suspects = distinct(
    assessments.flatMap(({ fault }) => nodesOf(fault).filter((node) => node !== self || failsWithin(fault))),
  );
  const wanted = suspects.flatMap((suspect) => {
    const probers = inOwnOrder(self, probersOf(suspect, evidence).filter(answers));
    const nearestFirst = [...probers.filter((node) => known.includes(node)), ...probers];
    return [suspect, ...distinct(nearestFirst).slice(0, FURTHER.witnessesPerSuspect)].filter(answers);
  });
  const witnesses = distinct([...wanted, ...probersOfCheck(assessments, evidence).filter(answers)]).slice(
    0,
    FURTHER.mostWitnesses,
  );
  const spare = distinct([...evidence.peers, ...known]).filter((node) => answers(node) && !witnesses.includes(node));
  return [...witnesses, ...spare.slice(0, Math.max(0, FURTHER.leastWitnesses - witnesses.length))];
}

/** Only its probers can say how one of the user's checks does elsewhere. No agent of a large cluster knows them. */
function probersOfCheck(assessments: Assessment[], { inventory, others }: Evidence): string[] {
  const check = assessments.flatMap(({ fault }) => fault.failing).find(({ definition }) => definition.userDefined);
  if (!check || inventory.groups || inventory.nodeCount <= PROBERS) return [];
  const probers = probersAmong([{ name: inventory.node, zone: inventory.zone }, ...others], check.target);
  const elsewhere = probers.filter((node) => node !== inventory.node);
  return inOwnOrder(inventory.node, elsewhere).slice(0, FURTHER.witnessesPerSuspect);
}

/** The nodes just before it on the ring, which are sure to probe it. */
function probersOf(node: string, { inventory, others, peers }: Evidence): string[] {
  const group = [inventory.groups?.own, inventory.groups?.next].find((nodes) => nodes?.includes(node));
  const ring = [inventory.node, ...others.map(({ name }) => name)].filter((name) => !group || group.includes(name));
  const index = ring.indexOf(node);
  if (index < 0) return [];
  const before = [...ring.slice(index + 1), ...ring.slice(0, index)];
  return before.slice(-Math.max(1, peers.length - FURTHER.zoneSlots));
}

/** For each of a witness's agents, one echo that can bring its report back. */
export function witnessChecks(witnesses: string[], evidence: Evidence): Observed[] {
  const echoes = ownObservations(evidence).filter(
    (check) =>
      check.variant === evidence.variant && isEcho(check) && witnesses.includes(check.node ?? '') && !isFailing(check),
  );
  return groupBy(echoes, ({ node, path }) => `${node} ${path}`).map(([check]) => check);
}

/** Nodes outside the ring whose answer would test a fault. */
export function nodesToSample(open: Assessment[], evidence: Evidence): string[] {
  const { inventory, others, peers } = evidence;
  const outside = others.filter(({ name }) => !peers.includes(name));
  const some = (nodes: typeof others): string[] =>
    inOwnOrder(
      inventory.node,
      nodes.map(({ name }) => name),
    ).slice(0, FURTHER.sampledNodes);
  const places = groupBy(candidatesOf(open), ({ component }) => component.id).map(([fault]) => fault);
  // A server that seems to be at fault may only be on a node that is.
  const named = open.flatMap(({ explained }) => (explained ? nodesNamed(explained) : []));
  const isOutside = (node: string): boolean => outside.some((known) => known.name === node);
  const sampled = places.flatMap((fault) => {
    const { name, other } = fault.component;
    if (isAt(fault, 'zone', 'zone_link')) {
      return [name, other].flatMap((zone) => some(outside.filter((node) => zone !== '' && node.zone === zone)));
    }
    const isEverywhere =
      isAt(fault, 'network', 'all_firewalls') || (!isAt(fault, 'link') && nodesOf(fault).includes(inventory.node));
    return isEverywhere ? some(outside) : nodesOf(fault).filter(isOutside);
  });
  return [...sampled, ...named.filter(isOutside)];
}

/** The node, or only its pods? The other agent sweeps at its own pace, and in a large cluster has a ring of its own. */
export function failingForOtherAgent(evidence: Evidence): string[] {
  const failing = ownObservations(evidence).filter(
    (check) => check.variant !== evidence.variant && isEcho(check) && keepsFailing(check),
  );
  return distinct(failing.flatMap(({ node }) => node ?? []))
    .filter((node) => node !== evidence.inventory.node && !evidence.peers.includes(node))
    .sort()
    .slice(0, FURTHER.mostNodes);
}

export function expansionsFor(
  faults: Fault[],
  evidence: Evidence,
  whole: Evidence,
  { paths }: Registry,
): FurtherChecks['expansions'] {
  return Object.fromEntries(
    paths
      .map((path) => [path.name, path.expand?.(faults, evidence, whole)] as const)
      .filter(([, wanted]) => wanted !== undefined),
  );
}
