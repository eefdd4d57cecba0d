// One trace from end to end: read the API, have the path walked, read what may explain a failure, and conclude.
import { familyOf } from '../model/address.ts';
import type { ClusterReport } from '../model/report.ts';
import type { Backend } from '../model/service.ts';
import { messageOf, OperatorError } from '../util/errors.ts';
import { distinct, groupBy, inTurns } from '../util/groups.ts';
import { listOf, plain } from '../util/text.ts';
import type { ClusterView } from './cluster-view.ts';
import { explainedHop, portOrEnding } from './conclude-service.ts';
import { concludeByHost } from './conclude-route.ts';
import { conclude } from './conclude.ts';
import { type Destination, findDestination, seenFrom } from './destination.ts';
import { type TraceFacts, hasFailure, visitsOf } from './facts.ts';
import { dnsDenial, receiversOf, type TraceSource } from './flows.ts';
import { meshProxyOf } from '../discovery/objects/pod.ts';
import { fullName } from '../discovery/objects/fields.ts';
import { type TraceConclusion, ENDINGS, type TraceStep, type TraceResult } from './result.ts';
import { withRouteFinding } from './route-findings.ts';
import { entryPortOf, findRoute, routeLabel, type TracedRoute } from './route.ts';
import { serviceSteps, walkSteps } from './steps.ts';
import type { Target } from './target.ts';
import { judgeRoute, planRoute } from './trace-route.ts';
import type { RoutePlan } from './ways-format.ts';
import { failureAt, MOST_BACKENDS, type TracePlan, type WalkPlan, type Walk } from './walk-format.ts';

export interface TraceRequest {
  source: TraceSource;
  target: Target;
  tls: WalkPlan['tls'];
  timeoutMs: number;
  /** Absent if the cluster has no part in this trace. */
  cluster?: { view: ClusterView; verdict(): Promise<Pick<ClusterReport, 'findings' | 'nodes'>> };
  walk(plan: TracePlan): Promise<Walk>;
}

/** Of too many, one from each node before a second from any, since faults go by node more often than by pod. */
function backendsToTry(backends: Backend[]): Backend[] {
  if (backends.length <= MOST_BACKENDS) return backends;
  const byNode = groupBy(backends, ({ node, address }) => `${node} ${familyOf(address)}`);
  return inTurns(byNode).slice(0, MOST_BACKENDS);
}

function planFor({ source, target, tls, timeoutMs }: TraceRequest, destination: Destination, port: number): WalkPlan {
  const { service } = destination;
  // A mesh may turn away what is sent straight to a pod, and a healthy backend would then look bad.
  const backends = source.meshProxy ? [] : (destination.backends ?? []);
  return {
    version: 1,
    host: target.host,
    // Outside a pod, NAMESPACE/NAME asks about the Service and not about a name that only pods can resolve.
    resolve: source.inPod || !service || service.externalName !== undefined || target.text.includes(target.host),
    port,
    url: target.url,
    tls,
    vips: service?.vips ?? [],
    backends: backendsToTry(backends).map((backend) => ({ address: backend.address, port: backend.port })),
    timeoutMs,
  };
}

function limitsOf({ source, destination, walk }: TraceFacts, plan: WalkPlan): string[] {
  const lines: string[] = [];
  const total = destination.backends?.length ?? 0;
  const proxy = source.meshProxy;
  if (!plan.resolve) lines.push(`The name ${plan.host}: it is meant for pods, and this is none.`);
  if (!proxy && total > MOST_BACKENDS)
    lines.push(`${total - MOST_BACKENDS} of the ${total} backends: ${MOST_BACKENDS} are tried.`);
  if (walk.otherFamily.length > 0) lines.push(`${listOf(walk.otherFamily)}: the source has no address of that family.`);
  if (proxy) lines.push(`Each backend by itself: ${proxy} accepts every connection, and picks the backend.`);
  if (!plan.url && visitsOf(walk).some(({ connect }) => connect.passed > 0))
    lines.push('Whether full-size packets arrive: that takes a request, so give a URL.');
  if (plan.tls?.insecure) lines.push('The certificate: --insecure was given.');
  return lines;
}

interface Outcome {
  conclusion: TraceConclusion;
  steps: TraceStep[];
  notChecked?: string[];
  /** Absent if nothing was dialled. */
  facts?: TraceFacts;
}

/** A failure to read them is worth a line only where they might explain something. */
async function readFindings({ cluster }: TraceRequest, isNeeded: boolean): Promise<TraceFacts['verdict']> {
  return cluster?.verdict().catch((error: unknown) => {
    if (isNeeded)
      cluster.view.notChecked.add(`The active findings: ${plain(messageOf(error), 400).replace(/\.$/, '')}.`);
    return undefined;
  });
}

