// Has the agents' walk sent along the ways of an Ingress or a route.
import { familyOf } from '../model/address.ts';
import { inconclusive, failure } from '../net/failure.ts';
import { routableAddresses } from '../net/ip.ts';
import type { NameSettings } from '../net/name-settings.ts';
import type { Vantage } from '../paths/applications/hops.ts';
import { hopProbe, type HopProbe } from '../paths/applications/probe.ts';
import { type HopResult, together, walkWay } from '../paths/applications/walk.ts';
import { distinct } from '../util/groups.ts';
import { PATIENCE } from './timed-request.ts';
import type { RoutePlan } from './ways-format.ts';

/** Twice two rounds give the front 16 tries and other hops 8, and keep few connections open at once. */
const ROUNDS = 2;

export async function walkWays(plan: RoutePlan, timeoutMs: number, names: NameSettings): Promise<HopResult[][]> {
  const families = distinct(routableAddresses().map(familyOf)).sort();
  const from: Vantage = {
    node: plan.node,
    zone: '',
    families: families.length > 0 ? families : ['ipv4'],
    clusterDomain: '',
    addressesOf: (node) => plan.nodeAddresses[node] ?? [],
  };
  const replyTimeout = Math.round(timeoutMs * PATIENCE);
  const send = hopProbe(from, {
    connectTimeout: timeoutMs,
    replyTimeout,
    httpTimeout: timeoutMs + replyTimeout,
    nameSettings: () => names,
  });
  const probe: HopProbe = async (hop, way, connectOnly) =>
    plan.kinds.includes(hop.kind) ? send(hop, way, connectOnly) : inconclusive(failure('other', 'not tried'));
  const walker = { ...from, probe, rounds: ROUNDS };

  const results: HopResult[][] = [];
  for (const way of plan.ways) {
    const both = together([await walkWay(way, walker), await walkWay(way, walker)]);
    results.push(both.filter(({ kind }) => plan.kinds.includes(kind)));
  }
  return results;
}
