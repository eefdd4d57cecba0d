import type { Budget, Check } from '../../model/check.ts';
import { isDisabled } from '../../model/not-checked.ts';
import { apiChecks } from '../../paths/api/checks.ts';
import { withinBudgets, type Allowance } from './budget.ts';
import { controlPlaneChecks } from '../../paths/control-plane/checks.ts';
import { customChecks } from '../../paths/custom/checks.ts';
import { dnsChecks } from '../../paths/dns/checks.ts';
import type { PlanInput } from './input.ts';
import { meshChecks } from '../../paths/mesh/checks.ts';
import { withDenials } from './policy.ts';
import { resolverChecks } from '../../paths/dns/resolver-checks.ts';
import { choosePeers } from './ring.ts';
import { serviceChecks } from '../../paths/services/checks.ts';
import { streamChecks } from '../../paths/streams/checks.ts';
import { inOneShape } from './check-shape.ts';

export interface Plan {
  checks: Check[];
  peers: string[];
  allowances: Record<Budget, Allowance>;
}

export function makePlan(input: PlanInput): Plan {
  const peers = choosePeers(input.inventory, input.agents, input.settings.peers);
  const all = [
    ...meshChecks(input, peers),
    ...apiChecks(input),
    ...dnsChecks(input),
    ...serviceChecks(input, peers),
    ...customChecks(input),
    ...resolverChecks(input),
    ...streamChecks(input, peers),
    ...controlPlaneChecks(input),
  ];
  // Two settings can name the same target; the first keeps it.
  const unique = new Map<string, Check>();
  for (const check of all) {
    if (!unique.has(check.id) && !isDisabled(input.settings.disable, check))
      unique.set(check.id, withDenials(check, input));
  }
  const { checks, allowances } = withinBudgets([...unique.values()], input);
  return { peers, allowances, checks: checks.map(inOneShape) };
}
