import { REGISTRY } from '../registry.ts';
import type { Prober } from './prober.ts';

/** The paths with a budget so tight that only a few nodes look into a failure. */
export function rarePaths({ borrowing }: Prober): string[] | undefined {
  const rare = REGISTRY.paths.filter(
    ({ budget }) => Array.isArray(budget) && budget.some(({ pool }) => borrowing.isForFew(pool.name)),
  );
  return rare.length > 0 ? rare.map(({ name }) => name) : undefined;
}
