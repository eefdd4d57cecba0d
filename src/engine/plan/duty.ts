// What an agent does about one of the user's targets: it probes it, visits it now and then, or stays while it fails.
import type { Inventory } from '../../model/inventory.ts';
import { memoize } from '../../util/memoize.ts';
import type { CheckSpec } from '../check.ts';
import type { PlanInput } from './input.ts';
import { expectedProbers, placeInLine, PROBERS } from './probers.ts';

/** `everyone`: every node probes it. `first` is the prober that is first in line. */
export type Duty = 'everyone' | 'first' | 'prober' | 'stays' | 'visits';

/** Scheduled probes of the user's Services, or of the checks, that one agent sends in an `interval`. */
const MOST_FOR_AGENT = 100;

/** Goes by the pod agents, as the watching of applications does, unless too few of them run. */
const lineOf = memoize((inventory: Inventory) => {
  const pods = inventory.agents.filter(({ variant, ready }) => variant === 'pod' && ready);
  return placeInLine(inventory, pods.length >= PROBERS ? 'pod' : 'host');
});

/** A single look probes everything. So do the agents of an inventory file, which does not say which of them are alive. */
export const hasFewProbers = ({ resident, origin, inventory }: PlanInput): boolean =>
  resident && origin !== 'file' && inventory.nodeCount > PROBERS;

/** What a target is called in the line: a Service's ports share their probers. A check's name has no colon. */
export const nameInLine = (target: string): string => target.split(':', 1)[0] ?? target;

export function dutyFor(input: PlanInput, name: string): Duty {
  if (!hasFewProbers(input)) return 'everyone';
  const { inventory, failingTargets } = input;
  const place = lineOf(inventory)(name);
  // Where chance gives the places, any one of them may be empty.
  if (place < PROBERS) return place === 0 || inventory.groups ? 'first' : 'prober';
  return failingTargets?.has(name) ? 'stays' : 'visits';
}

export const isProber = (duty: Duty): boolean => duty === 'first' || duty === 'prober';

/** A node that stays is one of an unknown number, so it keeps to its share of the whole cluster's budget. */
export const fieldsFor = (duty: Duty): Pick<CheckSpec, 'use' | 'ofProber'> =>
  duty === 'stays' ? { use: 'evidence' } : isProber(duty) ? { ofProber: true } : {};

/** How many nodes probe a target that has a few probers, and how many visit it. */
export function nodesOnDuty({ inventory }: PlanInput): { probers: number; visitors: number } {
  const probers = expectedProbers(inventory);
  return { probers, visitors: Math.max(inventory.nodeCount - probers, 1) };
}

/** By how much an agent that would send so many probes in an `interval` slows down. It is whole, so it rarely changes. */
export const crowding = (probes: number, { resident }: PlanInput): number =>
  resident ? Math.max(1, Math.ceil(probes / MOST_FOR_AGENT)) : 1;
