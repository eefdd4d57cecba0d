import { join } from 'node:path';
import type { RouteFacts } from '../model/facts.ts';
import type { Family } from '../model/terms.ts';
import { addressText } from '../net/ip.ts';
import { eachLine } from './files.ts';
import { localRouteParser, parseIpv4Route, parseIpv6Route, type KernelRoute } from './route-lines.ts';

// A row, by offset. The destination follows, and then the gateway.
const LENGTH = 0;
const LOCAL = 1;
const METRIC = 2;
const DEVICE = 6;
const DESTINATION = 10;

/** One family's routes, packed into a buffer: 5,000 take 90 KB (IPv6: 210), and give the collector nothing to trace. */
export class RouteTable {
  private readonly width: number;
  private readonly rowBytes: number;
  private rows = Buffer.alloc(1024);
  private end = 0;
  /** Index 0 stands for none. */
  private readonly devices: (string | undefined)[] = [undefined];

  private constructor(family: Family) {
    this.width = family === 'ipv4' ? 4 : 16;
    this.rowBytes = DESTINATION + 2 * this.width;
  }

  static read(root: string, family: Family): RouteTable | undefined {
    const table = new RouteTable(family);
    const load = (file: string, parse: (line: string) => KernelRoute | undefined): boolean =>
      eachLine(join(root, 'proc/net', file), (line) => {
        const route = parse(line);
        if (route) table.add(route);
      });
    if (family === 'ipv6') return load('ipv6_route', parseIpv6Route) ? table : undefined;
    if (!load('route', parseIpv4Route)) return undefined;
    load('fib_trie', localRouteParser());
    return table;
  }

  get size(): number {
    return this.end / this.rowBytes;
  }

  /** As the kernel chooses: this host's own addresses, then the longest prefix, then the lowest metric. */
  lookup(address: Buffer): Omit<RouteFacts, 'address'> {
    const { rows, width } = this;
    let best = -1;
    let bestRank = -Infinity;
    for (let row = 0; row < this.end; row += this.rowBytes) {
      if (!this.covers(row, address)) continue;
      const rank =
        (rows.readUInt8(row + LOCAL) * 256 + rows.readUInt8(row + LENGTH)) * 2 ** 32 - rows.readUInt32BE(row + METRIC);
      // IPv6 routes of all tables come mixed. Of two equal defaults, one with no gateway is a proxy's or a tunnel's.
      if (rank > bestRank || (rank === bestRank && !this.hasGateway(best) && this.hasGateway(row)))
        [best, bestRank] = [row, rank];
    }
    if (best < 0) return {};
    const length = rows.readUInt8(best + LENGTH);
    const destination = rows.subarray(best + DESTINATION, best + DESTINATION + width);
    const gateway = rows.subarray(best + DESTINATION + width, best + this.rowBytes);
    const device = this.devices[rows.readUInt32BE(best + DEVICE)];
    return {
      prefix: length === 0 ? 'default' : `${addressText(destination)}/${length}`,
      ...(device !== undefined && { interface: device }),
      ...(this.hasGateway(best) && { gateway: addressText(gateway) }),
    };
  }

  private hasGateway(row: number): boolean {
    return this.rows.subarray(row + DESTINATION + this.width, row + this.rowBytes).some((byte) => byte !== 0);
  }

  private covers(row: number, address: Buffer): boolean {
    const { rows } = this;
    for (let i = 0, bits = rows[row + LENGTH] ?? 0; bits > 0; i++, bits -= 8) {
      if (((rows[row + DESTINATION + i] ?? 0) ^ (address[i] ?? 0)) >> Math.max(0, 8 - bits)) return false;
    }
    return true;
  }

  private add({ destination, length, gateway, metric, device, local }: KernelRoute): void {
    const row = this.end;
    this.end += this.rowBytes;
    if (this.end > this.rows.length) this.rows = Buffer.concat([this.rows], this.rows.length * 2);
    const known = this.devices.indexOf(device);
    const { rows } = this;
    rows[row + LENGTH] = length;
    rows[row + LOCAL] = Number(local);
    rows.writeUInt32BE(metric, row + METRIC);
    rows.writeUInt32BE(known >= 0 ? known : this.devices.push(device) - 1, row + DEVICE);
    rows.write(destination, row + DESTINATION, 'hex');
    if (gateway) rows.write(gateway, row + DESTINATION + this.width, 'hex');
  }
}