/** `route` is walked by the same container. */
async function traceHost(request: TraceRequest, route?: RoutePlan): Promise<Outcome> {
  const { source, target } = request;
  const view = request.cluster?.view;
  const listed = await findDestination(target, source.namespace, view);
  const destination = seenFrom(source.pod?.node, listed);
  const port = portOrEnding(target, destination);
  if (typeof port !== 'number') return { conclusion: port, steps: serviceSteps(target, destination) };
  if (listed.service && listed.backends?.length && destination.backends?.length === 0) {
    const why = `its internalTrafficPolicy is Local, and no backend runs on ${source.pod?.node}`;
    const summary = `Service ${fullName(listed.service)} has no endpoints for ${source.label}: ${why}.`;
    return { conclusion: { ending: 'no_endpoints', summary }, steps: serviceSteps(target, listed) };
  }

  const plan = { ...planFor(request, destination, port), route };
  const walk = await request.walk(plan);
  const { service, backends } = destination;
  const isDnsSilent = walk.lookup?.queries.every(({ reason }) => reason === 'no_answer');
  const silentServer = isDnsSilent ? walk.lookup?.nameservers[0] : undefined;
  const isUnwell = backends?.length === 0 || walk.backends.some(failureAt);
  const [receivers, deniedDns, verdict, servicePods, serviceHop] = await Promise.all([
    receiversOf(walk, source, destination, view),
    view && silentServer ? dnsDenial(silentServer, source, view) : undefined,
    source.inPod && (hasFailure(walk) || service) ? readFindings(request, hasFailure(walk)) : undefined,
    service && isUnwell ? view?.podsOf(service) : undefined,
    view && isUnwell ? explainedHop(destination, view) : undefined,
  ]);

  const facts = {
    source,
    target,
    destination,
    walk,
    receivers,
    dnsDenial: deniedDns,
    verdict,
    servicePods,
    serviceHop,
  };
  const steps = [...serviceSteps(target, destination), ...walkSteps(facts)];
  return { conclusion: conclude(facts), steps, notChecked: limitsOf(facts, plan), facts };
}

async function walkNamedRoute(
  { target, tls, timeoutMs, ...request }: TraceRequest,
  route: RoutePlan,
): Promise<Walk | undefined> {
  if (tls)
    throw new OperatorError(`--tls, --ca-file and --insecure do not go with ${target.text}; give its https:// URL`);
  const leadsSomewhere = ({ request: sent, services }: RoutePlan['ways'][number]): boolean =>
    sent !== undefined || services.some(({ backends }) => backends.length > 0);
  return route.ways.some(leadsSomewhere) ? request.walk({ version: 1, timeoutMs, route }) : undefined;
}

async function traceRoute(request: TraceRequest, route: TracedRoute, view: ClusterView): Promise<Outcome> {
  const { source, target } = request;
  const plan = await planRoute(route, source, view);
  const port = target.port ?? route.ways.map(entryPortOf)[0] ?? 80;
  const direct = target.route
    ? undefined
    : await traceHost({ ...request, target: { ...target, port, service: undefined } }, plan);
  const walk = direct ? direct.facts?.walk : await walkNamedRoute(request, plan);
  const ways = await judgeRoute(route, walk?.hops ?? [], source, view);
  const notChecked = [...ways.notChecked, ...(direct?.notChecked ?? [])];
  if (walk && !walk.hops) notChecked.push(`The hops of ${routeLabel(route)}: the image is older than this command.`);
  if (ways.steps.some(({ kind }) => kind === 'tls') && !direct?.facts?.walk.fronts.some(({ tls }) => tls))
    notChecked.push("Whether clients trust the certificate's issuer: that takes an https URL whose name resolves.");

  const verdict = direct?.facts?.verdict ?? (await readFindings(request, true));
  const ofRoute = verdict ? withRouteFinding(ways, route, source, verdict) : ways.conclusion;
  const conclusion = direct?.facts ? concludeByHost(ofRoute, direct.conclusion, route, direct.facts) : ofRoute;
  return { conclusion, steps: [...(direct?.steps ?? []), ...ways.steps], notChecked };
}

async function traceTarget(request: TraceRequest): Promise<Outcome> {
  const { source, target, cluster } = request;
  const route = cluster && (await findRoute(target, source.namespace, cluster.view));
  if (!route) return traceHost(request);
  if ('ways' in route) return traceRoute(request, route, cluster.view);
  return {
    conclusion: { ending: 'no_such_route', summary: `${routeLabel(route)} does not exist.` },
    steps: [{ kind: 'route', target: fullName(route), result: 'failed', detail: `no such ${route.kind}` }],
  };
}

export async function trace(request: TraceRequest): Promise<TraceResult> {
  const { target, cluster } = request;
  const source = { ...request.source, meshProxy: meshProxyOf(request.source.pod) ?? request.source.meshProxy };
  const { conclusion, steps, notChecked = [] } = await traceTarget({ ...request, source });
  return {
    version: 1,
    time: new Date().toISOString(),
    status: ENDINGS[conclusion.ending],
    source: source.label,
    node: source.pod?.node,
    target: target.text,
    steps,
    notChecked: distinct([...(cluster?.view.notChecked ?? []), ...notChecked]),
    ...conclusion,
    summary: conclusion.summary.replace(/^this /, 'This '),
  };
}
