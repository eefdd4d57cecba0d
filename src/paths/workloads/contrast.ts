// What shows that a flow's failures are not the application's own. With no such thing there is no finding.
import { familyOf } from '../../model/address.ts';
import type { Inventory } from '../../model/inventory.ts';
import {
  isSameEndpoint,
  serverOf,
  type FailingFlow,
  type FlowAttempts,
  type WorkloadFlow,
} from '../../model/traffic.ts';
import { isPublicAddress } from '../../net/address-set.ts';
import { addressBytes } from '../../net/ip.ts';
import { RECOVERED_MS } from '../../traffic/flow-table.ts';
import { WORD_MS } from '../../traffic/server-words.ts';
import { groupBy } from '../../util/groups.ts';
import { knownOutage, podOf, stopsOnNode, streakOf, type FlowKind } from './classify.ts';

/** Successes are a contrast if the failing flow's rate of loss would so rarely allow them. */
const BY_CHANCE = 0.001;
/** A flaky server is compared again and again for as long as it is flaky, so some node will have a run of luck. */
const BY_CHANCE_IN_LOSS = 1e-6;
/** No flow fails more surely than this, so that a contrast needs a few successes. */
const MOST_RATE = 0.9;
/** The server's node would have seen so many of the lost attempts, had they got there. */
const MISSED_AT_SERVER = { tcp: 5, udp: 12 };
/** Flows stopped together if their last answers came within these times of one flow's first failure. */
const TOGETHER_MS = { before: 120_000, after: 15_000 };

const within = (ages: number[], ms: number): number => ages.filter((age) => age < ms).length;

/** Whether these attempts, since the flow began to fail, went clearly better than its own. */
export function goBetter(others: FlowAttempts[], flow: FailingFlow, rate: number, byChance = BY_CHANCE): boolean {
  const count = (which: keyof FlowAttempts): number =>
    others.reduce((sum, one) => sum + within(one[which], flow.failingMs), 0);
  const [passed, failed] = [count('passed'), count('failed')];
  return (1 - Math.min(rate, MOST_RATE)) ** passed <= byChance * 1.01 && failed <= ((passed + failed) * rate) / 10;
}

/** The nodes whose pods get answers from the same server. */
export function nodesThatReach(flow: FailingFlow, rate: number): string[] {
  const well = flow.elsewhere.filter(({ passed, failed }) => passed.length > 0 && within(failed, flow.failingMs) <= 1);
  const passed = within(flow.passed, flow.failingMs);
  const mayBeFlaky = passed > 0 && flow.reached !== 'node';
  // A fault's rate is fitted to its worst stretch.
  const ownRate = Math.min(rate, flow.failed.length / (flow.failed.length + passed));
  const isContrast = mayBeFlaky ? goBetter(well, flow, ownRate, BY_CHANCE_IN_LOSS) : goBetter(well, flow, rate);
  return isContrast ? well.map(({ node }) => node).sort() : [];
}

/** This node's other clients of the same server. The node itself is often allowed more than its pods, and is no contrast. */
export function othersThatReach(flow: FailingFlow, working: WorkloadFlow[], rate: number): WorkloadFlow[] {
  const others = working.filter(
    (other) =>
      other.origin === 'pod' && other.client !== flow.client && isSameEndpoint(serverOf(other), serverOf(flow)),
  );
  return goBetter(others, flow, rate) ? others : [];
}

/** A server's node forgets a client's failures once that has been answered for a while. */
const rememberedAtServer = (flow: FailingFlow): number =>
  Math.max(within(flow.failed, RECOVERED_MS), Math.min(streakOf(flow), within(flow.failed, WORD_MS)));

/** The servers' own nodes have been watching, and have seen nothing go wrong there. */
export const areWellAtServers = (flows: FailingFlow[]): boolean =>
  flows.reduce(
    (sum, flow) => sum + ((flow.atServer?.sees ?? 0) * rememberedAtServer(flow)) / MISSED_AT_SERVER[flow.protocol],
    0,
  ) >= 1;

/** Lookups that leave the node and get no answer may only be for a name whose own servers are down. */
export const mayBeSlowNames = (flows: FailingFlow[]): boolean =>
  flows.every(({ protocol, reached, outcome }) => protocol === 'udp' && reached === 'network' && outcome === 'lost') &&
  !areWellAtServers(flows);

const prefixOf = (address: string, bytes: { ipv4: number; ipv6: number }): string | undefined =>
  addressBytes(address)?.toString('hex', 0, bytes[familyOf(address)]);

