import { familyOf, hostPort, type Endpoint } from '../../model/address.ts';
import type { Check, Probe } from '../../model/check.ts';
import { isServing, type DnsReplica } from '../../model/inventory.ts';
import type { Family } from '../../model/terms.ts';
import { inOwnOrder, makeCheck, type PlanInput } from '../../engine/plan/input.ts';

const SAMPLED_REPLICAS = 3;
export const MOST_REPLICAS = 12;
/** As with the API's VIP, but a query costs more than a connect. */
const DNS_VIP_SPEEDUP = 2.5;
const TRANSPORTS = ['udp', 'tcp'] as const;

export const recordTypeOf = (family: Family | undefined): 'A' | 'AAAA' => (family === 'ipv6' ? 'AAAA' : 'A');
export const serverName = (server: Endpoint): string => (server.port === 53 ? server.address : hostPort(server));

/** `dns` and `dns_endpoint`. */
export function dnsChecks(input: PlanInput): Check[] {
  const { inventory, settings, families } = input;
  const { vip } = inventory.api;
  const type = recordTypeOf(vip ? familyOf(vip.address) : families[0]);
  const name = `kubernetes.default.svc.${inventory.dns.clusterDomain}.`;
  const probe: Probe = { kind: 'dns', name, type, expect: vip ? [vip.address] : [] };
  const common = { budget: 'dns', intervalMs: settings.interval } as const;

  const throughNameservers = inventory.dns.nameservers
    .filter(({ address }) => families.includes(familyOf(address)))
    .flatMap((server) =>
      TRANSPORTS.flatMap((protocol) => [
        makeCheck({
          ...common,
          ...server,
          path: 'dns',
          target: `${name}@${serverName(server)}`,
          protocol,
          probe,
          intervalMs: settings.interval / (protocol === 'udp' ? DNS_VIP_SPEEDUP : 1),
        }),
        ...settings.dnsNames.map((own) =>
          makeCheck({
            ...common,
            ...server,
            path: 'dns',
            target: `${own}@${serverName(server)}`,
            role: 'user',
            protocol,
            probe: { kind: 'dns', name: own, type, expect: [] },
          }),
        ),
      ]),
    );

  const direct = sampledReplicas(input).flatMap(({ replica: { pod, node, address, port }, use }) =>
    TRANSPORTS.map((protocol) =>
      makeCheck({ ...common, path: 'dns_endpoint', target: pod, node, address, port, protocol, probe, use }),
    ),
  );
  return [...throughNameservers, ...direct];
}

export const servingReplicas = ({ inventory, families }: PlanInput): DnsReplica[] =>
  inventory.dns.replicas.filter((replica) => isServing(replica) && families.includes(familyOf(replica.address)));

function sampledReplicas(input: PlanInput): { replica: DnsReplica; use: Check['use'] }[] {
  const serving = servingReplicas(input);
  const pods = inOwnOrder(
    input.inventory.node,
    serving.map(({ pod }) => pod),
  ).slice(0, input.further.moreReplicas ? MOST_REPLICAS : SAMPLED_REPLICAS);
  return serving
    .filter(({ pod }) => pods.includes(pod))
    .map((replica) => ({ replica, use: pods.indexOf(replica.pod) < SAMPLED_REPLICAS ? 'ratio' : 'evidence' }));
}
