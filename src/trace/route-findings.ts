// The active findings that bear on a trace of an Ingress or a route.
import type { ClusterReport } from '../model/report.ts';
import { isAnswerOrHang } from '../paths/applications/walk.ts';
import { explained, seeAlso } from './conclude-blame.ts';
import { findingAbout, findingThatExplains } from './findings.ts';
import type { TraceSource } from './flows.ts';
import type { TraceConclusion } from './result.ts';
import type { TracedRoute } from './route.ts';
import type { RouteOutcome } from './trace-route.ts';

type Verdict = Pick<ClusterReport, 'findings' | 'nodes'>;

/** A refusal or an answer has come all the way back, so only silence can be the network's. */
function byNetwork(
  { conclusion, failing, working }: RouteOutcome,
  source: TraceSource,
  verdict: Verdict,
): TraceConclusion | undefined {
  const silent = failing.filter(
    ({ node, failure }) => node && failure?.reason !== 'refused' && !isAnswerOrHang(failure),
  );
  if (silent.length === 0 || conclusion.policies) return undefined;
  const trouble = {
    symptom: 'pod' as const,
    sourceNode: source.pod?.node,
    isPartial: silent.some(({ failed, sent }) => failed < sent),
    spared: [],
    failing: silent.map(({ node }) => node),
    working: working.map(({ node }) => node),
    endpoints: silent,
    labels: [],
  };
  return explained(conclusion.summary.replace(/\.$/, ''), findingThatExplains(trouble, verdict));
}

export function withRouteFinding(
  outcome: RouteOutcome,
  route: TracedRoute,
  source: TraceSource,
  verdict: Verdict,
): TraceConclusion {
  const services = route.ways
    .flatMap((way) => way.services)
    .map(({ namespace, name }) => ({ kind: 'Service', namespace, name }));
  const [own] = [route, ...(outcome.failing.length > 0 ? services : [])].flatMap(
    (one) => findingAbout(one, verdict) ?? [],
  );
  return byNetwork(outcome, source, verdict) ?? seeAlso(outcome.conclusion, own);
}
