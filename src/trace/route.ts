// Which Ingress or route a target means, and its ways as the agents would build them.
import { isIP } from 'node:net';
import { byPrecedence, coversHost, coversPath, oldestFirst } from '../discovery/applications/matching.ts';
import { isAt, type Objects, objectsFrom } from '../discovery/applications/objects.ts';
import type { RouteObject, Rule } from '../discovery/applications/routes.ts';
import { buildWays } from '../discovery/applications/ways.ts';
import { fullName } from '../discovery/objects/fields.ts';
import type { Way, Ways } from '../model/application.ts';
import { messageOf, OperatorError } from '../util/errors.ts';
import { listOf } from '../util/text.ts';
import type { ClusterView } from './cluster-view.ts';
import type { RouteName, Target } from './target.ts';

export interface TracedRoute extends RouteName, Ways {
  /** The Service of its controller may exist unseen. */
  hidesController: boolean;
}

export const routeLabel = (route: RouteName): string => `${route.kind} ${fullName(route)}`;

export const entryPortOf = ({ balancers, controller, request }: Way): number =>
  balancers[0]?.port ?? Number(controller?.port ?? (request?.tls ? 443 : 80));

const objectsOf = (view: ClusterView): Objects => objectsFrom(view.api, view.signal);

async function withWays(
  wanted: RouteName & { path?: string },
  objects: Objects,
  view: ClusterView,
): Promise<TracedRoute> {
  const { kind, namespace, name } = wanted;
  let hidesController = false;
  const servicesAt: Objects['servicesAt'] = (addresses) =>
    objects.servicesAt(addresses).catch(async (error: unknown) => {
      const own = (await view.servicesIn(namespace)).filter((service) => isAt(service, addresses));
      if (own.length > 0) return own;
      hidesController = true;
      const what = `The controller's pods and ports, and whether a request for ${listOf(addresses)} leaves the cluster`;
      return view.note(what, 'list services in all namespaces', error) ?? [];
    });
  const built = await buildWays(wanted, { ...objects, servicesAt }).catch((error: unknown) =>
    view.note(`The way of ${routeLabel(wanted)}`, `read its Services and EndpointSlices in ${namespace}`, error),
  );
  return { kind, namespace, name, ways: built?.ways ?? [], skipped: built?.skipped ?? [], hidesController };
}

async function namedRoute(
  target: Target,
  name: RouteName,
  view: ClusterView,
): Promise<TracedRoute | RouteName | undefined> {
  const objects = objectsOf(view);
  const route = await objects.route(name).catch((error: unknown) => ({ error }));
  if (route && 'rules' in route) return withWays({ ...name, path: await view.annotatedPath(name) }, objects, view);
  if (await isService(target, objects)) return undefined;
  if (route) throw new OperatorError(`cannot read ${routeLabel(name)}: ${messageOf(route.error)}`);
  return name;
}

const isService = async ({ service }: Target, objects: Objects): Promise<boolean> =>
  service !== undefined && (await objects.service(service).catch(() => undefined)) !== undefined;

/** The route as far as it serves this one host, in these rules, at the target's port. */
function narrowed(objects: Objects, route: RouteObject, rules: Rule[], { host, port }: Target): Objects {
  const tlsHosts = port === undefined ? route.tlsHosts : port === 443 ? [host] : [];
  return {
    ...objects,
    route: () => Promise.resolve({ ...route, tlsHosts, rules: rules.map((rule) => ({ ...rule, host })) }),
    async gateway(name) {
      const gateway = await objects.gateway(name);
      return gateway && { ...gateway, listeners: gateway.listeners.filter((one) => one.port === (port ?? one.port)) };
    },
  };
}

async function routeWithHost(target: Target, home: string, view: ClusterView): Promise<TracedRoute | undefined> {
  const { host, port, url } = target;
  const objects = objectsOf(view);
  if (isIP(host) || !host.includes('.') || target.onlyService || typeof port === 'string') return undefined;
  if (await isService(target, objects)) return undefined;
  const mayBeIngress = port === undefined || port === 80 || port === 443;
  const claims = (await view.routes(home, host, mayBeIngress))
    .flatMap((route) =>
      route.rules.filter((rule) => rule.host && coversHost(rule.host, host)).map((rule) => ({ route, rule })),
    )
    .sort((a, b) => byPrecedence(a.rule, b.rule) || oldestFirst(a.route, b.route));
  const asked = url === undefined ? undefined : new URL(url);
  const path = asked?.pathname;
  const winner = claims.find(({ rule }) => coversPath(rule, path ?? '/')) ?? (path ? undefined : claims[0]);
  if (!winner) {
    if (claims[0])
      view.notChecked.add(
        `The way of ${routeLabel(claims[0].route)}: it has this host, but no plain rule for the path.`,
      );
    return undefined;
  }
  const { route } = winner;
  const rules = path ? [winner.rule] : claims.filter((one) => one.route === route).map(({ rule }) => rule);
  // Anybody can write a host into an Ingress, so another namespace's is not told the query.
  const query = route.namespace === home ? asked?.search : '';
  const found = await withWays(
    { ...route, path: path && `${path}${query}` },
    narrowed(objects, route, rules, target),
    view,
  );
  if (port !== undefined && !found.ways.some((way) => way.request && entryPortOf(way) === port)) {
    for (const line of found.skipped) view.notChecked.add(`${routeLabel(route)}: ${line}`);
    return undefined;
  }
  const other = path ? undefined : claims.find((one) => one.route !== route);
  if (other) found.skipped.push(`${routeLabel(other.route)} has this host too, and is not checked.`);
  return found;
}

/** Only its name if it does not exist, and undefined if the target is none that the caller can read. */
export const findRoute = (
  target: Target,
  home: string,
  view: ClusterView,
): Promise<TracedRoute | RouteName | undefined> =>
  target.route ? namedRoute(target, target.route, view) : routeWithHost(target, home, view);
