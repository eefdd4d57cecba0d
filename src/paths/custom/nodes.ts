// Which nodes run one of the user's checks.
import type { CustomCheck } from '../../config/custom-checks.ts';
import { wholePathLine, type CoverageInput } from '../../engine/path.ts';
import { dutyFor, type Duty } from '../../engine/plan/duty.ts';
import type { PlanInput } from '../../engine/plan/input.ts';
import {
  blindSpot,
  BY_PROBERS,
  byOtherAgent,
  byOtherNodes,
  notNeeded,
  type NoChecks,
} from '../../engine/plan/no-checks.ts';
import type { NotChecked } from '../../model/not-checked.ts';
import { listOf } from '../../util/text.ts';

/** A block can have a hole on any one node, and while it holds, the target gets nothing. */
export const isForAll = ({ nodes, nodeSelector, mustFail }: CustomCheck): boolean =>
  nodeSelector !== undefined || (nodes ? nodes === 'all' : mustFail);

const ofOwnVariant = ({ settings }: Pick<PlanInput, 'settings'>): CustomCheck[] =>
  settings.custom.filter(({ variant }) => !variant || variant === settings.variant);

function isSelected({ name, nodeSelector }: CustomCheck, { inventory, failingTargets }: PlanInput): boolean {
  const { nodeLabels } = inventory;
  if (!nodeSelector) return true;
  // An agent that restarts while the API is away must not drop its finding.
  if (!nodeLabels) return failingTargets?.has(name) === true;
  return Object.entries(nodeSelector).every(([label, value]) => nodeLabels[label] === value);
}

/** Leaves out the checks that are not for this agent at all. */
export const dutiesOf = (input: PlanInput): { custom: CustomCheck; duty: Duty }[] =>
  ofOwnVariant(input)
    .filter((custom) => isSelected(custom, input))
    .map((custom) => ({ custom, duty: isForAll(custom) ? 'everyone' : dutyFor(input, custom.name) }));

export function whyNoCustomCheck(input: PlanInput): NoChecks {
  if (input.settings.custom.length === 0) return notNeeded('The setting custom has no check.');
  if (ofOwnVariant(input).length === 0) return byOtherAgent(input);
  const duties = dutiesOf(input);
  if (duties.length === 0) return byOtherNodes('Your checks are only for the nodes that their nodeSelector matches.');
  if (duties.every(({ duty }) => duty === 'visits' || duty === 'stays')) return BY_PROBERS;
  return blindSpot('no_means', 'Your checks need ICMP or a nameserver, which this agent lacks.');
}

export function unselectableLines(input: CoverageInput): NotChecked[] {
  const names = input.inventory.nodeLabels
    ? []
    : ofOwnVariant(input).flatMap((one) => (one.nodeSelector ? one.name : []));
  if (names.length === 0) return [];
  const message = `The nodeSelector of ${listOf(names)} needs this Node's labels, which only the Kubernetes API can give.`;
  return [wholePathLine(input, { path: 'custom', reason: 'no_node_labels', message })];
}
