import { isIP } from 'node:net';
import { canonicalHost, parsePort } from '../config/addresses.ts';
import type { ApplicationKind } from '../model/application.ts';
import type { ServiceName } from '../model/settings.ts';
import { OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';

export type NamespacedName = Omit<ServiceName, 'port'>;

export interface RouteName extends NamespacedName {
  kind: Exclude<ApplicationKind, 'Service'>;
}

/** What the user asked to reach. */
export interface Target {
  text: string;
  /** The name or address that an application would be given. */
  host: string;
  /** A name only for a Service's port. Absent if the Service's only port is meant. */
  port?: number | string;
  url?: string;
  /** The Service that the host would be the name of. It need not exist. */
  service?: NamespacedName;
  /** Whether it can be nothing but a Service. `cart.shop` could also be a name on the internet. */
  onlyService: boolean;
  /** The Ingress or route that the text names. `ingress/web` can also be a Service in the namespace `ingress`. */
  route?: RouteName;
}

const LABEL = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
const PORT_NAME = /^(?=.*[a-z])[a-z0-9][a-z0-9-]{0,62}$/;
const FORMS =
  'Give a Service (shop/cart:80 or svc/cart), an Ingress (ingress/web), a host and port (db.example.com:5432), or a URL';
const ROUTE = /^(?:([a-z0-9-]{1,63})\/)?(ing|ingress(?:es)?|httproutes?)\/([a-z0-9][a-z0-9.-]{0,252})$/;

/** Not quoted, and never sent on: it would stay in the pod's spec for all to read. */
const HOLDS_LOGIN = 'TARGET holds a user name or password; leave them out';

/** A query or a list of options may hold a password too. */
const quotable = (text: string): string => plain(text.replace(/([?;#=\s]).*/s, '$1...'));

const refusal = (text: string, why: string): OperatorError =>
  new OperatorError(text.includes('@') ? HOLDS_LOGIN : `TARGET is "${quotable(text)}": ${why}`);

function serviceBehind(host: string, home: string): Pick<Target, 'service' | 'onlyService'> {
  const labels = host.replace(/\.$/, '').split('.');
  const [name = '', namespace = home, third] = labels;
  if (isIP(host) || host === 'localhost' || !LABEL.test(name) || !LABEL.test(namespace)) return { onlyService: false };
  const domain = labels.slice(3).join('.');
  // A multi-cluster Service has addresses of its own. Another domain may or may not be the cluster's.
  if (third === 'svc' && domain !== 'clusterset.local')
    return { service: { namespace, name }, onlyService: domain === '' || domain === 'cluster.local' };
  // A final dot turns the search list off.
  if (third !== undefined || host.endsWith('.')) return { onlyService: false };
  return { service: { namespace, name }, onlyService: false };
}

function urlTarget(text: string, home: string): Target {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.username || url?.password) throw new OperatorError(HOLDS_LOGIN);
  const host = canonicalHost(url?.hostname ?? '');
  if (!url || !host || url.port === '0') throw refusal(text, 'that is not a valid URL');
  if (url.protocol !== 'http:' && url.protocol !== 'https:')
    throw refusal(text, 'a URL must begin with http:// or https://. For another protocol, give HOST:PORT');
  const port = Number(url.port || (url.protocol === 'https:' ? 443 : 80));
  return { text, host, port, url: url.href, ...serviceBehind(host, home) };
}

function splitPort(text: string): { rest: string; port?: number | string } {
  const [, rest, word] = /^(\[.*\]|[^:]*):([^:\]]*)$/.exec(text) ?? [];
  if (rest === undefined || word === undefined) return { rest: text };
  const port = PORT_NAME.test(word) ? word : parsePort(word);
  if (port === undefined) throw refusal(text, "the port must be from 1 to 65535, or the name of a Service's port");
  return { rest, port };
}

function routeTarget(text: string, home: string): Target | undefined {
  const [, namespace, word = '', name] = ROUTE.exec(text) ?? [];
  if (name === undefined) return undefined;
  const route = { kind: word.startsWith('ing') ? 'Ingress' : 'HTTPRoute', namespace: namespace ?? home, name } as const;
  const service = namespace === undefined && LABEL.test(name) ? { namespace: word, name } : undefined;
  return { text, host: `${name}.${word}.svc`, route, service, onlyService: service !== undefined };
}

/** `home` is the namespace in which a short name is looked for. */
export function parseTarget(text: string, home: string): Target {
  if (text.includes('://')) return urlTarget(text, home);
  if (text.includes('@')) throw new OperatorError(HOLDS_LOGIN);
  const route = routeTarget(text, home);
  if (route) return route;
  // A namespace has no dot and no colon.
  const [, server = ''] = /^([^/]*[.:][^/]*)\//.exec(text) ?? [];
  if (canonicalHost(server.replace(/:\d+$/, ''))) {
    const scheme = /:\d?443$/.test(server) ? 'https' : 'http';
    throw refusal(text, `a path needs a whole URL, as in ${scheme}://${quotable(text)}`);
  }
  const { rest, port } = splitPort(text);
  if (rest.includes('/')) {
    const [first = '', name = '', ...more] = rest.split('/');
    const namespace = /^(svc|services?)$/.test(first) ? home : first;
    if (more.length > 0 || !LABEL.test(namespace) || !LABEL.test(name))
      throw refusal(text, `that is no Service's name. ${FORMS} that begins with http:// or https://`);
    return { text, host: `${name}.${namespace}.svc`, port, service: { namespace, name }, onlyService: true };
  }
  const host = canonicalHost(rest);
  if (!host) throw refusal(text, `that is no host name or address. ${FORMS}`);
  return { text, host, port, ...serviceBehind(host, home) };
}
