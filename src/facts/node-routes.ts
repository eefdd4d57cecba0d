import { join } from 'node:path';
import type { NetworkEntry } from '../model/network-state.ts';
import type { Family } from '../model/terms.ts';
import { addressText } from '../net/ip.ts';
import { groupBy } from '../util/groups.ts';
import { eachLine } from './files.ts';
import type { NodeDevices } from './node-devices.ts';
import { parseIpv4Route, parseIpv6Route, type KernelRoute } from './route-lines.ts';

/** A larger table, such as a full BGP feed, is only counted. */
const MOST_ROUTES = 12_000;
const MOST_NEXT_HOPS = 3;
/** Link-local and multicast destinations, in hex. */
const UNWATCHED = { ipv4: /^(a9fe|e)/i, ipv6: /^(fe[89ab]|ff)/ };
/** RTF_ANYCAST and RTF_CACHE, which the kernel makes by itself. */
const IPV6_AUTOMATIC = 0x0110_0000;
const IPV6_FLAGS_AT = 132;

function textOf(hex: string): string {
  if (hex.length > 8) return addressText(Buffer.from(hex, 'hex'));
  const word = parseInt(hex, 16);
  return [word >>> 24, (word >>> 16) & 255, (word >>> 8) & 255, word & 255].join('.');
}

function keyOf({ destination, length, metric }: KernelRoute, family: Family): string {
  const prefix = length === 0 && family === 'ipv4' ? 'default' : [textOf(destination), length].join('/');
  return metric === 0 ? prefix : [prefix, 'metric', metric].join(' ');
}

/** Joined, not concatenated: that makes one flat string, which does not hold on to the text of the file. */
function valueOf({ gateway, device }: KernelRoute): string {
  if (device === undefined) return 'unreachable';
  return (gateway ? ['via', textOf(gateway), 'dev', device] : ['dev', device]).join(' ');
}

function parse(line: string, family: Family): KernelRoute | undefined {
  if (family === 'ipv4') return parseIpv4Route(line);
  if (parseInt(line.slice(IPV6_FLAGS_AT, IPV6_FLAGS_AT + 8), 16) & IPV6_AUTOMATIC) return undefined;
  return parseIpv6Route(line);
}

/** One family's routes, without those to single pods. `lines` is the size of the whole table. */
export function readNodeRoutes(
  root: string,
  family: Family,
  devices: NodeDevices,
): { entries: NetworkEntry[]; lines: number; omitted: number } | undefined {
  const routes: KernelRoute[] = [];
  let lines = 0;
  const whole = eachLine(join(root, 'proc/net', family === 'ipv4' ? 'route' : 'ipv6_route'), (line) => {
    const route = ++lines <= MOST_ROUTES ? parse(line, family) : undefined;
    if (route && !route.local && !UNWATCHED[family].test(route.destination)) routes.push(route);
  });
  if (!whole) return undefined;
  if (lines > MOST_ROUTES) return { entries: [], lines, omitted: lines };

  for (const { device, gateway, destination, length } of routes)
    if (device !== undefined && (gateway || length < destination.length * 4)) devices.adopt(device);
  const own = routes.filter(({ device }) => device === undefined || devices.isOwn(device));
  const entries = groupBy(own, ({ destination, length, metric }) => `${destination}/${length} ${metric}`).map(
    (hops): NetworkEntry => ({
      kind: 'route',
      key: keyOf(hops[0], family),
      value: hops.map(valueOf).sort().slice(0, MOST_NEXT_HOPS).join(', '),
    }),
  );
  return { entries, lines, omitted: 0 };
}

/** The `most` that are of the rarest sorts. So the one odd route stays, and the thousands to other nodes go. */
export function rarest<T extends { key: string }>(items: T[], valueOf: (item: T) => string, most: number): T[] {
  if (items.length <= most) return items;
  const sortOf = (item: T): string => `${/\/\d+/.exec(item.key)?.[0]} ${valueOf(item).replace(/via \S+/g, 'via')}`;
  return groupBy(items, sortOf)
    .sort((a, b) => a.length - b.length)
    .flat()
    .slice(0, most);
}
