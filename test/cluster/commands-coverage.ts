// Where the matrix runs the commands of each cause.
import { BLINDING, LIMITS, NEW_PODS, ROUTED, SAMPLE, UNSEEN, VXLAN_CHECKSUM } from './scenarios.ts';
import { OWN_FAULTS, SHARED_FAULTS } from './shop-scenarios.ts';
import { UNSTAGED_LIMITS } from './unstaged-limits.ts';
import { WORKLOAD_FAULTS } from './workload-scenarios.ts';

const REPLAYED_ELSEWHERE = [
  ...ROUTED.filter((one) => !SAMPLE.includes(one)),
  ...UNSEEN,
  ...NEW_PODS,
  ...LIMITS,
  ...BLINDING,
  ...WORKLOAD_FAULTS,
  VXLAN_CHECKSUM,
];

/** The causes that only CI's sample has. commands.long.ts replays these. */
export const ONLY_IN_SAMPLE = SAMPLE.filter(({ cause }) => !REPLAYED_ELSEWHERE.some((one) => one.cause === cause));

/** The lab must be broken before the agents start, so these have no scenario. commands.long.ts stages them. */
const FROM_THE_START = ['path_not_checked', 'load_balancer_hairpin'];

export const COVERED = new Set([
  ...[...REPLAYED_ELSEWHERE, ...ONLY_IN_SAMPLE, ...UNSTAGED_LIMITS].map(({ cause }) => cause),
  ...[...OWN_FAULTS, ...SHARED_FAULTS].map(({ cause }) => cause),
  ...FROM_THE_START,
]);
