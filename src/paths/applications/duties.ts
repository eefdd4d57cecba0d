// Which applications an agent probes, and how often, so that neither a target nor an agent gets more than its share.
import { placeInLine, PROBERS } from '../../engine/plan/probers.ts';
import { POOL_SIZE } from '../../discovery/cluster-wide/pool.ts';
import type { Application } from '../../model/application.ts';
import type { Inventory } from '../../model/inventory.ts';

/** A look is two requests, so six probers send a target 1.2 a second. */
const LOOK_MS = 10_000;
/** The checks of the setting `services` take most of such a target's budget. */
const SETTINGS_SLOWDOWN = 3;
/** As many further nodes look rarely, and join in once they see it fail. */
const RESERVE_SLOWDOWN = 6;
/** Past this many applications for an agent, each gets fewer probers, and then rarer looks. */
const EACH_AGENT = 30;
const MOST_LOOKS_A_SECOND = 3;
/** The visits of the whole cluster: to one application, and to all. Each costs the API a few reads. */
const VISITS_A_SECOND = { each: 0.5, all: 2 };
const LEAST_VISIT_MS = 30_000;

export interface Duties {
  /** The time between two looks, by subject. */
  intervals: Map<string, number>;
  /** Of those that it looks at only rarely. */
  reserves: Set<string>;
  /** The others, which it visits in turn. */
  visited: Application[];
  visitMs: number;
}

export function dutiesOf(
  applications: Application[],
  inventory: Parameters<typeof placeInLine>[0] & Pick<Inventory, 'groups'>,
): Duties {
  const nodes = Math.max(inventory.groups ? Math.min(POOL_SIZE, inventory.nodeCount) : inventory.nodeCount, 1);
  const affordable = Math.floor((EACH_AGENT * nodes) / Math.max(applications.length, 1));
  // Where chance picks the probers, fewer would leave some targets with none.
  const probers = inventory.groups ? PROBERS : Math.min(Math.max(affordable, 1), PROBERS);
  const withReserves = Math.max(Math.min(affordable, 2 * PROBERS), probers);
  const placeOf = placeInLine(inventory, 'pod');
  const places = applications.map((application) => {
    const place = placeOf(`${application.namespace}/${application.name}`);
    const slowdown = (application.isInSettings ? SETTINGS_SLOWDOWN : 1) * (place < probers ? 1 : RESERVE_SLOWDOWN);
    return { application, place, ms: LOOK_MS * slowdown * (inventory.groups ? 2 : 1) };
  });
  const own = places.filter(({ place, application }) => place < (application.isInSettings ? probers : withReserves));
  const stretch = Math.max(own.reduce((rate, { ms }) => rate + 1000 / ms, 0) / MOST_LOOKS_A_SECOND, 1);
  const visits = Math.min(VISITS_A_SECOND.each * applications.length, VISITS_A_SECOND.all);
  return {
    intervals: new Map(own.map(({ application, ms }) => [application.subject, ms * stretch])),
    reserves: new Set(own.filter(({ place }) => place >= probers).map(({ application }) => application.subject)),
    visited: places
      .filter(({ place, application }) => place >= withReserves && !application.isInSettings)
      .map(({ application }) => application),
    visitMs: Math.max(LEAST_VISIT_MS, (1000 * inventory.nodeCount) / visits),
  };
}
