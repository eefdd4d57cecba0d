import { platformIn, type Evidence } from '../../engine/evidence.ts';
import type { Cause } from '../../engine/explain/cause.ts';
import { dig } from '../../engine/explain/retest.ts';
import { contrast } from '../../engine/explain/words.ts';
import type { Fault } from '../../engine/fault.ts';
import { dnsLogs, whichDns } from '../dns/causes/replicas.ts';
import { isClusterDns } from '../dns/observations.ts';
import { measuresReplica } from './checks.ts';
import { USUAL_ZONE } from './probe.ts';

/** A rollout that gives DNS a new upstream is over by then. */
const HOLD_MS = 15_000;
/** The probes are few, so a lucky run of answers can last this long. */
const PARTIAL_CLEAR_MS = 30_000;
/** The localiser's rate for anything above a tenth. An upstream that loses a query in a hundred never reaches it by chance. */
const LEAST_RATE = 0.15;

/** Only the few agents that measure the replicas have probes enough to place a fault that lets most questions pass. */
const isLeftToOthers = (fault: Fault, evidence: Evidence): boolean =>
  fault.partial &&
  evidence.inventory.dns.replicas.length > 0 &&
  !platformIn(evidence).dnsCache &&
  !fault.failing.some(measuresReplica);

export default {
  name: 'dns_upstream_failing',
  layer: 'dns',
  breaks: 'dns',
  traceSymptoms: ['name'],
  letsThrough: 'some',
  explain(fault, evidence) {
    if (isLeftToOthers(fault, evidence)) return 'harmless';
    const { who, ...place } = whichDns(fault);
    const [{ variant }] = fault.failing;
    return {
      ...place,
      // A finding that stands goes on at a lower rate.
      holdMs: fault.rate < LEAST_RATE ? Infinity : HOLD_MS,
      clearAfterMs: fault.partial ? PARTIAL_CLEAR_MS : undefined,
      summary: `${who} ${fault.partial ? 'often gets' : 'gets'} no answer from its upstream resolver: outside names ${fault.partial ? 'stall or fail' : 'fail'}, while the cluster's own names resolve.`,
      evidence: [
        ...contrast(fault, evidence, (check) => measuresReplica(check) && !fault.exposed.has(check)),
        ...contrast(fault, evidence, (check) => isClusterDns(check) && check.variant === variant),
      ],
      next: [
        dig(fault.failing[0], `pathprobe.${USUAL_ZONE}`, 'A'),
        dnsLogs(fault, evidence, 'the errors name the upstream'),
      ],
    };
  },
} satisfies Cause;
