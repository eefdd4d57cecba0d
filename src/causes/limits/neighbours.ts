// What the two causes about the neighbour tables share.
import { changing, onHost, type Step } from '../../engine/explain/commands.ts';
import type { Usage } from '../../model/shortage.ts';
import { lately } from './warning.ts';

const isIpv6 = ({ of }: Usage): boolean => of === 'ipv6';
const sysctlOf = (table: Usage): string => `net.${isIpv6(table) ? 'ipv6' : 'ipv4'}.neigh.default.gc_thresh`;

export const tableName = (table: Usage): string => `${isIpv6(table) ? 'IPv6' : 'IPv4'} neighbour table`;

export function tableLine(table: Usage): string {
  const refusals = table.refused ? `, and the kernel refused ${lately(table.refused, 'new neighbour')}` : '';
  return `The node and its pods have ${table.used} entries in the ${tableName(table)}, ${sysctlOf(table)}3 is ${table.limit}${refusals}`;
}

export function tableSteps(table: Usage, node: string): Step[] {
  const sysctl = sysctlOf(table);
  return [
    onHost(
      node,
      `ip -${isIpv6(table) ? 6 : 4} neigh | cut -d" " -f3 | sort | uniq -c | sort -rn | head`,
      "the node's own entries, by device",
    ),
    changing(onHost(node, `sysctl -w ${sysctl}3=${table.limit * 4} ${sysctl}2=${table.limit * 2}`, 'makes room')),
  ];
}
