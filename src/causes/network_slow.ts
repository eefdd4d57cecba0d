import { subjectOf, type Cause } from '../engine/explain/cause.ts';
import { onHost } from '../engine/explain/commands.ts';
import { hitsOnlyPods, isInNetwork } from '../engine/fault.ts';
import { traceRoute } from '../engine/explain/retest.ts';
import { howSlow } from '../engine/explain/slow-words.ts';
import { over, wayThrough } from '../engine/explain/words.ts';

export default {
  name: 'network_slow',
  layer: 'node',
  breaks: 'node',
  traceSymptoms: ['name', 'pod', 'outside', 'vip'],
  letsThrough: 'most',
  topic: 'slowness',
  claim: 'the network to or from it is slow',
  // A node that does not probe the slow one sees only that its servers are slow.
  accountsFor: ['dns_slow', 'api_slow'],
  explain(fault, evidence) {
    if (!isInNetwork(fault)) return undefined;
    const place = subjectOf(fault, evidence);
    const self = evidence.inventory.node;
    return {
      ...place,
      severity: 'warning',
      summary: `The network is slow ${wayThrough(place, hitsOnlyPods(fault))}${over(fault)}: ${howSlow(fault, 'round trips')}.`,
      evidence: [
        'These are the times of TCP handshakes, which the kernel answers, so a busy agent does not explain them',
      ],
      next: [
        traceRoute(fault, fault.failing[0], 'the hop that delays'),
        onHost(
          place.subjectKind === 'node' ? place.subject : self,
          'tc -s qdisc show; cat /proc/net/softnet_stat',
          'full queues, and a kernel that falls behind',
        ),
      ],
    };
  },
} satisfies Cause;
