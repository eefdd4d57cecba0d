// Which rule a request falls under, among an object's own and among all.
import { compareText } from '../../util/text.ts';
import { fullName } from '../objects/fields.ts';
import type { RouteObject, Rule } from './routes.ts';

export interface Request {
  host: string;
  path: string;
}

const withoutQuery = (path: string): string => path.replace(/\?.*/, '');

/** No server reads it as another path: it has no escapes, parameters, empty segments or dot segments. */
export const isPlainPath = (path: string): boolean =>
  path.length <= 200 &&
  /^\/[\w.~:@,=+/-]*(\?[\w.~:@,=+/&%-]*)?$/.test(path) &&
  !/\/\/|\/\.\.?(\/|$)/.test(withoutQuery(path));

export const coversHost = (pattern: string, host: string): boolean =>
  pattern === '' || pattern === host || (pattern.startsWith('*.') && host.endsWith(pattern.slice(1)));

/** By the specification. */
export function coversPath({ match, path: own }: Rule, requested: string): boolean {
  const path = withoutQuery(requested);
  if (match === 'exact') return path === own;
  return (match === 'prefix' || match === 'fallback') && `${path}/`.startsWith(own.replace(/\/?$/, '/'));
}

/** By any controller's reading. A pattern is never run, since a tenant wrote it: its plain beginning decides. */
export function mayCover(rule: Rule, request: Request): boolean {
  if (!coversHost(rule.host, request.host)) return false;
  const [own, path] = [rule.path.toLowerCase(), withoutQuery(request.path).toLowerCase()];
  if (rule.match === 'exact') return path === own;
  if (rule.match !== 'pattern') return path.startsWith(own.replace(/\/$/, ''));
  const hasAlternatives = own.replace(/\([^()]*\)/g, '').includes('|');
  return hasAlternatives || path.startsWith(own.replace(/^\^/, '').replace(/(.[*?{]|[.+$([\\]).*/s, ''));
}

const precedence = ({ host, match, path }: Rule): number[] => [
  host.startsWith('*') ? host.length : host === '' ? 0 : 1000,
  match === 'exact' ? 2 : match === 'fallback' ? 0 : 1,
  path.replace(/\/$/, '').length,
];

/** Negative if `a` takes a request that both cover. */
export function byPrecedence(a: Rule, b: Rule): number {
  const [first, second] = [precedence(a), precedence(b)];
  return second.map((value, index) => value - (first[index] ?? 0)).find((lead) => lead !== 0) ?? 0;
}

type Dated = { createdAt: string; namespace: string; name: string };

export const oldestFirst = (a: Dated, b: Dated): number =>
  compareText(a.createdAt, b.createdAt) || compareText(fullName(a), fullName(b));

export function mayShareController(own: RouteObject, other: RouteObject): boolean {
  if (other.kind === 'HTTPRoute' && other.parents.length === 0) return false;
  // One controller can serve both kinds, and nothing says whether it does.
  if (own.kind !== other.kind) return other.namespace !== own.namespace && oldestFirst(other, own) < 0;
  if (own.kind === 'HTTPRoute') return own.parents.some((a) => other.parents.some((b) => fullName(a) === fullName(b)));
  return own.className === other.className || own.addresses.some((address) => other.addresses.includes(address));
}

/** Whether `other` may get a request that is meant for this rule of `own`. */
export function takesRequest(other: RouteObject, own: RouteObject, rule: Rule, request: Request): boolean {
  if (other.kind === own.kind && fullName(other) === fullName(own)) return false;
  if (!mayShareController(own, other)) return false;
  return other.rules.some((theirs) => {
    if (theirs.match === 'sometimes' || !mayCover(theirs, request)) return false;
    // A route with no host has its listener's, which may be this very one.
    const host = other.kind === 'HTTPRoute' && own.kind === 'HTTPRoute' && !theirs.host ? rule.host : theirs.host;
    return (byPrecedence({ ...theirs, host }, rule) || oldestFirst(other, own)) < 0;
  });
}
