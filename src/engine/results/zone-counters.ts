import type { Outcome } from '../../model/check.ts';
import type { ZoneTotals } from '../../model/metrics.ts';
import { distinct } from '../../util/groups.ts';
import type { Check } from '../check.ts';

/** A cloud region has no more. Where each rack is a zone, the series must not grow with the cluster. */
const MOST_ZONES = 6;
/** No zone can have this name, since it is not a valid label value in Kubernetes. */
const OTHER_ZONES = '(other)';

const isCounted = ({ definition, use }: Check): boolean => use === 'ratio' && definition.echo === true;

/** Counts the probes of nodes and their pods by the zone that they go to. A node without a zone is left out. */
export class ZoneCounters {
  private readonly counters = new Map<string, ZoneTotals>();
  /** For the nodes that are probed: the zone that each counts under. */
  private readonly zoneOf = new Map<string, string>();

  apply(checks: Check[], zones: Map<string, string>): void {
    const counted = checks.filter(isCounted);
    const nodes = distinct(counted.flatMap(({ node }) => node ?? []));
    const named = distinct(nodes.flatMap((node) => zones.get(node) || []))
      .sort()
      .slice(0, MOST_ZONES);
    this.zoneOf.clear();
    for (const node of nodes) {
      const zone = zones.get(node);
      if (zone) this.zoneOf.set(node, named.includes(zone) ? zone : OTHER_ZONES);
    }
    const wanted = new Set(counted.map((check) => keyOf(check, this.zoneOf.get(check.node ?? '') ?? '')));
    for (const key of this.counters.keys()) if (!wanted.has(key)) this.counters.delete(key);
  }

  add(check: Check, outcome: Outcome): void {
    const zone = isCounted(check) && this.zoneOf.get(check.node ?? '');
    if (!zone) return;
    const key = keyOf(check, zone);
    const totals = this.counters.get(key) ?? { path: check.path, family: check.family, zone, sent: 0, failed: 0 };
    this.counters.set(key, totals);
    totals.sent++;
    if (!outcome.ok) totals.failed++;
  }

  totals(): ZoneTotals[] {
    return [...this.counters.values()];
  }
}

const keyOf = ({ path, family }: Check, zone: string): string => `${path}|${family}|${zone}`;
