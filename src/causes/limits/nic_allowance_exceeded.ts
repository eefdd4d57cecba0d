import type { Cause } from '../../engine/explain/cause.ts';
import { capture, podsOn } from '../../engine/explain/commands.ts';
import type { Usage } from '../../model/shortage.ts';
import { figure, lately, showAllowances, warningOf } from './warning.ts';

const ALLOWANCES = new Map([
  ['bw_in_allowance_exceeded', 'inbound bandwidth'],
  ['bw_out_allowance_exceeded', 'outbound bandwidth'],
  ['pps_allowance_exceeded', 'packets a second'],
]);

function sentence(usage: Usage, node: string): string {
  const [device, counter = ''] = usage.of.split(' ');
  return usage.refused
    ? `${node} sends more than the 1,024 packets a second that the cloud allows to its DNS, metadata and time services, and ${device} has lost ${lately(usage.refused, 'packet')}.`
    : `${node} keeps exceeding its allowance of ${ALLOWANCES.get(counter) ?? counter}, and the cloud last queued or dropped ${figure(usage, `packets on ${device}`)}.`;
}

export default {
  name: 'nic_allowance_exceeded',
  layer: 'node',
  ...warningOf(['nic_link_local', 'nic_rate'], ([gravest, ...others], node) => ({
    summary: sentence(gravest, node),
    evidence: others.map((usage) => sentence(usage, node)),
    next: [
      showAllowances(node, gravest.of.split(' ')[0] ?? ''),
      gravest.refused
        ? capture(node, 'port 53 or net 169.254.169.0/24', 'who asks so often')
        : podsOn(node, 'move the busiest away, or use a larger machine'),
    ],
  })),
} satisfies Cause;
