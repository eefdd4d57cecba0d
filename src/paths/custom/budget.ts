import type { AgentBudget, SharedBudget } from '../../engine/check.ts';
import { fullAllowance } from '../../engine/plan/budget.ts';

/** For each custom check, and for the address of each Service that the user names. */
export const USER_TARGET: SharedBudget = {
  name: 'target',
  perTarget: true,
  perSecond: ({ targetBudget }) => targetBudget,
  // In an outage, each scheduled probe that fails is followed by two that confirm it.
  scheduledShare: 0.5,
  burst: { least: 2, wanted: 10 },
  mostExtrasPerSecond: 2.5,
};

/** The same for a target's few probers, whose number does not grow with the cluster. */
export const PROBERS_TARGET: AgentBudget = { name: 'target probers', extras: () => fullAllowance(USER_TARGET) };
