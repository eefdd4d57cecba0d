import type { CheckSpec } from '../../engine/check.ts';
import { usedFirst, type PlanInput } from '../../engine/plan/input.ts';
import { fastInterval, sharedSpeeds, twoSpeeds } from '../../engine/plan/intervals.ts';
import { familyOf, hostPort, type Endpoint } from '../../model/address.ts';
import type { DnsProbe } from '../../model/check.ts';
import { isServing, type Inventory } from '../../model/inventory.ts';
import type { Family } from '../../model/terms.ts';
import { backendsUsedBy } from '../../model/traffic-policy.ts';

const SAMPLED_REPLICAS = 3;
const MOST_REPLICAS = 12;
/** As with the API's VIP, but a query costs more than a connect. */
const VIP_SPEEDUP = 2.5;
const TRANSPORTS = ['udp', 'tcp'] as const;

export type DnsServer = Endpoint & Pick<CheckSpec, 'target' | 'node'>;

export const recordTypeOf = (family: Family | undefined): 'A' | 'AAAA' => (family === 'ipv6' ? 'AAAA' : 'A');
export const apiName = ({ dns }: Pick<Inventory, 'dns'>): string => `kubernetes.default.svc.${dns.clusterDomain}.`;

export const nameservers = ({ inventory, families }: PlanInput): DnsServer[] =>
  inventory.dns.nameservers
    .filter(({ address }) => families.includes(familyOf(address)))
    .map((server) => ({ ...server, target: server.port === 53 ? server.address : hostPort(server) }));

export const servingReplicas = ({ inventory, families }: PlanInput): DnsServer[] =>
  inventory.dns.replicas
    .filter((replica) => isServing(replica) && families.includes(familyOf(replica.address)))
    .map(({ pod, node, address, port }) => ({ target: pod, node, address, port }));

/** The pods that this node may ask, its own sample first. */
function rankedReplicas(input: PlanInput): string[] {
  const { inventory } = input;
  const all = servingReplicas(input).map(({ target }) => target);
  const { replicas, service } = inventory.dns;
  const used = backendsUsedBy(inventory, replicas.filter(isServing), service?.internalLocal).map(({ pod }) => pod);
  const usable = new Set(all);
  return usedFirst(
    inventory.node,
    used.filter((pod) => usable.has(pod)),
    all,
  ).slice(0, MOST_REPLICAS);
}

/** The API's name must give its ClusterIP. */
export function apiQuery({ inventory, families }: PlanInput): DnsProbe {
  const { vip } = inventory.api;
  const type = recordTypeOf(vip ? familyOf(vip.address) : families[0]);
  return { kind: 'dns', name: apiName(inventory), type, expect: vip ? [vip.address] : [] };
}

export function nameserverChecks(input: PlanInput): CheckSpec<DnsProbe>[] {
  const { settings } = input;
  const interval = fastInterval(settings);
  const probe = apiQuery(input);
  return nameservers(input).flatMap((server) =>
    TRANSPORTS.flatMap((protocol) => [
      {
        ...server,
        target: `${probe.name}@${server.target}`,
        protocol,
        probe,
        ...(protocol === 'udp' ? { intervalMs: interval / VIP_SPEEDUP } : twoSpeeds(settings)),
        detects: protocol === 'udp',
      },
      ...settings.dnsNames.map((name) => ({
        ...server,
        target: `${name}@${server.target}`,
        role: 'user',
        protocol,
        probe: { ...probe, name, expect: [] },
        intervalMs: interval,
        awaitsLateAnswer: false,
      })),
    ]),
  );
}

export function replicaChecks(input: PlanInput, more = false): CheckSpec<DnsProbe>[] {
  const pods = rankedReplicas(input).slice(0, more ? undefined : SAMPLED_REPLICAS);
  const probe = apiQuery(input);
  return servingReplicas(input)
    .filter(({ target }) => pods.includes(target))
    .flatMap((replica) => {
      const use = pods.indexOf(replica.target) < SAMPLED_REPLICAS ? 'ratio' : 'evidence';
      return TRANSPORTS.map((protocol) => ({
        ...replica,
        ...(protocol === 'udp' ? sharedSpeeds(input, replica.node) : twoSpeeds(input.settings)),
        probe,
        protocol,
        use,
      }));
    });
}

/** Each with one of its addresses. */
export function eachReplica(input: PlanInput): DnsServer[] {
  const serving = servingReplicas(input);
  return rankedReplicas(input).flatMap((pod) => serving.find(({ target }) => target === pod) ?? []);
}
