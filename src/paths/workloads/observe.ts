// Turns flows into observations with routes, for the localiser.
import type { Evidence, Observed, PathModel } from '../../engine/evidence.ts';
import { zonesOf } from '../../engine/evidence.ts';
import { isInNetwork, type Fault } from '../../engine/fault.ts';
import { component, TRAIT, type Route, type Traits } from '../../engine/route/components.ts';
import { networkRoute, sureHop, type End } from '../../engine/route/network-route.ts';
import { familyOf, hostPort } from '../../model/address.ts';
import type { FlowNames } from '../../model/flow-names.ts';
import type { Attempt, ObservedCheck } from '../../model/observation.ts';
import { serverOf, type FailingFlow, type FlowAttempts, type WorkloadFlow } from '../../model/traffic.ts';
import { isPublicAddress } from '../../net/address-set.ts';
import { classify, podOf, stopsOnNode, streakOf, type FlowKind } from './classify.ts';
import { isTargetRuledOut } from './contrast.ts';

export const WORKLOADS_PATH = 'workloads';

declare module '../../engine/route/components.ts' {
  interface ComponentKinds {
    /** What joins one of this node's pods, by its address, to everything else. */
    pod_link: true;
    /** A server's address and port beyond this node, for all who try it; and for this node alone. */
    far_server: true;
    way_to_server: true;
    /** This node's way to the internet. */
    way_out: true;
    /** This node's rules for one address and port of a Service. */
    translation: true;
    /** Whatever stops one flow, by its key. Some kinds of failure show their place by themselves. */
    flow: true;
  }
}

type FlowIdentity = Pick<WorkloadFlow, 'key' | 'protocol' | 'destination' | 'backend'>;

/** What a flow's observation is known by, also after a restart. */
function checkOf(flow: FlowIdentity): Omit<ObservedCheck, 'source' | 'canRaiseFinding'> {
  const { address, port } = serverOf(flow);
  const { key, protocol } = flow;
  return {
    key,
    variant: 'host',
    path: WORKLOADS_PATH,
    target: key,
    address,
    port,
    protocol,
    family: familyOf(address),
  };
}

export function observe(definition: PathModel, evidence: Evidence, faults: Fault[], now: number): Observed[] {
  const { readings: { traffic } = {}, inventory, wallClock } = evidence;
  if (!traffic) return [];
  const takenAt = now - Math.max(0, wallClock - traffic.at);
  const observed = (flow: WorkloadFlow, attempts: FlowAttempts, route: Route): Observed => ({
    ...checkOf(flow),
    source: inventory.node,
    canRaiseFinding: false,
    attempts: attemptsAt(attempts, takenAt),
    definition,
    routes: { own: route, prerequisites: [] },
  });

  const failing = traffic.failing.flatMap((flow) => {
    const kind = classify(flow, inventory, traffic.at);
    if (!kind) return [];
    const routes = {
      own: routeOfFailing(flow, kind, evidence),
      prerequisites: sharedRoute(flow, kind, evidence, faults),
    };
    // Another node's failures may be those of a way out that all nodes share. Its successes say nothing of this node's.
    const routeFrom = (word: FlowAttempts): Route =>
      routes.own.filter(
        ({ component: { kind } }) => kind === 'far_server' || (kind === 'way_out' && streakOf(word) > 1),
      );
    return [
      { ...observed(flow, flow, []), canRaiseFinding: true, routes },
      ...flow.elsewhere.map((word) => ({
        ...observed(flow, word, routeFrom(word)),
        key: word.node,
        target: word.node,
      })),
    ];
  });
  return [
    ...failing,
    ...traffic.working.map((flow) => observed(flow, flow, routeOf(flow, evidence, flow.reached === 'pod'))),
  ];
}

function attemptsAt({ passed, failed }: FlowAttempts, takenAt: number): Attempt[] {
  return [
    ...passed.map((age): Attempt => ({ at: takenAt - age })),
    ...failed.map((age): Attempt => ({ at: takenAt - age, reason: 'timeout' })),
  ].sort((a, b) => a.at - b.at);
}

const serverName = (flow: WorkloadFlow): string => `${flow.protocol} ${hostPort(serverOf(flow))}`;

const traitsOf = ({ protocol, client, origin }: WorkloadFlow): Traits =>
  TRAIT[protocol] | TRAIT[familyOf(client)] | (origin === 'pod' ? TRAIT.fromPod : TRAIT.fromHost);

