// Where the requests for a route's rules come in, and which of them are worth sending.
import { isIPv6 } from 'node:net';
import { canonicalHost } from '../../config/addresses.ts';
import { groupBy } from '../../util/groups.ts';
import { fullName } from '../objects/fields.ts';
import { byPrecedence, coversHost, coversPath, isPlainPath } from './matching.ts';
import type { Gateway, Parent, RouteObject, Rule } from './routes.ts';

export interface Entrance {
  host: string;
  port: number;
  tls: boolean;
  addresses: string[];
  gateway?: Gateway;
}

export interface Candidate {
  rule: Rule;
  entrance: Entrance;
  path: string;
  isStrict: boolean;
}

export type Attachment = { parent: Parent; gateway: Gateway };

/** A rule for any host is asked for by the address itself, which no other rule is likely to name. */
const hostOr = (host: string, addresses: string[]): string =>
  host || (addresses.find((address) => !isIPv6(address)) ?? addresses[0] ?? '');

function ingressEntrance({ tlsHosts, addresses }: RouteObject, { host }: Rule): Entrance {
  const tls = host !== '' && tlsHosts.some((pattern) => coversHost(pattern, host));
  return { host: hostOr(host, addresses), port: tls ? 443 : 80, tls, addresses };
}

function gatewayEntrances(route: RouteObject, rule: Rule, { parent, gateway }: Attachment): Entrance[] {
  const { addresses, listeners } = gateway;
  return listeners.flatMap((listener) => {
    const { name, port, tls, isShared } = listener;
    if ((parent.listener ?? name) !== name || (parent.port ?? port) !== port) return [];
    if (!isShared && gateway.namespace !== route.namespace) return [];
    const host = hostOr(coversHost(rule.host, listener.host) ? listener.host : rule.host, addresses);
    if (!coversHost(listener.host, host) || !coversHost(rule.host, host)) return [];
    // The listener with the closest host gets the request, even if this route is not attached to it.
    const isShadowed = listeners.some(
      (other) =>
        other.port === port &&
        other.host !== listener.host &&
        coversHost(other.host, host) &&
        coversHost(listener.host, other.host),
    );
    return isShadowed ? [] : { host, port, tls, addresses, gateway };
  });
}

function entranceOf(route: RouteObject, rule: Rule, attachments: Attachment[]): Entrance | undefined {
  const all =
    route.kind === 'Ingress'
      ? [ingressEntrance(route, rule)]
      : attachments.flatMap((one) => gatewayEntrances(route, rule, one));
  const named = all.filter(({ host }) => canonicalHost(host) === host);
  return named.find(({ tls }) => tls) ?? named[0];
}

export const backendsKey = ({ backends }: Rule): string => backends.map((one) => `${fullName(one)}:${one.port}`).join();

/** One request for each host and set of backends. Those for the `wanted` path come first. */
export function candidatesOf(route: RouteObject, attachments: Attachment[], wanted: string | undefined): Candidate[] {
  const ranked = route.rules.toSorted(byPrecedence);
  const all = route.rules.flatMap((rule): Candidate[] => {
    const entrance = rule.backends.length > 0 && entranceOf(route, rule, attachments);
    if (!entrance) return [];
    const wins = (path: string): boolean =>
      isPlainPath(path) && rule === ranked.find((one) => coversHost(one.host, entrance.host) && coversPath(one, path));
    if (wanted !== undefined && wins(wanted)) return [{ rule, entrance, path: wanted, isStrict: true }];
    return wins(rule.path) ? [{ rule, entrance, path: rule.path, isStrict: false }] : [];
  });
  all.sort((a, b) => Number(b.isStrict) - Number(a.isStrict));
  return groupBy(all, ({ rule, entrance }) => `${entrance.host} ${backendsKey(rule)}`).map(([first]) => first);
}
