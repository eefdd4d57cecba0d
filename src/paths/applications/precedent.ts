// What has worked on an application's way, which tells what is broken from what was always closed.
import type { ServiceHop, Way } from '../../model/application.ts';
import type { Finding } from '../../model/report.ts';
import controllerFailing from './causes/ingress_controller_failing.ts';
import balancerFailing from './causes/load_balancer_failing.ts';
import { requestName } from './hop-words.ts';
import { CONTROLLER_PODS, isRouted, nameOf, openingOf, OWN_PODS, type WayHop } from './hops.ts';
import { SELECTOR_CHANGED } from './verdict-service.ts';

export type EarlierFinding = Pick<Finding, 'cause' | 'subject' | 'summary'>;

/** How the `openingOf` of the hop that a finding names begins. */
function hopNamedBy({ cause, summary }: EarlierFinding): string {
  if (cause !== balancerFailing.name) return cause === controllerFailing.name ? CONTROLLER_PODS : OWN_PODS;
  if (summary.includes('the health port')) return 'health_port';
  return summary.includes('NodePort') ? 'node_port' : 'balancer';
}

export class Precedent {
  private readonly worked = new Set<string>();
  private presumed: string | undefined;
  /** By the name of the request. */
  private controllers = new Map<string, ServiceHop>();
  /** By Service: the last that had endpoints. */
  private selectors = new Map<string, string | undefined>();
  private presumedSelector: string | undefined;

  passed(hop: WayHop): void {
    this.worked.add(openingOf(hop));
  }

  readonly hasAnswered = (hop: WayHop): boolean => this.worked.has(openingOf(hop));

  readonly hasWorked = (opening: string): boolean =>
    this.worked.has(opening) || (this.presumed !== undefined && opening.startsWith(this.presumed));

  /** An earlier agent has found that hop broken, so it had worked. Undefined takes that back. */
  presume(finding: EarlierFinding | undefined): void {
    this.presumed = finding && hopNamedBy(finding);
    this.presumedSelector = finding?.summary.split(`${SELECTOR_CHANGED} `)[1]?.replace(/\.$/, '');
  }

  /** Adds what the objects no longer show. */
  complete(ways: Way[]): Way[] {
    return this.withFormerSelectors(this.withLostControllers(ways));
  }

  /** A Service that lost its endpoints to a new selector was not scaled to zero. */
  private withFormerSelectors(ways: Way[]): Way[] {
    const lastOf = (one: ServiceHop): string | undefined =>
      one.backends.length > 0 ? one.selector : (this.selectors.get(nameOf(one)) ?? this.presumedSelector);
    this.selectors = new Map(ways.flatMap(({ services }) => services).map((one) => [nameOf(one), lastOf(one)]));
    const withFormer = (one: ServiceHop): ServiceHop =>
      lastOf(one) && lastOf(one) !== one.selector ? { ...one, formerSelector: lastOf(one) } : one;
    return ways.map((way) => ({ ...way, services: way.services.map(withFormer) }));
  }

  /** A controller takes its address out of the status when its last pod stops. It is then still the way in, with no pod. */
  private withLostControllers(ways: Way[]): Way[] {
    const whole = ways.map((way) => {
      const last = this.controllers.get(requestName(way));
      if (!last || way.controller || way.balancers.length > 0 || !isRouted(way)) return way;
      return { ...way, controller: { ...last, backends: [], clusterIps: [] } };
    });
    this.controllers = new Map(whole.flatMap((way) => (way.controller ? [[requestName(way), way.controller]] : [])));
    return whole;
  }
}
