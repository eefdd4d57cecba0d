// Why a path plans no check for an agent.
import type { PathStatus } from '../../model/path-status.ts';
import type { PlanInput } from './input.ts';

/** A blind spot has a `reason`, as every line under "not checked" does. A path that only watches may pass or fail. */
export type NoChecks = { why: string } & (
  { status: 'not_checked'; reason: string } | { status: Exclude<PathStatus, 'not_checked' | 'patchy' | 'slow'> }
);

export const blindSpot = (reason: string, why: string): NoChecks => ({ status: 'not_checked', reason, why });
export const notNeeded = (why: string): NoChecks => ({ status: 'not_needed', why });
export const byOtherNodes = (why: string): NoChecks => ({ status: 'other_nodes', why });

export const byOtherAgent = ({ settings }: PlanInput): NoChecks => ({
  status: 'other_agent',
  why: `Only the ${settings.variant === 'host' ? 'pod' : 'host'} agent checks it.`,
});

const NO_INVENTORY = blindSpot('no_inventory', 'The API has not yet told this agent what to probe.');
export const SINGLE_LOOK = blindSpot('single_look', 'Only an agent that keeps running checks this, not a single look.');

/** For a path whose targets are not in the inventory. `what` names one. */
export function noTarget({ origin }: PlanInput, what: string): NoChecks {
  if (origin === 'environment') return NO_INVENTORY;
  return blindSpot('no_target', origin === 'file' ? `The inventory file names no ${what}.` : `No ${what} is known.`);
}

/** For a path that must keep reading the API. Undefined if this agent can. */
export function withoutApi({ origin, resident }: PlanInput): NoChecks | undefined {
  if (origin === 'file') return blindSpot('no_api', 'This needs the Kubernetes API, and the inventory is from a file.');
  if (origin === 'environment') return NO_INVENTORY;
  return resident ? undefined : SINGLE_LOOK;
}

/** An agent that knows of no ready one, not even itself, may just not have read the list. */
export const isSingleNode = ({ inventory, origin }: PlanInput): boolean =>
  inventory.nodeCount <= 1 && (origin === 'file' || inventory.agents.some(({ ready }) => ready));

/** For a path to other nodes. */
export const noPeer = (input: PlanInput, what: string): NoChecks =>
  isSingleNode(input) ? notNeeded('There is no other node.') : noTarget(input, `${what} on another node`);

export const BY_PROBERS = byOtherNodes(
  'A few other nodes probe each of your targets. This one visits them now and then.',
);
