import type { Cause } from '../../../engine/explain/cause.ts';
import { dnsLogs, whichDns } from './replicas.ts';
import { isClusterDns } from '../../../engine/observations.ts';
import { dig } from '../../../engine/explain/retest.ts';
import { SECONDARY } from '../../../engine/thresholds.ts';
import { contrast } from '../../../engine/explain/words.ts';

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
