import { subjectOf, type Cause } from '../../../engine/explain/cause.ts';
import { command, onHost } from '../../../engine/explain/commands.ts';
import { connect } from '../../../engine/explain/retest.ts';
import { contrast, over, placeName } from '../../../engine/explain/words.ts';
import { isServiceAddress } from '../observations.ts';

/** The basic paths may be about to explain it. */
const HOLD_MS = 6000;

export default {
  name: 'node_port_blocked',
  layer: 'service proxy',
  rank: 320,
  breaks: 'own-path',
  traceSymptoms: [],
  explain(fault, evidence) {
    const place = subjectOf(fault, evidence);
    const [{ target, address, port, node = '', variant }] = fault.failing;
    return {
      ...place,
      holdMs: HOLD_MS,
      summary: `NodePort ${port} of Service ${target} does not answer other nodes on ${placeName(place)}${over(fault)}, while its ClusterIP works: a firewall blocks it, or the proxy there does not serve it.`,
      evidence: contrast(
        fault,
        evidence,
        (check) => isServiceAddress(check) && check.target === target && check.variant === variant,
      ),
      next: [
        connect(fault.failing[0]),
        onHost(
          node,
          command`nc -vz -w 2 ${address} ${port}`,
          'if it works on the node itself, open the NodePort range between nodes',
        ),
      ],
    };
  },
} satisfies Cause;
