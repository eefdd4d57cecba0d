import type { Cause } from '../cause.ts';
import { dnsLogs, whichDns } from '../dns-faults.ts';
import { isClusterDns } from '../observations.ts';
import { dig } from '../retest.ts';
import { SECONDARY } from '../thresholds.ts';
import { contrast } from '../words.ts';

export default {
  name: 'dns_upstream_failing',
  layer: 'dns',
  topic: 'dns_upstream',
  explain(fault, evidence) {
    const { who, ...place } = whichDns(fault);
    const [{ variant }] = fault.failing;
    return {
      ...place,
      holdMs: SECONDARY.upstreamHoldMs,
      summary: `${who} ${fault.partial ? 'often gets' : 'gets'} no answer from its upstream resolver: outside names fail, while the cluster's own names resolve.`,
      evidence: contrast(fault, evidence, (check) => isClusterDns(check) && check.variant === variant),
      next: [dig(fault.failing[0], '.', 'NS'), dnsLogs(fault, evidence, 'the errors name the upstream')],
    };
  },
} satisfies Cause;
