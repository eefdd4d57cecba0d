import { join } from 'node:path';
import { familyOf } from '../model/address.ts';
import type { Facts, InterfaceFacts, RouteFacts } from '../model/facts.ts';
import { distinct } from '../util/groups.ts';
import type { Family } from '../model/terms.ts';
import { addressBytes } from '../net/ip.ts';
import { eachLine, fields, readNumber } from './files.ts';
import { type Counters, readCounters, readTunnelKind, readTunnelPorts } from './interfaces.ts';
import { PlatformReader, type PlatformClues } from './platform-reader.ts';
import { RouteTable } from './route-table.ts';

/** How old the routes and the list of tunnels may be when they are given as evidence. */
const EVIDENCE_AGE_MS = 5000;
/** A small route table is cheap to read, so it is kept fresher. */
const SMALL_TABLE = { routes: 500, evidenceAgeMs: 2000 };
/** Counters grow over up to this long, which spans two rounds of probes. */
const RECENT_MS = 12_000;
const ATF_COMPLETE = 0x2;
/** Of kube-proxy and of kube-router. */
const IPVS_DEVICES = ['kube-ipvs0', 'kube-dummy-if'];

/** What the agent knows that helps to recognise the platform. The addresses are among those that it asks about. */
export interface PlatformHints extends Pick<PlatformClues, 'proxyMode' | 'isControlPlane'> {
  localPod: string | undefined;
  remotePods: string[];
}

/** Reads /proc and /sys under `root`, with no privilege. It never throws: what cannot be read is left out. */
export class FactsReader {
  private readonly root: string;
  private readonly platform: PlatformReader;
  private readonly tables: Partial<Record<Family, { at: number; table: RouteTable | undefined }>> = {};
  private tunnels: { at: number; kinds: Map<string, string>; ports: number[] } | undefined;
  /** Oldest first, at most one a second. */
  private samples: { at: number; counters: Map<string, Counters> }[] = [];

  constructor(root = '/') {
    this.root = root;
    this.platform = new PlatformReader(root);
  }

  read(addresses: string[], hints?: PlatformHints): Facts {
    const routes = distinct(addresses).flatMap((address) => this.route(address) ?? []);
    this.markFailedNeighbours(routes);
    const counters = readCounters(this.root);
    const { kinds, ports } = this.findTunnels(counters.keys());
    const names = new Set([...routes.flatMap((route) => route.interface ?? []), ...kinds.keys()]);
    const conntrack = readConntrack(this.root);
    const platform =
      hints &&
      this.platform.read({
        ...hints,
        devices: [...counters.keys()],
        // The list of tunnels is older than that of the devices.
        tunnels: new Map([...kinds].filter(([name]) => counters.has(name) || counters.size === 0)),
        toLocalPod: routes.find(({ address }) => address === hints.localPod),
        toRemotePods: routes.filter(({ address }) => hints.remotePods.includes(address)),
      });
    return {
      forwarding: this.forwarding(routes),
      bridgeNetfilter: this.switches('bridge/bridge-nf-call-iptables', 'bridge/bridge-nf-call-ip6tables'),
      ...(conntrack && { conntrack }),
      interfaces: this.describe(names, kinds, counters),
      routes,
      tunnelPorts: ports,
      ...(IPVS_DEVICES.some((name) => counters.has(name)) && { holdsClusterIps: true }),
      ...(platform && { platform }),
    };
  }

  private table(family: Family): RouteTable | undefined {
    const now = performance.now();
    let cached = this.tables[family];
    const isSmall = (cached?.table?.size ?? Infinity) <= SMALL_TABLE.routes;
    if (!cached || now - cached.at > (isSmall ? SMALL_TABLE.evidenceAgeMs : EVIDENCE_AGE_MS)) {
      cached = this.tables[family] = { at: now, table: RouteTable.read(this.root, family) };
    }
    return cached.table;
  }

  private route(address: string): RouteFacts | undefined {
    const bytes = addressBytes(address);
    const found = bytes && this.table(familyOf(address))?.lookup(bytes);
    return found && { address, ...found };
  }

