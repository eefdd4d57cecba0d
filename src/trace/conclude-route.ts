// From the agents' verdict on each way of an Ingress or a route to the trace's ending.
import { isIP } from 'node:net';
import type { Denial } from '../discovery/policy-flow.ts';
import type { Way } from '../model/application.ts';
import { requestName } from '../paths/applications/hop-words.ts';
import { frontOf, openingOf } from '../paths/applications/hops.ts';
import type { Verdict, WayVerdict } from '../paths/applications/verdict.ts';
import type { HopResult } from '../paths/applications/walk.ts';
import { distinct } from '../util/groups.ts';
import { listOf } from '../util/text.ts';
import { byPolicy, withClause } from './conclude-blame.ts';
import type { TraceFacts } from './facts.ts';
import type { TraceSource } from './flows.ts';
import { type Ending, ENDINGS, type TraceConclusion } from './result.ts';
import { routeLabel, type TracedRoute } from './route.ts';

export interface JudgedWay extends WayVerdict {
  way: Way;
  results: HopResult[];
  /** By `openingOf`. */
  denied: Map<string, Denial>;
}

const HOP_ENDINGS: Record<Verdict['hop'], Ending> = {
  balancer: 'load_balancer',
  node_port: 'load_balancer',
  health_port: 'load_balancer',
  controller_service: 'ingress_controller',
  controller: 'ingress_controller',
  name: 'name_not_found',
  service: 'service_proxy',
  backend: 'bad_backend',
  target_port: 'bad_backend',
  no_such_service: 'no_such_service',
  no_such_port: 'no_such_port',
  no_endpoints: 'no_endpoints',
  certificate: 'tls',
  policy: 'network_policy',
  answer: 'http',
};

function concludeBroken(broken: Verdict, { way }: JudgedWay, source: TraceSource): TraceConclusion {
  const { hop, summary, failing, isHarmless } = broken;
  if (isHarmless) return { ending: 'reached_in_part', hop, summary };
  const status = failing.find(({ failure }) => failure)?.failure?.status;
  const isAnswer = hop === 'answer' || hop === 'balancer';
  if (isAnswer && status !== undefined && status < 500)
    return {
      ending: 'request_refused',
      summary: `${source.label} reaches ${requestName(way)}, but the server answers ${status}.`,
    };
  if (hop !== 'balancer' || (source.inPod && way.controller)) return { ending: HOP_ENDINGS[hop], hop, summary };
  const unseen = source.inPod ? 'the controller behind it is not checked' : 'give a POD to check the hops behind it';
  return {
    ending: status ? 'http' : 'unreachable',
    summary: withClause(summary, `${unseen}, where the cause may lie`),
  };
}

/** The hops that got the way's request from the source, and have told something. */
const openFront = ({ results, closed, denied }: JudgedWay): HopResult[] =>
  frontOf(results).filter(
    (hop) =>
      !['service', 'backend'].includes(hop.kind) &&
      hop.sent > 0 &&
      ![closed, denied].some((some) => some.has(openingOf(hop))),
  );

export function concludeRoute(route: TracedRoute, judged: JudgedWay[], source: TraceSource): TraceConclusion {
  const worst = judged.find(({ broken }) => broken && !broken.isHarmless);
  if (worst?.broken) return concludeBroken(worst.broken, worst, source);
  for (const one of judged) {
    const [denial] = frontOf(one.results).flatMap((hop) => one.denied.get(openingOf(hop)) ?? []);
    if (denial && one.way.request && openFront(one).length === 0)
      return byPolicy(`${source.label} cannot reach ${routeLabel(route)}`, denial);
  }
  const partly = judged.find(({ broken }) => broken);
  if (partly?.broken) return concludeBroken(partly.broken, partly, source);

  const asked = judged.filter((one) => openFront(one).length > 0);
  if (asked.length === 0) {
    const advice = source.inPod ? 'see what is not checked' : 'give a POD to trace from, as in deploy/web';
    return { ending: 'cannot_tell', summary: `No request could be sent through ${routeLabel(route)}; ${advice}.` };
  }
  const names = listOf(distinct(asked.map(({ way }) => requestName(way))));
  const fronts = asked.flatMap(openFront);
  const count = (field: 'sent' | 'failed'): number => fronts.reduce((sum, hop) => sum + hop[field], 0);
  const through = `${names} through ${routeLabel(route)}`;
  if (count('failed') > 0) {
    const what = `${count('failed')} of ${count('sent')} requests from ${source.label} to ${through} fail`;
    return { ending: 'reached_in_part', summary: `${what}, and no hop stands out.` };
  }
  const expiring = judged.find((one) => one.expiring)?.expiring;
  if (expiring) return { ending: 'certificate_expiring', summary: expiring };
  return { ending: 'reached', summary: `${source.label} reaches ${through}.` };
}

/** For a target that is a host: `direct` is what came of dialling that, as an application would. */
export function concludeByHost(
  ofRoute: TraceConclusion,
  direct: TraceConclusion,
  route: TracedRoute,
  { source, target, walk }: TraceFacts,
): TraceConclusion {
  const resolved = walk.lookup?.addresses ?? [];
  if (resolved.length === 0) {
    const summary = withClause(ofRoute.summary, `the name ${target.host} does not resolve from ${source.label}`);
    return { ...ofRoute, summary, ending: ofRoute.ending === 'reached' ? 'reached_in_part' : ofRoute.ending };
  }
  if (ENDINGS[ofRoute.ending] !== 'failing')
    return direct.ending === 'reached' && ofRoute.ending !== 'cannot_tell' ? ofRoute : direct;
  const entries = route.ways.flatMap(({ balancers, controller }) => [
    ...balancers.map(({ address }) => address),
    ...(controller?.clusterIps ?? []),
  ]);
  const leadsElsewhere = entries.every((address) => isIP(address) && !resolved.includes(address));
  if (!leadsElsewhere || direct.ending !== 'reached' || !target.url) return ofRoute;
  // Anybody can write a host into an Ingress, and a stale one may still hold it.
  const what = `${source.label} reaches ${target.text} at ${listOf(resolved)}, which is no address of ${routeLabel(route)}`;
  return { ...ofRoute, ending: 'reached_in_part', summary: `${what}. Through that one: ${ofRoute.summary}` };
}