/** `isRemote` is whether the server is beyond this node. */
function routeOf(
  flow: WorkloadFlow,
  { inventory }: Evidence,
  isToLocalPod: boolean,
  isRemote = flow.reached === 'network',
): Route {
  const { origin, client, backend, destination, protocol } = flow;
  const traits = traitsOf(flow) | (isRemote || origin === 'network' ? TRAIT.remote : TRAIT.local);
  const server = serverOf(flow);
  // A cloud has its own way to a managed API.
  const isToApi = inventory.api.endpoints.some(({ address }) => address === server.address);
  const isToInternet = isRemote && !backend && !isToApi && isPublicAddress(server.address);
  const parts = [
    ...(isRemote ? [component('far_server', serverName(flow)), component('way_to_server', serverName(flow))] : []),
    ...(isToInternet ? [component('way_out')] : []),
    ...(backend ? [component('translation', `${protocol} ${hostPort(destination)}`)] : []),
  ];
  return [
    ...(origin === 'pod' ? [sureHop(component('pod_link', client), traits | TRAIT.outbound)] : []),
    ...(isToLocalPod ? [sureHop(component('pod_link', server.address), traits | TRAIT.inbound)] : []),
    ...parts.map((part) => sureHop(part, traits)),
  ];
}

/** Only those components that can be at fault, by what the node has seen of the packets. */
function routeOfFailing(flow: FailingFlow, kind: FlowKind, evidence: Evidence): Route {
  const { inventory } = evidence;
  const alone = sureHop(component('flow', flow.key), traitsOf(flow));
  // A wrong rule fails for all its clients alike.
  if (kind === 'stale_rule' || kind === 'host_port')
    return [sureHop(component('flow', hostPort(flow.destination), flow.backend?.address), traitsOf(flow))];
  if (kind === 'no_rule') {
    const rule = sureHop(component('translation', serverName(flow)), traitsOf(flow));
    // A pod that is cut off does not get as far as the rule.
    const mayBeCutOff = stopsOnNode(flow, inventory.node) && flow.outcome === 'lost';
    return mayBeCutOff ? [rule, alone, ...routeOf(flow, evidence, false, false)] : [rule, alone];
  }
  if (kind !== 'inside' && kind !== 'outside') return [alone];
  const isToLocalPod = podOf(flow.names?.server)?.node === inventory.node;
  const ruledOut = ['translation', ...(isTargetRuledOut(flow, kind, inventory) ? ['far_server'] : [])];
  return [
    alone,
    ...routeOf(flow, evidence, isToLocalPod, !isToLocalPod).filter((hop) => !ruledOut.includes(hop.component.kind)),
  ];
}

/** The components that the probes test too. A fault of one of them accounts for the flow's failures. */
function sharedRoute(flow: FailingFlow, kind: FlowKind, evidence: Evidence, faults: Fault[]): Route {
  if (kind === 'stale_rule' || kind === 'host_port' || kind === 'policy_dns' || kind === 'policy_cut') return [];
  const { node } = evidence.inventory;
  const { origin, names, backend, protocol, client } = flow;
  const endOf = (owner: FlowNames['client']): End => ({
    node: owner?.kind === 'none' ? undefined : owner?.node,
    variant: owner?.kind === 'pod' ? 'pod' : 'host',
  });
  const from =
    origin === 'network' ? endOf(names?.client) : ({ node, variant: origin === 'pod' ? 'pod' : 'host' } as const);
  const traits = TRAIT[protocol] | TRAIT[familyOf(client)] | (flow.destination.port === 53 ? TRAIT.dns : 0);
  const way = { from: { ...from, node: from.node ?? '' }, to: endOf(names?.server), traits };
  const route = networkRoute(way, { zones: zonesOf(evidence), controlPlane: new Set() });
  const anyTraffic = route.reduce((all, hop) => all | hop.traits, TRAIT.toPod | TRAIT.pods);
  const proxies = backend || names?.service ? [component('proxy', node), component('all_proxies')] : [];
  // A backend that was not seen may be on any node. What has left untranslated went to none.
  const hasNoBackend = kind === 'no_rule' && flow.reached === 'network';
  const unknown = names?.server || hasNoBackend ? [] : faults.filter(isInNetwork).map((fault) => fault.component);
  return [
    ...route,
    ...proxies.map((part) => sureHop(part, anyTraffic)),
    ...unknown.map((part) => sureHop(part, ~(TRAIT.ipv4 | TRAIT.ipv6 | TRAIT.large) | traits)),
  ];
}
