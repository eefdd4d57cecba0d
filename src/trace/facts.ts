// All that a trace has learnt, and the names that its steps and its sentence give to things.
import { hostPort } from '../model/address.ts';
import type { ServiceHop } from '../model/application.ts';
import type { ClusterReport } from '../model/report.ts';
import { sameAddress } from '../net/ip.ts';
import { listOf } from '../util/text.ts';
import type { Destination } from './destination.ts';
import type { Receiver, TraceSource } from './flows.ts';
import type { Pod } from '../discovery/objects/pod.ts';
import type { Service } from '../discovery/objects/service.ts';
import type { Denial } from '../discovery/policy-flow.ts';
import type { Target } from './target.ts';
import { failureAt, type Visit, type Walk } from './walk-format.ts';

export interface TraceFacts {
  source: TraceSource;
  target: Target;
  destination: Destination;
  walk: Walk;
  receivers: Receiver[];
  /** These two are read only if the Service has no backend, or one that fails. */
  servicePods?: Pod[];
  serviceHop?: ServiceHop;
  dnsDenial?: Denial;
  verdict?: Pick<ClusterReport, 'findings' | 'nodes'>;
}

export const visitsOf = (walk: Walk): Visit[] => [...walk.fronts, ...walk.backends];

export const hasFailure = (walk: Walk): boolean =>
  (walk.lookup !== undefined && walk.lookup.outcome !== 'found') || visitsOf(walk).some(failureAt);

/** Whether the name of a Service with a VIP resolves to something else. */
export function leadsElsewhere({ service }: Destination, { lookup }: Walk): boolean {
  if (!service || service.vips.length === 0 || lookup?.outcome !== 'found') return false;
  return !lookup.addresses.some((address) => service.vips.some((vip) => sameAddress(vip, address)));
}

export function receiverName({ visit, pod, node }: Pick<Receiver, 'visit' | 'pod' | 'node'>): string {
  const place = hostPort(visit) + (node ? ` on ${node}` : '');
  return pod ? `${pod} (${place})` : place;
}

export const portList = ({ ports }: Service): string =>
  listOf(
    ports.map(({ name, port, protocol }) => `${port}/${protocol}${name ? ` (${name})` : ''}`),
    8,
  ) || 'none';

export function connectWords({ ok, sent, passed, detail }: Visit['connect']): string {
  if (ok) return `${passed} of ${sent} connected`;
  return passed > 0 ? `${passed} of ${sent} connected; the others: ${detail}` : detail;
}
