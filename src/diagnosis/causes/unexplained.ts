import { distinct } from '../../util/groups.ts';
import { listOf } from '../../util/text.ts';
import { onNode, type Cause } from '../cause.ts';
import { podsOn } from '../commands.ts';
import { RAISE } from '../thresholds.ts';

/** A lasting failure is never left without a finding. Every other cause takes precedence over this one. */
export default {
  name: 'unexplained',
  layer: 'other',
  explain(fault, { inventory: { node } }) {
    const paths = listOf(distinct(fault.failing.map(({ path }) => path)));
    return {
      ...onNode(node),
      holdMs: fault.partial ? RAISE.unexplainedPartialHoldMs : RAISE.unexplainedHoldMs,
      summary: `Probes of ${paths} keep failing from ${node}, and no known cause fits.`,
      next: ['kubectl pathprobe status  # do other nodes see it too?', podsOn(node)],
    };
  },
} satisfies Cause;
