import { onNode, type Cause } from '../cause.ts';
import { ssh } from '../commands.ts';
import { isAt } from '../fault.ts';
import { contrast } from '../words.ts';

export default {
  name: 'service_hairpin_broken',
  layer: 'service proxy',
  explain(fault, evidence) {
    if (!isAt(fault, 'service_hairpin')) return undefined;
    const node = fault.component.name;
    return {
      ...onNode(node),
      summary: `A pod on ${node} cannot reach itself through its own Service: the bridge's hairpin mode is off, or the proxy does not masquerade it.`,
      evidence: contrast(fault, evidence, ({ target }) => target === fault.failing[0].target),
      next: [
        ssh(node, 'bridge -d link show | grep -o "hairpin o[nf]*" | sort | uniq -c', 'should be on'),
        ssh(node, 'grep -ri hairpin /etc/cni/net.d /var/lib/kubelet/config.yaml'),
      ],
    };
  },
} satisfies Cause;
