import type { AgentBudget, SharedBudget } from '../../engine/check.ts';
import { fullAllowance } from '../../engine/plan/budget.ts';

/** For the backends and the NodePorts of all Services together. */
export const SERVICE_CONNECTS: SharedBudget = {
  name: 'service',
  perSecond: ({ serviceBudget }) => serviceBudget,
  scheduledShare: 0.9,
  burst: { least: 3, wanted: 5 },
  mostExtrasPerSecond: 10,
};

/** The same for a Service's few probers. */
export const PROBERS_CONNECTS: AgentBudget = { name: 'service probers', extras: () => fullAllowance(SERVICE_CONNECTS) };
