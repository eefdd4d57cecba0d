import { chargeOf, type Allowance, type Budget, type Check, type SharedBudget } from '../check.ts';
import { isControlPlane, type PlanInput } from './input.ts';

/** With less than one extra probe a second, each must be chosen with care. */
export const isScarceAllowance = ({ perSecond }: Allowance): boolean => perSecond < 1;

/** What extra probes may add in a minute, their burst included. With the scheduled ones that is under three budgets. */
const EXTRA_SHARE = 1.9;
const MINUTE_S = 60;
/** The part of that which always goes to refilling the burst. */
const REFILL_SHARE = 0.25;
/** When the budget is tight, the checks that set the time to detect get this much of it. */
const DETECTING_SHARE = 2 / 3;

const rateOf = (checks: Check[]): number =>
  checks.reduce(
    (sum, { definition, protocol, intervalMs }) =>
      sum + (1000 * (chargeOf(definition, protocol)?.cost ?? 1)) / intervalMs,
    0,
  );

/** `share` is this agent's part of the fleet's extra probes, a second. */
function allowanceFor({ burst: { least, wanted }, mostExtrasPerSecond: most }: SharedBudget, share: number): Allowance {
  const affordable = Math.floor(share * MINUTE_S * (1 - REFILL_SHARE));
  const burst = Math.max(least, Math.min(wanted, affordable), 2 * Math.min(share, most));
  return { perSecond: Math.min(Math.max(share - burst / MINUTE_S, share * REFILL_SHARE), most), burst };
}

/** Stretches intervals until the whole fleet, doing the same, keeps to each budget. */
export function withinBudgets(
  checks: Check[],
  budgets: Budget[],
  { settings, inventory, resident }: PlanInput,
): { checks: Check[]; allowances: Record<string, Allowance> } {
  const fleet = 2 * Math.max(inventory.nodeCount, 1);
  const exempt = 2 * inventory.controlPlane.length;
  const stretched = new Map<Check, Check>();

  const settle = (budget: Budget): Allowance => {
    if ('extras' in budget) return budget.extras(settings);
    const most = budget.mostExtrasPerSecond;
    if (isControlPlane(inventory) || !resident) return { perSecond: most, burst: 2 * most };
    const users = checks.filter((check) => check.budget === budget.name);
    const scheduled = budget.perSecond(settings) * budget.scheduledShare;
    const allowed = Math.max(scheduled - exempt * rateOf(users), scheduled / 4) / Math.max(fleet - exempt, 1);
    const shareUsed = Math.min(rateOf(users) / allowed, 1);
    const [detecting, rest] = [users.filter(({ detects }) => detects), users.filter(({ detects }) => !detects)];
    const forDetecting = Math.min(rateOf(detecting), Math.max(allowed * DETECTING_SHARE, allowed - rateOf(rest)));
    for (const [group, rate] of [
      [detecting, forDetecting],
      [rest, allowed - forDetecting],
    ] as const) {
      const factor = rateOf(group) / rate;
      for (const check of group) {
        const intervalMs = Math.ceil(check.intervalMs * Math.max(factor, 1));
        stretched.set(check, { ...check, intervalMs, leastIntervalMs: intervalMs * shareUsed });
      }
    }
    return allowanceFor(budget, (budget.perSecond(settings) * EXTRA_SHARE) / fleet);
  };

  const allowances = Object.fromEntries(budgets.map((budget) => [budget.name, settle(budget)]));
  return { checks: checks.map((check) => stretched.get(check) ?? check), allowances };
}
