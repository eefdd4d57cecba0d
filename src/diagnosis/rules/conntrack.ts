import { isTroubled } from '../../model/observation.ts';
import { ownNode } from '../blame.ts';
import type { Rule } from '../evidence.ts';
import { isDown, wasLost } from '../select.ts';
import { isLossy, tally } from '../statistics.ts';
import { measurements, onNode } from '../words.ts';

/** Entries come and go, so a full table reads a little under its limit. */
const FULL = 0.98;

/** A full table drops new flows to every target alike. */
export const conntrackFull: Rule = (evidence, open) => {
  const table = evidence.facts.host?.conntrack;
  if (!table || table.count < table.max * FULL) return [];
  const checks = open.filter(({ matters }) => matters);
  const failing = checks.filter((o) => isTroubled(o) && wasLost(o));
  if (failing.length < checks.length / 3 || !(failing.some(isDown) || isLossy(tally(failing)))) return [];
  const { node } = evidence.inventory;
  return [
    {
      cause: 'conntrack_full',
      ...ownNode(evidence),
      severity: 'critical',
      explains: wasLost,
      summary: `The connection-tracking table on ${node} is full, so its kernel drops new connections.`,
      evidence: [`nf_conntrack_count is ${table.count} and nf_conntrack_max is ${table.max}`, ...measurements(failing)],
      next: [
        onNode(node, 'conntrack -L | grep -o "src=[^ ]*" | sort | uniq -c | sort -rn | head', 'who fills it'),
        onNode(node, `sysctl -w net.netfilter.nf_conntrack_max=${table.max * 2}`, 'makes room'),
      ],
    },
  ];
};
