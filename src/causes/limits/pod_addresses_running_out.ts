import type { Cause } from '../../engine/explain/cause.ts';
import { onHost, podsOn } from '../../engine/explain/commands.ts';
import { figure, warningOf } from './warning.ts';

export default {
  name: 'pod_addresses_running_out',
  layer: 'pod network',
  ...warningOf(['pod_addresses'], ([range], node) => ({
    summary: `${node} uses ${figure(range, 'pod addresses')}. When none is left, new pods there get no network.`,
    evidence: [
      `The node's range is ${range.of}, and each link to a sandbox holds one address`,
      range.planned === undefined
        ? "The kubelet's maxPods admits more pods than the range has addresses"
        : `The kubelet admits only ${range.planned} pods, so the other sandboxes have outlived theirs`,
    ],
    next: [
      podsOn(node, 'the addresses that are meant to be in use'),
      onHost(node, 'ip -brief link', 'a link that no pod accounts for has leaked'),
    ],
  })),
} satisfies Cause;
