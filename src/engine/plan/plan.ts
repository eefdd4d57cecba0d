import { isDisabled } from '../../model/not-checked.ts';
import { makeCheck, NODES, type Allowance, type Check, type CheckSpec } from '../check.ts';
import type { Path } from '../path.ts';
import type { Registry } from '../path-registry.ts';
import { withinBudgets } from './budget.ts';
import type { PathInput, PlanInput } from './input.ts';
import type { NoChecks } from './no-checks.ts';
import { denialsOf, gateOf } from './policy.ts';
import { choosePeers } from './ring.ts';

export interface VisitedTarget {
  id: string;
  intervalMs: number;
  /** Made when it is due, since there can be thousands. Undefined if it is switched off. */
  check(): Check | undefined;
}

export interface Plan {
  checks: Check[];
  visits: VisitedTarget[];
  /** By name, the paths that have no check that counts. */
  unplanned: Map<string, NoChecks>;
  peers: string[];
  /** By the budget's name. */
  allowances: Record<string, Allowance>;
}

export function makePlan(input: PlanInput, registry: Registry): Plan {
  const peers = choosePeers(input.inventory, input.agents, input.settings.peers);
  // The checks between agents go first on each beat, so a finding cites them first: they say most about a node.
  const paths = registry.paths.toSorted((a, b) => Number(b.group === NODES) - Number(a.group === NODES));
  // Two settings can name the same target; the first keeps it.
  const unique = new Map<string, Check>();
  for (const path of paths) {
    for (const check of checksOf(path, { ...input, peers })) if (!unique.has(check.id)) unique.set(check.id, check);
  }
  const checks = [...unique.values()];
  const planned = new Set(checks.filter(({ use }) => use === 'ratio').map(({ path }) => path));
  const unplanned = new Map(
    paths.filter(({ name }) => !planned.has(name)).map((path) => [path.name, path.whyNoChecks({ ...input, peers })]),
  );
  const visits = paths.flatMap((path) => visitsOf(path, { ...input, peers }));
  return { peers, unplanned, visits, ...withinBudgets(checks, registry.budgets, input) };
}

const visitsOf = (path: Path, input: PathInput): VisitedTarget[] =>
  (path.visits?.(input) ?? []).map((spec) => ({
    id: `${spec.target} ${spec.address}`,
    intervalMs: spec.intervalMs,
    check: () => checksFrom([spec], path, input)[0],
  }));

export const checksOf = (path: Path, input: PathInput): Check[] =>
  checksFrom(path.plan(input, input.further.expansions[path.name]), path, input);

function checksFrom(specs: CheckSpec[], path: Path, input: PathInput): Check[] {
  return specs
    .map((spec) => makeCheck(path, spec))
    .filter((check) => !isDisabled(input.settings.disable, check))
    .map((check) =>
      Object.assign(check, { deniedBy: denialsOf(check, path, input), gate: gateOf(check, path, input) }),
    );
}
