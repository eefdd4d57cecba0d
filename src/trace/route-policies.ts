// Which hops of a way NetworkPolicies close to the source.
import { isIP } from 'node:net';
import type { Denial } from '../discovery/policy-flow.ts';
import type { ServiceHop, Way } from '../model/application.ts';
import { nameOf, openingOf } from '../paths/applications/hops.ts';
import { type HopResult, isAnswerOrHang } from '../paths/applications/walk.ts';
import { groupBy } from '../util/groups.ts';
import type { ClusterView } from './cluster-view.ts';
import { denialBetween, podBehind, type TraceSource } from './flows.ts';

/** Set if policies keep the source from each backend. */
async function denialAt(service: ServiceHop, source: TraceSource, view: ClusterView): Promise<Denial | undefined> {
  const denials = await Promise.all(
    service.backends.map(async ({ address, port }) =>
      denialBetween(source, { address, port, protocol: 'TCP', pod: await podBehind(service, address, view) }, view),
    ),
  );
  return denials.every(Boolean) ? denials[0] : undefined;
}

/** By `openingOf`: the hops that took no connection, and that policies close to the source. */
export async function deniedHops(
  way: Way,
  results: HopResult[],
  source: TraceSource,
  view: ClusterView,
): Promise<Map<string, Denial>> {
  const denied = new Map<string, Denial>();
  for (const same of groupBy(results, openingOf)) {
    if (same.some(({ sent, failed, failure }) => failed < sent || isAnswerOrHang(failure))) continue;
    const [{ kind, address, port, service: name }] = same;
    const service = [way.controller, ...way.services].find((one) => one && nameOf(one) === name);
    // Policies see a NodePort's connection only once it has been turned to a pod.
    const denial =
      service && kind !== 'health_port'
        ? await denialAt(service, source, view)
        : await denialBetween(
            source,
            { address: isIP(address) ? address : undefined, port, protocol: 'TCP', pod: 'outside' },
            view,
          );
    if (denial) denied.set(openingOf(same[0]), denial);
  }
  return denied;
}
