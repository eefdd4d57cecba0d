// DNS as applications use it: `dns_pair`, `dns_upstream` and `dns_fresh`.
import { familyOf, type Endpoint } from '../../model/address.ts';
import type { Check } from '../../model/check.ts';
import { MOST_REPLICAS, recordTypeOf, serverName, servingReplicas } from './checks.ts';
import { inOwnOrder, isChosenVariant, makeCheck, RARE_SLOWDOWN, type PlanInput } from '../../engine/plan/input.ts';

/** Only a share of the pairs is ever lost, so they need more samples than an outage does. */
const PAIR_SPEEDUP = 2;
const QUERY = { protocol: 'udp', budget: 'dns' } as const;

type Server = Endpoint & Pick<Check, 'target' | 'node'>;

export function resolverChecks(input: PlanInput): Check[] {
  const { inventory, families } = input;
  // An application goes on to the next nameserver only after the first has failed.
  const first = inventory.dns.nameservers.find(({ address }) => families.includes(familyOf(address)));
  if (!first) return [];
  const nameserver = { ...first, target: serverName(first) };
  return [
    ...(isChosenVariant(input, 'pod') ? [pairCheck(input, nameserver), ...upstreamChecks(input, nameserver)] : []),
    ...freshnessChecks(input, nameserver),
  ];
}

/** Each with one of its addresses. */
function replicas(input: PlanInput): Server[] {
  const serving = servingReplicas(input);
  return inOwnOrder(
    input.inventory.node,
    serving.map(({ pod }) => pod),
  )
    .slice(0, MOST_REPLICAS)
    .flatMap((name) => serving.find(({ pod }) => pod === name) ?? [])
    .map(({ pod, node, address, port }) => ({ target: pod, node, address, port }));
}

function pairCheck({ inventory, settings }: PlanInput, nameserver: Server): Check {
  return makeCheck({
    ...QUERY,
    ...nameserver,
    path: 'dns_pair',
    probe: { kind: 'dns_pair', name: `kubernetes.default.svc.${inventory.dns.clusterDomain}.` },
    intervalMs: settings.interval / PAIR_SPEEDUP,
  });
}

function upstreamChecks(input: PlanInput, nameserver: Server): Check[] {
  const common = {
    ...QUERY,
    path: 'dns_upstream',
    probe: { kind: 'dns_upstream' },
    intervalMs: input.settings.interval * RARE_SLOWDOWN,
    replicas: servingReplicas(input).map(({ pod }) => pod),
  } as const;
  const direct = input.further.upstreamOfReplicas ? replicas(input) : [];
  return [
    makeCheck({ ...common, ...nameserver }),
    ...direct.map((replica) => makeCheck({ ...common, ...replica, use: 'evidence' })),
  ];
}

/** A check stays the same when a newer Service comes, since a replica that is stale misses that one too. */
function freshnessChecks(input: PlanInput, nameserver: Server): Check[] {
  const { inventory, settings } = input;
  const service = inventory.clusterWide?.newService;
  if (!service) return [];
  const { namespace, name, address, listedAt } = service;
  const direct = replicas(input);
  return (direct.length > 0 ? direct : [nameserver]).map((server) =>
    makeCheck({
      ...QUERY,
      ...server,
      path: 'dns_fresh',
      probe: {
        kind: 'dns_fresh',
        name: `${name}.${namespace}.svc.${inventory.dns.clusterDomain}.`,
        type: recordTypeOf(familyOf(address)),
        expect: [address],
      },
      intervalMs: settings.interval,
      listedAt,
    }),
  );
}
