// How this machine turns a name into addresses: its hosts file, its nameservers and its search list.
import { readFileSync } from 'node:fs';
import { canonicalIp } from '../config/addresses.ts';
import { codeOf } from '../util/errors.ts';
import { distinct } from '../util/groups.ts';
import { parseResolvConf, type ResolvConf, wordsByLine } from './resolv-conf.ts';

export interface NameSettings extends Pick<ResolvConf, 'nameservers' | 'search' | 'ndots'> {
  /** The text of the hosts file. */
  hosts: string;
}

export const parseNameSettings = (resolvConf: string, hosts: string): NameSettings => ({
  ...parseResolvConf(resolvConf),
  hosts,
});

/** Either file may be absent. Any other error, such as a shortage of descriptors, must not pass for an empty file. */
function textOf(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    if (['ENOENT', 'EACCES'].includes(codeOf(error) ?? '')) return '';
    throw error;
  }
}

export function ownNameSettings(): NameSettings {
  const settings = parseNameSettings(textOf('/etc/resolv.conf'), textOf('/etc/hosts'));
  // The C library's default.
  if (settings.nameservers.length === 0) settings.nameservers.push({ address: '127.0.0.1', port: 53 });
  return settings;
}

export function searchOrder(host: string, { search, ndots }: NameSettings): string[] {
  if (host.endsWith('.')) return [host.slice(0, -1)];
  const completed = search.map((domain) => `${host}.${domain}`);
  const dots = host.split('.').length - 1;
  return distinct(dots >= ndots ? [host, ...completed] : [...completed, host]);
}

export const inHostsFile = (host: string, { hosts }: NameSettings): string[] =>
  wordsByLine(hosts)
    .filter(([, ...names]) => names.some((name) => name.toLowerCase() === host))
    .flatMap(([address = '']) => canonicalIp(address) ?? []);
