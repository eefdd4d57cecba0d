import type { Cause } from '../../engine/explain/cause.ts';
import { whoFillsConntrack } from '../conntrack_full.ts';
import { figure, lately, showAllowances, warningOf } from './warning.ts';

export default {
  name: 'nic_conntrack_running_out',
  layer: 'node',
  ...warningOf(['nic_conntrack'], ([card], node) => ({
    summary: card.refused
      ? `The cloud tracks all the connections that it allows ${node}, and has dropped ${lately(card.refused, 'packet')}.`
      : `${node} uses about ${figure(card, 'connections')} that the cloud tracks for it. When none is left, new connections fail.`,
    evidence:
      card.limit > 0
        ? [`conntrack_allowance_available is ${card.limit - card.used} on ${card.of}, of about ${card.limit}`]
        : [`conntrack_allowance_exceeded grows on ${card.of}`],
    next: [showAllowances(node, card.of), whoFillsConntrack(node)],
  })),
} satisfies Cause;