  /** IPv4 alone: no file lists IPv6 neighbours. */
  private markFailedNeighbours(routes: RouteFacts[]): void {
    if (routes.length === 0) return;
    eachLine(join(this.root, 'proc/net/arp'), (line) => {
      const [neighbour, , flags, , , device] = fields(line);
      if (device === undefined || Number(flags) & ATF_COMPLETE) return;
      for (const route of routes) {
        if (route.interface === device && (route.gateway ?? route.address) === neighbour) route.neighbourFailed = true;
      }
    });
  }

  private findTunnels(names: Iterable<string>): { kinds: Map<string, string>; ports: number[] } {
    const now = performance.now();
    if (this.tunnels && now - this.tunnels.at <= EVIDENCE_AGE_MS) return this.tunnels;
    const kinds = new Map<string, string>();
    for (const name of names) {
      const kind = readTunnelKind(this.root, name);
      if (kind) kinds.set(name, kind);
    }
    this.tunnels = { at: now, kinds, ports: readTunnelPorts(this.root, kinds.values()) };
    return this.tunnels;
  }

  private describe(names: Set<string>, kinds: Map<string, string>, counters: Map<string, Counters>): InterfaceFacts[] {
    const now = performance.now();
    this.samples = this.samples.filter(({ at }) => now - at <= RECENT_MS);
    const [oldest] = this.samples;
    if (now - (this.samples.at(-1)?.at ?? -Infinity) >= 1000) this.samples.push({ at: now, counters });
    return [...names].map((name) => {
      const [mtu, tunnel] = [readNumber(join(this.root, 'sys/class/net', name, 'mtu')), kinds.get(name)];
      const recent = oldest && growth(oldest.counters.get(name), counters.get(name), now - oldest.at);
      return {
        name,
        ...(mtu !== undefined && { mtu }),
        ...(tunnel !== undefined && { tunnel }),
        ...(recent && { recent }),
      };
    });
  }

  /** For IPv4 the kernel goes by the switch of the device that a packet came in on. A hardened node sets only those. */
  private forwarding(routes: RouteFacts[]): Facts['forwarding'] {
    const global = this.switches('ipv4/ip_forward', 'ipv6/conf/all/forwarding');
    if (global.ipv4 !== false) return global;
    const devices = distinct(
      routes.flatMap((route) => (familyOf(route.address) === 'ipv4' ? (route.interface ?? []) : [])),
    ).filter((device) => device !== 'lo');
    const ipv4 = devices.length > 0 && devices.every((device) => this.sysctl(`ipv4/conf/${device}/forwarding`) === 1);
    return { ...global, ipv4 };
  }

  private sysctl(name: string): number | undefined {
    return readNumber(join(this.root, 'proc/sys/net', name));
  }

  private switches(ipv4Name: string, ipv6Name: string): Partial<Record<Family, boolean>> {
    const [ipv4, ipv6] = [this.sysctl(ipv4Name), this.sysctl(ipv6Name)];
    return { ...(ipv4 !== undefined && { ipv4: ipv4 !== 0 }), ...(ipv6 !== undefined && { ipv6: ipv6 !== 0 }) };
  }
}

export function readConntrack(root: string): Facts['conntrack'] {
  const [count, max] = ['count', 'max'].map((name) =>
    readNumber(join(root, `proc/sys/net/netfilter/nf_conntrack_${name}`)),
  );
  return count !== undefined && max ? { count, max } : undefined;
}

function growth(before: Counters | undefined, after: Counters | undefined, ms: number): InterfaceFacts['recent'] {
  if (!before || !after || ms < 1000) return undefined;
  const recent = {
    seconds: Math.round(ms / 1000),
    sent: after.sent - before.sent,
    received: after.received - before.received,
    errors: after.errors - before.errors,
    dropped: after.dropped - before.dropped,
  };
  // Counters go back when an interface is made anew.
  return Object.values(recent).every((value) => value >= 0) ? recent : undefined;
}
