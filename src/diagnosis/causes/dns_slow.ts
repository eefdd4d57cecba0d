import type { Cause } from '../cause.ts';
import { command, local } from '../commands.ts';
import { whichDns } from '../dns-faults.ts';
import { isAt } from '../fault.ts';
import { retest } from '../retest.ts';
import { howSlow } from '../slow-words.ts';

export default {
  name: 'dns_slow',
  layer: 'dns',
  topic: 'slowness',
  explain(fault, evidence) {
    if (!isAt(fault, 'dns_replica', 'all_dns_replicas', 'dns_cache', 'dns_access')) return undefined;
    const { who, ...place } = whichDns(fault);
    const { dnsNamespace, dnsSelector } = evidence.settings;
    return {
      ...place,
      severity: 'warning',
      summary: `${who} is slow: ${howSlow(fault, 'lookups')}.`,
      next: [
        retest(fault.failing[0], evidence, 'see its query time'),
        local(command`kubectl -n ${dnsNamespace} describe pods -l ${dnsSelector}`, 'a CPU limit, or too few replicas?'),
      ],
    };
  },
} satisfies Cause;
