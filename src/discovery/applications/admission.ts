// Which annotated objects are watched. Every agent must come to the same answer, whenever it started.
import type { Settings } from '../../config/schema.ts';
import { MOST_LABELS } from '../../config/check-labels.ts';
import { applicationSubject, type Application, type Complaint } from '../../model/application.ts';
import { groupBy } from '../../util/groups.ts';
import { compareText, withCommas } from '../../util/text.ts';
import { fullName } from '../objects/fields.ts';
import { NOT_WATCHED, PREFIX, type Annotated } from './annotations.ts';
import { coversPath, oldestFirst } from './matching.ts';
import type { RouteObject } from './routes.ts';

/** So that a tenant cannot have the agents fill etcd with Events. */
const MOST_COMPLAINTS_PER_NAMESPACE = 50;

export type Applicant = Annotated & { route?: RouteObject };

type Limits = Pick<
  Settings,
  'services' | 'reservedLabels' | 'annotationNamespaces' | 'annotationsPerNamespace' | 'annotationsInCluster'
>;

export interface Admission {
  applications: Application[];
  complaints: Complaint[];
}

function applicationOf(candidate: Applicant, defaults: Annotated | undefined, mistakes: string[]): Application {
  const { options: own, route } = candidate;
  const object = { ...candidate.object, kind: route?.kind ?? ('Service' as const) };
  const inherited = defaults?.options ?? {};
  const isRouted = (path: string): boolean =>
    route?.rules.some((rule) => rule.backends.length > 0 && coversPath(rule, path)) ?? true;
  if (own.path !== undefined && !isRouted(own.path))
    mistakes.push(`${PREFIX}path: "${own.path}" falls under none of this object's rules. It is ignored.`);
  const path = [own.path, inherited.path].find((one) => one !== undefined && isRouted(one));
  const port = route ? undefined : (own.port ?? inherited.port);
  // Its own come first, and so are never the ones that the limit drops.
  const labels = Object.entries({ ...own.labels, ...inherited.labels, ...own.labels }).slice(0, MOST_LABELS);
  return {
    subject: applicationSubject(object),
    ...object,
    labels: Object.fromEntries(labels),
    severity: own.severity ?? inherited.severity ?? 'critical',
    ...(port !== undefined && { port }),
    ...(port !== undefined && own.port === undefined && { isPortInherited: true }),
    ...(path !== undefined && { path }),
  };
}

/**
 * The namespaces take the cluster's places in turns. Nothing says when an object was annotated, so by age alone one
 * namespace could take another's places with its old objects.
 */
function withinClusterLimit(wanted: Applicant[], limits: Limits): Set<Applicant> {
  const turns = groupBy(wanted, ({ object }) => object.namespace)
    .flatMap((own) => own.slice(0, limits.annotationsPerNamespace).map((applicant, turn) => ({ applicant, turn })))
    .sort((a, b) => a.turn - b.turn || compareText(a.applicant.object.namespace, b.applicant.object.namespace));
  return new Set(turns.slice(0, limits.annotationsInCluster).map(({ applicant }) => applicant));
}

export function admit(candidates: Applicant[], namespaces: Annotated[], limits: Limits): Admission {
  const { annotationNamespaces: allowed, annotationsPerNamespace, annotationsInCluster } = limits;
  const defaults = new Map(namespaces.map((one) => [one.object.name, one]));
  const inSettings = new Set(limits.services.map(fullName));
  const [watched, told] = [new Map<string, number>(), new Map<string, number>()];
  const { applications, complaints }: Admission = { applications: [], complaints: [] };

  const ordered = candidates
    .filter(({ object }) => object.kind !== 'Service' || !inSettings.has(fullName(object)))
    .map((candidate) => ({ ...candidate.object, createdAt: candidate.createdAt, candidate }))
    .sort((a, b) => oldestFirst(a, b) || compareText(a.kind, b.kind))
    .map(({ candidate }) => candidate);
  const isAllowed = ({ object }: Applicant): boolean => allowed.length === 0 || allowed.includes(object.namespace);
  const placed = withinClusterLimit(
    ordered.filter((one) => one.isWanted && isAllowed(one)),
    limits,
  );

  function obstacleTo(candidate: Applicant): string | undefined {
    const { namespace } = candidate.object;
    if (!isAllowed(candidate)) return "This namespace is not in pathprobe's setting annotationNamespaces.";
    if ((watched.get(namespace) ?? 0) >= annotationsPerNamespace)
      return `This namespace has reached its limit of ${withCommas(annotationsPerNamespace)} watched objects (the setting annotationsPerNamespace).`;
    if (!placed.has(candidate))
      return `The cluster has reached its limit of ${withCommas(annotationsInCluster)} watched objects (the setting annotationsInCluster).`;
    return undefined;
  }

  for (const candidate of [...namespaces, ...ordered]) {
    const { object, isWanted } = candidate;
    const { namespace } = object;
    const mistakes = [...candidate.mistakes];
    for (const name of limits.reservedLabels)
      if (Object.hasOwn(candidate.options.labels ?? {}, name))
        mistakes.push(`${PREFIX}labels: the setting reservedLabels has "${name}", so no alert gets that label.`);
    const obstacle = isWanted ? obstacleTo(candidate) : undefined;
    if (obstacle) mistakes.unshift(`${obstacle} ${NOT_WATCHED}`);
    else if (isWanted) {
      applications.push(applicationOf(candidate, defaults.get(namespace), mistakes));
      watched.set(namespace, (watched.get(namespace) ?? 0) + 1);
    }
    const count = told.get(namespace) ?? 0;
    if (mistakes.length === 0 || count >= MOST_COMPLAINTS_PER_NAMESPACE) continue;
    told.set(namespace, count + 1);
    complaints.push({ object, about: 'annotation', message: mistakes.join(' ') });
  }
  return { applications, complaints };
}
