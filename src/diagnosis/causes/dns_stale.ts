import type { Cause } from '../cause.ts';
import { command } from '../commands.ts';
import { dnsLogs, whichDns } from '../dns-faults.ts';
import { SECONDARY } from '../thresholds.ts';
import { contrast } from '../words.ts';

export default {
  name: 'dns_stale',
  layer: 'dns',
  topic: 'dns_fresh',
  explain(fault, evidence) {
    const { clusterWide, dns } = evidence.inventory;
    if (!clusterWide?.newService) return undefined;
    const { namespace, name } = clusterWide.newService;
    const { who, ...place } = whichDns(fault);
    const [{ address, port }] = fault.failing;
    return {
      ...place,
      holdMs: SECONDARY.staleHoldMs,
      summary: `${who} does not know the new Service ${namespace}/${name}, though older names resolve: it no longer hears of changes from the API.`,
      evidence: contrast(fault, evidence, ({ path }) => path === 'dns_fresh'),
      next: [
        command`dig ${`@${address}`} -p ${port} ${`${name}.${namespace}.svc.${dns.clusterDomain}.`}`,
        `${dnsLogs(fault, evidence)}  # does its watch of the API fail?`,
      ],
    };
  },
} satisfies Cause;
