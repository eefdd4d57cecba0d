// What the agent wants to know from the API, for the checks that fail and the nodes that it follows.
import { failingTargets } from '../engine/results/lockouts.ts';
import type { Series } from '../engine/results/series.ts';
import type { Decision } from '../engine/think.ts';
import { FURTHER } from '../engine/thresholds.ts';
import { serviceNamed, type ApiQuestions } from '../model/inventory.ts';
import { serviceLabel } from '../model/service.ts';
import { distinct } from '../util/groups.ts';
import type { Prober } from './prober.ts';

/** `watched` are the nodes that it probes for the moment, besides its peers. */
export function apiQuestions(prober: Prober, decision: Decision, watched: string[], now: number): ApiQuestions {
  const { askApi, furtherChecks } = decision;
  const { inventory, membership, results } = prober;
  // In a large cluster no watch tells of a peer's new pod.
  const awaited = inventory.groups ? membership.awaited(now) : [];
  const suspects = distinct([...askApi.suspects, ...membership.retained(), ...awaited]);
  return {
    ...askApi,
    visitedServices: prober.visits.services,
    failingServices: failingServices(prober),
    failingTargets: failingTargets(results.series.values()),
    ownServiceFails: ownServiceFails(prober),
    suspects: suspects.filter((node) => node !== inventory.node).slice(0, FURTHER.mostNodes),
    peers: [...prober.peers, ...watched, ...furtherChecks.sampled],
  };
}

/** The Services whose backends must be read again before their failures can be understood. */
function failingServices({ results, inventory }: Prober): ApiQuestions['failingServices'] {
  const failing: { label: string; since: number }[] = [];
  for (const series of results.series.values()) {
    const since = series.suspected && needsListingAfter(series);
    if (since === undefined) continue;
    const { target } = series.check;
    const service = serviceNamed(target, inventory.services);
    failing.push({ label: service ? serviceLabel(service) : target, since });
  }
  return failing;
}

/** The epoch time after which the backends behind a check must be read again, if they must. */
function needsListingAfter({ check, suspected, awaitsListing, failing }: Series): number | undefined {
  if (check.definition.listing === 'while-failing' && failing) return suspected?.until;
  return awaitsListing ? suspected?.since : undefined;
}

function ownServiceFails({ results, inventory }: Prober): boolean {
  const addresses = inventory.ownService?.clusterIps ?? [];
  for (const { check, failing } of results.series.values())
    if (failing && addresses.includes(check.address)) return true;
  return false;
}
