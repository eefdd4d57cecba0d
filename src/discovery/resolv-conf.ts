import { canonicalIp, canonicalName } from '../config/addresses.ts';
import { readText } from '../config/yaml-source.ts';
import type { Endpoint } from '../model/address.ts';
import { distinct } from '../util/groups.ts';

export interface ResolvConf {
  nameservers: Endpoint[];
  clusterDomain: string | undefined;
}

/** libc's MAXNS: it never asks a fourth server. */
const MOST_NAMESERVERS = 3;

/** The kubelet writes `NAMESPACE.svc.DOMAIN svc.DOMAIN DOMAIN`. A namespace may itself be called `svc`. */
function clusterDomainOf(search: string[]): string | undefined {
  const names = search.flatMap((name) => canonicalName(name)?.replace(/\.$/, '') ?? []);
  const domains = names.flatMap((name) => /^(?:[^.]+\.)?svc\.(.+)$/.exec(name)?.[1] ?? []);
  return domains.find((domain) => names.includes(domain)) ?? domains[0];
}

export function parseResolvConf(text: string): ResolvConf {
  const servers: string[] = [];
  let search: string[] = [];
  for (const line of text.split(/[\r\n]+/)) {
    const [keyword, ...words] = line
      .replace(/[#;].*/s, '')
      .trim()
      .split(/\s+/);
    const address = keyword === 'nameserver' ? canonicalIp(words[0] ?? '') : undefined;
    if (address) servers.push(address);
    // Of `search` and `domain`, the last one wins.
    if ((keyword === 'search' || keyword === 'domain') && words.length > 0) search = words;
  }
  return {
    nameservers: distinct(servers.slice(0, MOST_NAMESERVERS)).map((address) => ({ address, port: 53 })),
    clusterDomain: clusterDomainOf(search),
  };
}

/** A file that is missing or names no server yields none. libc would fall back to loopback, which is no cluster DNS. */
export function readResolvConf(path: string): ResolvConf {
  try {
    return parseResolvConf(readText(path));
  } catch {
    return { nameservers: [], clusterDomain: undefined };
  }
}
