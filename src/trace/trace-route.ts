// The part of a trace that follows an Ingress or a route hop by hop, with the agents' own walk and verdict.
import * as v from 'valibot';
import type { Way } from '../model/application.ts';
import { unseenLegs } from '../paths/applications/closed-hops.ts';
import { hopName } from '../paths/applications/hop-words.ts';
import { HOP_KINDS, type HopKind, openingOf } from '../paths/applications/hops.ts';
import { verdictOn } from '../paths/applications/verdict.ts';
import type { HopResult } from '../paths/applications/walk.ts';
import { distinct, groupBy } from '../util/groups.ts';
import type { ClusterView } from './cluster-view.ts';
import { policyWords } from './conclude-blame.ts';
import { concludeRoute, type JudgedWay } from './conclude-route.ts';
import type { TraceSource } from './flows.ts';
import type { TraceConclusion, TraceStep } from './result.ts';
import { deniedHops } from './route-policies.ts';
import { waySteps } from './route-steps.ts';
import type { TracedRoute } from './route.ts';
import { type RoutePlan, routePlanSchema } from './ways-format.ts';

/** Each is a request to the API. */
const MOST_NODES = 12;

/** The nodes' proxies short-circuit an address only for the cluster's own traffic. */
const waysFrom = ({ inPod }: TraceSource, { ways }: TracedRoute): Way[] =>
  inPod
    ? ways
    : ways.map((way) => ({ ...way, balancers: way.balancers.map((one) => ({ ...one, isShortCircuited: false })) }));

function kindsFrom({ inPod, meshProxy }: TraceSource): HopKind[] {
  if (!inPod) return ['balancer'];
  return meshProxy ? ['balancer', 'controller_service'] : [...HOP_KINDS];
}

export async function planRoute(route: TracedRoute, source: TraceSource, view: ClusterView): Promise<RoutePlan> {
  const kinds = kindsFrom(source);
  const pods = route.ways.flatMap(({ controller }) => (controller?.nodePort ? controller.backends : []));
  const nodes = kinds.includes('node_port') ? distinct(pods.flatMap(({ node }) => node ?? [])) : [];
  const nodeAddresses: RoutePlan['nodeAddresses'] = {};
  for (const node of nodes.slice(0, MOST_NODES)) nodeAddresses[node] = await view.nodeAddresses(node);
  // The schema drops what the walk does not need.
  return v.parse(routePlanSchema, {
    ways: waysFrom(source, route),
    kinds,
    node: source.pod?.node ?? '',
    nodeAddresses,
  });
}

async function judge(given: Way, results: HopResult[], source: TraceSource, view: ClusterView): Promise<JudgedWay> {
  const fails =
    results.some(({ failed }) => failed > 0) || given.services.some(({ backends }) => backends.length === 0);
  const way = fails ? await view.explained(given) : given;
  const denied = await deniedHops(way, results, source, view);
  const open = results.filter((hop) => !denied.has(openingOf(hop)));
  // A trace has no past, and is asked because something that should work does not.
  const rules = { node: source.pod?.node ?? source.label, wallClock: Date.now(), hasWorked: () => true };
  return { ...verdictOn(way, open, rules), way, results, denied };
}

function limitsOf({ way, results, notChecked, denied }: JudgedWay, route: TracedRoute, source: TraceSource): string[] {
  const byPolicy = groupBy(results, openingOf).flatMap(([hop]) => {
    const denial = denied.get(openingOf(hop));
    const what = openingOf(hop).startsWith('pods') ? `The pods of Service ${hop.service}` : hopName(hop);
    return denial ? `${what}: ${policyWords(denial, 'them')}.` : [];
  });
  // The view has said why the controller is unknown.
  const told = route.hidesController ? unseenLegs(way) : [];
  return [
    ...notChecked.filter((line) => !told.includes(line)),
    ...byPolicy,
    ...(source.inPod ? [] : ['The hops behind the balancer: give a POD to trace from, as in deploy/web.']),
    ...(source.meshProxy ? [`Each pod by itself: ${source.meshProxy} accepts every connection.`] : []),
  ];
}

export interface RouteOutcome {
  conclusion: TraceConclusion;
  steps: TraceStep[];
  notChecked: string[];
  /** Those that show the broken hop. */
  failing: HopResult[];
  working: HopResult[];
}

/** `measured` has the results of each way. */
export async function judgeRoute(
  route: TracedRoute,
  measured: HopResult[][],
  source: TraceSource,
  view: ClusterView,
): Promise<RouteOutcome> {
  const judged = await Promise.all(
    waysFrom(source, route).map((way, index) => judge(way, measured[index] ?? [], source, view)),
  );
  return {
    conclusion: concludeRoute(route, judged, source),
    steps: judged.flatMap((one) => waySteps(route, one)),
    notChecked: [...route.skipped, ...judged.flatMap((one) => limitsOf(one, route, source))],
    failing: judged.find(({ broken }) => broken && !broken.isHarmless)?.broken?.failing ?? [],
    working: measured.flat().filter(({ pod, sent, failed }) => pod && sent > 0 && failed === 0),
  };
}
