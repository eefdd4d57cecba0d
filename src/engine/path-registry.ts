import type { Observation } from '../model/observation.ts';
import { distinct, groupBy } from '../util/groups.ts';
import { NODES, type Budget } from './check.ts';
import type { Evidence, Observed, RawEvidence } from './evidence.ts';
import type { Cause } from './explain/cause.ts';
import type { Modes } from './localise/modes.ts';
import { SHARED_FAULTS } from './localise/shared-faults.ts';
import type { Path } from './path.ts';

export const MOST_WIRE_ID = 255;

/** All paths and causes. The engine is handed one, and knows no path by any other way. */
export class Registry {
  /** In the order of the reports. */
  readonly paths: Path[];
  /** By rank. */
  readonly causes: Cause[];
  readonly budgets: Budget[];
  /** The heat map's columns for what every node depends on besides the other nodes. */
  readonly sharedGroups: string[];
  /** How the components on the basic paths can fail, and how their servers can be slow. */
  readonly faults: Modes;
  readonly slowFaults: Modes;
  private readonly byName: Map<string, Path>;

  constructor(paths: Path[], sharedCauses: Cause[], ranking: readonly string[]) {
    this.paths = paths;
    const own = paths.flatMap(({ name, secondary, causes }) =>
      causes.map((cause) => (secondary ? { ...cause, topic: name } : cause)),
    );
    this.causes = [...sharedCauses, ...own].sort((a, b) => ranking.indexOf(a.name) - ranking.indexOf(b.name));
    this.budgets = distinct(
      paths.flatMap(({ budget }) => (Array.isArray(budget) ? budget.map(({ pool }) => pool) : [])),
    );
    this.sharedGroups = distinct(paths.flatMap(({ group }) => (group && group !== NODES ? group : [])));
    this.faults = paths.reduce(
      (all, { secondary, faults }) => (secondary ? all : { ...all, ...faults }),
      SHARED_FAULTS,
    );
    this.slowFaults = paths.reduce<Modes>((all, { slowFaults }) => ({ ...all, ...slowFaults }), {});
    this.byName = new Map(paths.map((path) => [path.name, path]));

    requireDistinct('path name', paths, ({ name }) => name);
    requireDistinct('wire id', paths, ({ wireId }) => wireId);
    requireDistinct('cause name', this.causes, ({ name }) => name);
    const unranked = this.causes.find(({ name }) => !ranking.includes(name));
    if (unranked) throw new Error(`${unranked.name} has no place in the ranking of causes`);
    const unfit = paths.find(({ wireId }) => !Number.isInteger(wireId) || wireId < 1 || wireId > MOST_WIRE_ID);
    if (unfit) throw new Error(`the wire id of ${unfit.name} is not from 1 to ${MOST_WIRE_ID}`);
  }

  /** Undefined for a newer agent's path. */
  path(name: string): Path | undefined {
    return this.byName.get(name);
  }

  /** Undefined for a newer agent's cause. */
  cause(name: string): Cause | undefined {
    return this.causes.find((cause) => cause.name === name);
  }

  evidenceFrom(raw: RawEvidence): Evidence {
    return { ...raw, observations: this.resolve(raw.observations), paths: this.paths };
  }

  /** Joins each observation with its path. Those of unknown paths are left out. */
  resolve(observations: Observation[]): Observed[] {
    const resolved: Observed[] = [];
    for (const observation of observations) {
      const definition = this.byName.get(observation.path);
      if (definition) resolved.push(withDefinition(observation, definition));
    }
    return resolved;
  }
}

/** Field by field, since V8 copies and reads objects far faster if all have the same fields in the same order. */
function withDefinition(one: Observation, definition: Path): Observed {
  return {
    key: one.key,
    source: one.source,
    variant: one.variant,
    path: one.path,
    target: one.target,
    address: one.address,
    port: one.port,
    protocol: one.protocol,
    family: one.family,
    canRaiseFinding: one.canRaiseFinding,
    node: one.node,
    role: one.role,
    toPod: one.toPod,
    params: one.params,
    budget: one.budget,
    temporary: one.temporary,
    neverPassed: one.neverPassed,
    mayBeClosed: one.mayBeClosed,
    awaitsPolicies: one.awaitsPolicies,
    attempts: one.attempts,
    failure: one.failure,
    slowness: one.slowness,
    besideOtherFault: undefined,
    routes: undefined,
    definition,
  } satisfies Record<keyof Observed, unknown>;
}

function requireDistinct<T extends { name: string }>(what: string, all: T[], keyOf: (one: T) => string | number): void {
  const same = groupBy(all, (one) => String(keyOf(one))).find(({ length }) => length > 1);
  if (same) throw new Error(`${same.map(({ name }) => name).join(' and ')} have the same ${what}`);
}
