import { subjectOf, type Cause } from '../../../engine/explain/cause.ts';
import { command, onHost } from '../../../engine/explain/commands.ts';
import { connect } from '../../../engine/explain/retest.ts';
import { SECONDARY } from '../../../engine/thresholds.ts';
import { contrast, over, placeName } from '../../../engine/explain/words.ts';

export default {
  name: 'node_port_blocked',
  layer: 'service proxy',
  topic: 'node_port',
  explain(fault, evidence) {
    const place = subjectOf(fault, evidence);
    const [{ target, address, port, node = '', variant }] = fault.failing;
    return {
      ...place,
      holdMs: SECONDARY.nodePortHoldMs,
      summary: `NodePort ${port} of Service ${target} does not answer other nodes on ${placeName(place)}${over(fault)}, while its ClusterIP works: a firewall blocks it, or the proxy there does not serve it.`,
      evidence: contrast(
        fault,
        evidence,
        (check) => check.path === 'service' && check.target === target && check.variant === variant,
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
