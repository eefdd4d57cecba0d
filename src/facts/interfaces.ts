import { join } from 'node:path';
import type { InterfaceFacts } from '../model/facts.ts';
import { eachLine, fields, readNumber } from './files.ts';

export type Counters = Omit<NonNullable<InterfaceFacts['recent']>, 'seconds'>;

export const IFF_UP = 1;
export const UDP_TUNNELS = new Set(['vxlan', 'geneve', 'wireguard']);
/** By ARPHRD number: these have no DEVTYPE. */
export const IP_TUNNELS = new Map([
  [768, 'ipip'],
  [769, 'ip6tnl'],
  [776, 'sit'],
  [778, 'gre'],
  [823, 'ip6gre'],
]);
/** VXLAN (IANA's, GPE, and Linux's own), Geneve, and WireGuard as Calico, flannel and Cilium set it up. */
const USUAL_TUNNEL_PORTS = new Set([4789, 4790, 8472, 6081, 51820, 51821, 51871]);

/** A line of /proc/net/dev. */
export function parseCounters(line: string): [name: string, counters: Counters] | undefined {
  const colon = line.lastIndexOf(':');
  const values = fields(line.slice(colon + 1)).map(Number);
  if (colon < 1 || values.length < 16 || !values.every((value) => Number.isFinite(value) && value >= 0))
    return undefined;
  const at = (index: number): number => values[index] ?? 0;
  return [
    line.slice(0, colon).trim(),
    { received: at(1), sent: at(9), errors: at(2) + at(10), dropped: at(3) + at(11) },
  ];
}

/** In packets, for every interface. */
export function readCounters(root: string): Map<string, Counters> {
  const all = new Map<string, Counters>();
  eachLine(join(root, 'proc/net/dev'), (line) => {
    const parsed = parseCounters(line);
    if (parsed) all.set(...parsed);
  });
  return all;
}

export function readTunnelKind(root: string, name: string): string | undefined {
  const directory = join(root, 'sys/class/net', name);
  let kind = IP_TUNNELS.get(readNumber(join(directory, 'type')) ?? 0);
  // Loading one of these modules puts an idle device, such as tunl0, into every namespace.
  if (kind) return ((readNumber(join(directory, 'flags')) ?? IFF_UP) & IFF_UP) === 0 ? undefined : kind;
  eachLine(join(directory, 'uevent'), (line) => {
    const [key, value = ''] = line.split('=');
    if (key === 'DEVTYPE' && UDP_TUNNELS.has(value)) kind = value;
  });
  return kind;
}

/** The port of a line of /proc/net/udp or udp6, if the socket is unconnected and on every address, as a tunnel's is. */
export function parseWildcardPort(line: string): number | undefined {
  const port = /^\s*\d+: 0+:([\dA-F]{4}) 0+:0000 /.exec(line)?.[1];
  return port === undefined ? undefined : parseInt(port, 16);
}

/**
 * Only netlink ties a tunnel to its port, and /proc does not mark the kernel's sockets. So this gives the usual
 * ports that are open, or failing those the only candidate, and else nothing.
 */
export function readTunnelPorts(root: string, kinds: Iterable<string>): number[] {
  if (![...kinds].some((kind) => UDP_TUNNELS.has(kind))) return [];
  const ports = new Set<number>();
  for (const file of ['udp', 'udp6']) {
    eachLine(join(root, 'proc/net', file), (line) => {
      const port = parseWildcardPort(line);
      if (port !== undefined && port >= 1024) ports.add(port);
    });
  }
  const usual = [...ports].filter((port) => USUAL_TUNNEL_PORTS.has(port)).sort((a, b) => a - b);
  if (usual.length > 0) return usual;
  // Above this are the passing ports of clients.
  const fixed = [...ports].filter((port) => port < 32_768);
  return fixed.length === 1 ? fixed : [];
}
