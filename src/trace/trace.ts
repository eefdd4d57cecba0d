// One trace from end to end: read the API, have the path walked, read what may explain a failure, and conclude.
import { familyOf } from '../model/address.ts';
import type { ClusterReport } from '../model/report.ts';
import type { Backend } from '../model/service.ts';
import { messageOf } from '../util/errors.ts';
import { groupBy, inTurns } from '../util/groups.ts';
import { listOf, plain } from '../util/text.ts';
import type { ClusterView } from './cluster-view.ts';
import { portOrEnding } from './conclude-service.ts';
import { conclude } from './conclude.ts';
import { type Destination, findDestination, seenFrom } from './destination.ts';
import { type TraceFacts, hasFailure, visitsOf } from './facts.ts';
import { dnsDenial, receiversOf, type TraceSource } from './flows.ts';
import { meshProxyOf } from '../discovery/objects/pod.ts';
import { fullName } from '../discovery/objects/fields.ts';
import { type TraceConclusion, ENDINGS, type TraceStep, type TraceResult } from './result.ts';
import { serviceSteps, walkSteps } from './steps.ts';
import type { Target } from './target.ts';
import { MOST_BACKENDS, type WalkPlan, type Walk } from './walk-format.ts';

export interface TraceRequest {
  source: TraceSource;
  target: Target;
  tls: WalkPlan['tls'];
  timeoutMs: number;
  /** Absent if the cluster has no part in this trace. */
  cluster?: { view: ClusterView; verdict(): Promise<Pick<ClusterReport, 'findings' | 'nodes'>> };
  walk(plan: WalkPlan): Promise<Walk>;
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

export async function trace(request: TraceRequest): Promise<TraceResult> {
  const { target, cluster } = request;
  const source = { ...request.source, meshProxy: meshProxyOf(request.source.pod) ?? request.source.meshProxy };
  const view = cluster?.view;
  const notChecked: string[] = [];
  const result = (conclusion: TraceConclusion, steps: TraceStep[]): TraceResult => ({
    version: 1,
    time: new Date().toISOString(),
    status: ENDINGS[conclusion.ending],
    source: source.label,
    node: source.pod?.node,
    target: target.text,
    steps,
    notChecked: [...(view?.notChecked ?? []), ...notChecked],
    ...conclusion,
    summary: conclusion.summary.replace(/^this /, 'This '),
  });

  const listed = await findDestination(target, source.namespace, view);
  const destination = seenFrom(source.pod?.node, listed);
  const port = portOrEnding(target, destination);
  if (typeof port !== 'number') return result(port, serviceSteps(target, destination));
  if (listed.service && listed.backends?.length && destination.backends?.length === 0) {
    const why = `its internalTrafficPolicy is Local, and no backend runs on ${source.pod?.node}`;
    const summary = `Service ${fullName(listed.service)} has no endpoints for ${source.label}: ${why}.`;
    return result({ ending: 'no_endpoints', summary }, serviceSteps(target, listed));
  }

  const plan = planFor({ ...request, source }, destination, port);
  const walk = await request.walk(plan);
  const { service, backends } = destination;
  const isDnsSilent = walk.lookup?.queries.every(({ reason }) => reason === 'no_answer');
  const silentServer = isDnsSilent ? walk.lookup?.nameservers[0] : undefined;
  const readVerdict = (): Promise<TraceFacts['verdict']> | undefined =>
    cluster?.verdict().catch((error: unknown) => {
      notChecked.push(`The active findings: ${plain(messageOf(error), 400).replace(/\.$/, '')}.`);
      return undefined;
    });
  const [receivers, deniedDns, verdict, servicePods] = await Promise.all([
    receiversOf(walk, source, destination, view),
    view && silentServer ? dnsDenial(silentServer, source, view) : undefined,
    hasFailure(walk) && source.inPod ? readVerdict() : undefined,
    service && backends?.length === 0 ? view?.podsOf(service) : undefined,
  ]);

  const facts = { source, target, destination, walk, receivers, dnsDenial: deniedDns, verdict };
  notChecked.push(...limitsOf(facts, plan));
  return result(conclude(facts, servicePods), [...serviceSteps(target, destination), ...walkSteps(facts)]);
}