/** How the packets no longer leave as they did when they were answered. Undefined if they do. */
export function changedExit(
  flow: FailingFlow,
  { node, nodeAddresses }: Pick<Inventory, 'node' | 'nodeAddresses'>,
): string | undefined {
  const { worked, reached, masqueraded, device, destination } = flow;
  if (worked?.reached !== 'network') return undefined;
  if (stopsOnNode(flow, node)) {
    // Nothing is sent to a neighbour that is switched off, which looks the same.
    const nearby = { ipv4: 2, ipv6: 8 };
    const isNeighbour = nodeAddresses.some((own) => prefixOf(own, nearby) === prefixOf(destination.address, nearby));
    const mayBeNeighbour = flow.outcome === 'unreachable' && !isPublicAddress(destination.address);
    return isNeighbour || mayBeNeighbour ? undefined : 'no longer leave the node';
  }
  if (reached !== 'network') return undefined;
  if (worked.masqueraded !== masqueraded) return masqueraded ? 'are now masqueraded' : 'are no longer masqueraded';
  return worked.device === device ? undefined : `now leave by ${device} and not by ${worked.device}`;
}

/**
 * The packets leave as they should, to a server that has never answered this node. It may admit only other nodes. A
 * tunnel to one server alone stays hidden until that answers, so there a packet that vanishes may have left too.
 */
export function mayBeKeptOut(flows: FailingFlow[], working: WorkloadFlow[]): boolean {
  const isOneServer = flows.every(({ destination }) => destination.address === flows[0]?.destination.address);
  const needsNoMasquerading = isOneServer && !working.some(({ masqueraded }) => masqueraded);
  return flows.every(
    ({ isNewToNode, reached, masqueraded, outcome }) =>
      isNewToNode && (reached === 'network' ? masqueraded || needsNoMasquerading : isOneServer && outcome === 'lost'),
  );
}

/** The server cannot be what fails: the packets do not get as far, or a finding has already shown that it is not. */
export function isTargetRuledOut(
  flow: FailingFlow,
  kind: FlowKind,
  inventory: Pick<Inventory, 'node' | 'nodeAddresses'>,
): boolean {
  if (kind === 'inside' && stopsOnNode(flow, inventory.node) && flow.atServer) return true;
  if (flow.outcome === 'answer_lost' || changedExit(flow, inventory)) return true;
  const isWorseElsewhere = flow.elsewhere.length > 0 && flow.elsewhere.every(({ passed }) => passed.length === 0);
  return kind === 'outside' && flow.wasReported === true && !isWorseElsewhere;
}

/** Whether several unrelated outside servers that worked have stopped together. */
export function stoppedTogether(flows: FailingFlow[]): 'sure' | 'likely' | undefined {
  const stoppedAt = (onsetMs: number): FailingFlow[] =>
    flows.filter((flow) => {
      const beforeMs = (knownOutage(flow)?.workedMs ?? Infinity) - onsetMs;
      return beforeMs < TOGETHER_MS.before && -beforeMs < TOGETHER_MS.after;
    });
  const onsets = flows.flatMap((flow) => knownOutage(flow)?.failingMs ?? []);
  const [most = []] = onsets.map(stoppedAt).sort((a, b) => b.length - a.length);
  return areOfSeveralOwners(most);
}

/** One provider has addresses in several networks too, so it is only `sure` where they have other ports or other clients. */
function areOfSeveralOwners(stopped: FailingFlow[]): 'sure' | 'likely' | undefined {
  const networks = groupBy(stopped, ({ destination }) => prefixOf(destination.address, { ipv4: 3, ipv6: 6 }) ?? '');
  const share = (a: FailingFlow[], b: FailingFlow[], keyOf: (flow: FailingFlow) => unknown): boolean =>
    a.some((one) => b.some((other) => keyOf(one) === keyOf(other)));
  const areUnrelated = (a: FailingFlow[], b: FailingFlow[]): boolean =>
    !share(a, b, ({ destination }) => destination.port) || (networks.length > 2 && !share(a, b, workloadOf));
  if (networks.some((a) => networks.some((b) => areUnrelated(a, b)))) return 'sure';
  const families = groupBy(networks, ([{ client }]) => familyOf(client));
  return families.some(({ length }) => length > 2) ? 'likely' : undefined;
}

/** Replicas differ in the end of their names. */
const workloadOf = ({ names, client }: FailingFlow): string => podOf(names?.client)?.name.split('-')[0] ?? client;
