import { isWatcher, EXPECTED_ON_ARC } from '../../discovery/cluster-wide/watchers.ts';
import { distinct, groupBy } from '../../util/groups.ts';
import { chargeOf, type Allowance, type Budget, type Check, type SharedBudget } from '../check.ts';
import { isControlPlane, type PlanInput } from './input.ts';

/** With less than one extra probe a second, each must be chosen with care. */
export const isScarceAllowance = ({ perSecond }: Allowance): boolean => perSecond < 1;

/** The name of what a check's extra probes are paid from. */
export const accountOf = ({ budget = '', target }: Check, { perTarget }: Allowance): string =>
  perTarget ? `${budget} ${target}` : budget;

/** What extra probes may add in a minute, their burst included. With the scheduled ones that is under three budgets. */
const EXTRA_SHARE = 1.9;
const MINUTE_S = 60;
/** The part of that which always goes to refilling the burst. */
const REFILL_SHARE = 0.25;
/** When the budget is tight, the checks that set the time to detect get this much of it. */
const DETECTING_SHARE = 2 / 3;
/** In a cluster of up to so many nodes, the user's targets are probed as often as the user says. */
const FEW_NODES = 10;
/** A further group at the full rate shares the extra probes of so many agents. */
const SHARING_AGENTS = 4;
/** With more backends, too few of a node's probes go to its own to make a finding. */
const MOST_NEAR_NODES = 32;

const rateOf = (checks: Check[]): number =>
  checks.reduce((sum, check) => sum + (1000 * (chargeOf(check.definition, check)?.cost ?? 1)) / check.intervalMs, 0);

/** For the few agents that keep the full rate. */
export const fullAllowance = ({ mostExtrasPerSecond: most, perTarget }: SharedBudget): Allowance => ({
  perSecond: most,
  burst: 2 * most,
  perTarget,
});

/** `share` is this agent's part of the fleet's extra probes, a second. */
function allowanceFor({ burst: { least, wanted }, mostExtrasPerSecond: most }: SharedBudget, share: number): Allowance {
  const affordable = Math.floor(share * MINUTE_S * (1 - REFILL_SHARE));
  const burst = Math.max(least, Math.min(wanted, affordable), 2 * Math.min(share, most));
  return { perSecond: Math.min(Math.max(share - burst / MINUTE_S, share * REFILL_SHARE), most), burst };
}

/** `allowed` is this agent's part of the scheduled probes, a second. */
function stretched(checks: Check[], allowed: number): [Check, Check][] {
  const shareUsed = Math.min(rateOf(checks) / allowed, 1);
  const [detecting, rest] = [checks.filter(({ detects }) => detects), checks.filter(({ detects }) => !detects)];
  const forDetecting = Math.min(rateOf(detecting), Math.max(allowed * DETECTING_SHARE, allowed - rateOf(rest)));
  const within = (group: Check[], rate: number): [Check, Check][] => {
    const factor = Math.max(rateOf(group) / rate, 1);
    return group.map((check) => {
      const intervalMs = Math.ceil(check.intervalMs * factor);
      return [check, { ...check, intervalMs, leastIntervalMs: intervalMs * shareUsed }];
    });
  };
  return [...within(detecting, forDetecting), ...within(rest, allowed - forDetecting)];
}

/** Some agents that keep the full rate. */
interface Few {
  agents: number;
  isHere: boolean;
  /** The extra probes of each, a second. */
  perSecond: number;
}

/**
 * A few agents keep the full rate, so that a failure is named at once, and one that comes and goes is named at all.
 * The watchers do for the user's checks that run on all nodes, and where the workers' probes are scarce and no node is of the control plane.
 */
function fullRate(budget: SharedBudget, isScarce: boolean, { inventory, settings }: PlanInput): Few[] {
  const { mostExtrasPerSecond: most, perTarget } = budget;
  const controlPlane = {
    agents: 2 * inventory.controlPlane.length,
    isHere: isControlPlane(inventory),
    perSecond: most,
  };
  const watchers = { agents: 2 * EXPECTED_ON_ARC, isHere: isWatcher(inventory, 'host'), perSecond: most };
  if (perTarget) return [controlPlane, { ...watchers, isHere: watchers.isHere || inventory.nodeCount <= FEW_NODES }];
  if (!isScarce) return [controlPlane];

  const sharing = (agents: number, isHere: boolean): Few => ({
    agents,
    isHere,
    perSecond: Math.min(most, Math.max(1, (most * SHARING_AGENTS) / agents)),
  });
  const near = distinct(budget.nearNodes?.(inventory) ?? []);
  const isNear = settings.variant === 'pod' && near.includes(inventory.node);
  return [
    controlPlane.agents > 0 ? controlPlane : sharing(watchers.agents, watchers.isHere),
    ...(near.length > 0 && near.length <= MOST_NEAR_NODES ? [sharing(near.length, isNear)] : []),
  ];
}

/** Stretches intervals until the whole fleet, doing the same, keeps to each budget. */
export function withinBudgets(
  checks: Check[],
  budgets: Budget[],
  input: PlanInput,
): { checks: Check[]; allowances: Record<string, Allowance> } {
  const { settings, inventory, resident } = input;
  const fleet = 2 * Math.max(inventory.nodeCount, 1);
  const replaced = new Map<Check, Check>();

  const settle = (budget: Budget): Allowance => {
    if ('extras' in budget) return budget.extras(settings);
    const { mostExtrasPerSecond: most, perTarget } = budget;
    const extras = budget.perSecond(settings) * EXTRA_SHARE;
    const isScarce = isScarceAllowance(allowanceFor(budget, extras / fleet));
    const few = fullRate(budget, isScarce, input);
    const own = resident ? few.find(({ isHere }) => isHere)?.perSecond : most;
    if (own) return { ...fullAllowance(budget), perSecond: own };
    const agents = few.reduce((sum, group) => sum + group.agents, 0);
    const scheduled = budget.perSecond(settings) * budget.scheduledShare;
    const users = checks.filter((check) => check.budget === budget.name);
    for (const group of groupBy(users, ({ target }) => (perTarget ? target : ''))) {
      const left = Math.max(scheduled - agents * rateOf(group), scheduled / 4);
      for (const pair of stretched(group, left / Math.max(fleet - agents, 1))) replaced.set(...pair);
    }
    // What is left of three budgets pays for the first group.
    const ofNear = isScarce && budget.nearNodes ? most * SHARING_AGENTS : 0;
    const share = Math.max(extras - ofNear, extras / 2) / fleet;
    return { ...allowanceFor(budget, share), perTarget, toLend: isScarce ? share : undefined };
  };

  const allowances = Object.fromEntries(budgets.map((budget) => [budget.name, settle(budget)]));
  return { checks: checks.map((check) => replaced.get(check) ?? check), allowances };
}
