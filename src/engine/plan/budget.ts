import type { Budget, Check } from '../../model/check.ts';
import { isControlPlane, type PlanInput } from './input.ts';
import { bulkGapMs } from '../../paths/streams/checks.ts';

/** The budgets that the whole cluster shares. */
type Shared = Exclude<Budget, 'bulk'>;

/** What extra probes of a shared target may use. */
export interface Allowance {
  perSecond: number;
  burst: number;
}

/** With less than one extra probe a second, each must be chosen with care. */
export const isScarce = ({ perSecond }: Allowance): boolean => perSecond < 1;

/** The part of each budget that scheduled probes get. TLS requests are connects too, so those get less. */
const SCHEDULED_SHARE: Record<Shared, number> = { apiTls: 0.9, apiConnect: 0.8, dns: 0.9, service: 0.9 };
/** What extra probes may add in a minute, their burst included. With the scheduled ones that is under three budgets. */
const EXTRA_SHARE = 1.9;
const MINUTE_S = 60;
/** The part of that which always goes to refilling the burst. */
const REFILL_SHARE = 0.25;
/** `least` confirms a failure and tries one backend. `wanted` has spare probes, in case a result is inconclusive. */
const BURST: Record<Shared, { least: number; wanted: number }> = {
  apiTls: { least: 1, wanted: 2 },
  apiConnect: { least: 3, wanted: 5 },
  dns: { least: 3, wanted: 5 },
  service: { least: 3, wanted: 5 },
};
const MOST_EXTRAS_PER_SECOND: Record<Shared, number> = { apiTls: 3, apiConnect: 10, dns: 12, service: 10 };
/** Enough to confirm a failure with each of three peers. Extra transfers may then take twice the budget. */
const BULK = { burst: 10, extraShare: 2 };
/** When the budget is tight the VIP's cheap probe gets this much of it, since it sets the time to detect. */
const VIP_SHARE = 2 / 3;

const rateOf = (checks: Check[]): number =>
  checks.reduce((sum, { path, intervalMs }) => sum + (path === 'dns_pair' ? 2000 : 1000) / intervalMs, 0);
const isSentinel = ({ path, protocol, role }: Check): boolean =>
  path === 'service_vip' || (path === 'dns' && protocol === 'udp' && !role);

/** `share` is this agent's part of the fleet's extra probes, a second. */
function allowanceFor(budget: Shared, share: number): Allowance {
  const { least, wanted } = BURST[budget];
  const most = MOST_EXTRAS_PER_SECOND[budget];
  const affordable = Math.floor(share * MINUTE_S * (1 - REFILL_SHARE));
  const burst = Math.max(least, Math.min(wanted, affordable), 2 * Math.min(share, most));
  return { perSecond: Math.min(Math.max(share - burst / MINUTE_S, share * REFILL_SHARE), most), burst };
}

/** Stretches intervals until the whole fleet, doing the same, keeps to each budget. */
export function withinBudgets(
  checks: Check[],
  input: PlanInput,
): { checks: Check[]; allowances: Record<Budget, Allowance> } {
  const { settings, inventory, resident } = input;
  const limits: Record<Shared, number> = {
    apiTls: settings.apiTlsBudget,
    apiConnect: settings.apiConnectBudget,
    dns: settings.dnsBudget,
    service: settings.serviceBudget,
  };
  const fleet = 2 * Math.max(inventory.nodeCount, 1);
  const exempt = 2 * inventory.controlPlane.length;
  const fullRate = isControlPlane(inventory) || !resident;
  const stretched = new Map<Check, Check>();

  const settle = (budget: Shared): Allowance => {
    const most = MOST_EXTRAS_PER_SECOND[budget];
    if (fullRate) return { perSecond: most, burst: 2 * most };
    const users = checks.filter((check) => check.budget === budget);
    const scheduled = limits[budget] * SCHEDULED_SHARE[budget];
    const allowed = Math.max(scheduled - exempt * rateOf(users), scheduled / 4) / Math.max(fleet - exempt, 1);
    const shareUsed = Math.min(rateOf(users) / allowed, 1);
    const [sentinels, rest] = [users.filter(isSentinel), users.filter((check) => !isSentinel(check))];
    const forSentinels = Math.min(rateOf(sentinels), Math.max(allowed * VIP_SHARE, allowed - rateOf(rest)));
    for (const [group, rate] of [
      [sentinels, forSentinels],
      [rest, allowed - forSentinels],
    ] as const) {
      const factor = rateOf(group) / rate;
      for (const check of group) {
        const intervalMs = Math.ceil(check.intervalMs * Math.max(factor, 1));
        const leastIntervalMs = intervalMs * shareUsed;
        stretched.set(check, { ...check, intervalMs, leastIntervalMs });
      }
    }
    return allowanceFor(budget, (limits[budget] * EXTRA_SHARE) / fleet);
  };

  const allowances = {
    apiTls: settle('apiTls'),
    apiConnect: settle('apiConnect'),
    dns: settle('dns'),
    service: settle('service'),
    bulk: { perSecond: (BULK.extraShare * 1000) / bulkGapMs(input), burst: BULK.burst },
  };
  return { checks: checks.map((check) => stretched.get(check) ?? check), allowances };
}
