// The ARP and IPv6 neighbour tables. All network namespaces of a machine share them, so the pods' entries count too.
import { join } from 'node:path';
import type { Usage } from '../../model/shortage.ts';
import type { Family } from '../../model/terms.ts';
import { eachLine, fields, readNumber } from '../files.ts';
import { attributesIn, u16, u32, u64, type Netlink } from '../netlink.ts';
import { Growth } from './growth.ts';

const STAT_FILES = { ipv4: 'arp_cache', ipv6: 'ndisc_cache' };
const TABLE_HEADER_BYTES = 4;
const NDTA = { thresh2: 3, thresh3: 4, config: 5, stats: 7 };
/** Offsets in ndt_config, ndt_stats and ndmsg. */
const AT = { entries: 4, tableFulls: 80, state: 8, flags: 10 };
const [NUD_PERMANENT, NTF_EXT_LEARNED] = [0x80, 0x10];
const OVERFLOWS_OVER_MS = 20_000;
/** Permanent entries come and go with nodes, and listing them takes time. */
const EXEMPT_AGE_MS = 60_000;

interface TableSize {
  entries: number;
  /** Above this, the kernel evicts idle entries whenever it adds one. */
  thresh2: number;
  thresh3: number;
  overflows: number;
}

/** Only the machine's first namespace has these files. */
function sizeInProc(root: string, family: Family): TableSize | undefined {
  const [thresh2, thresh3] = [2, 3].map((n) =>
    readNumber(join(root, `proc/sys/net/${family}/neigh/default/gc_thresh${n}`)),
  );
  if (thresh2 === undefined || !thresh3) return undefined;
  // A line of names, and then a line in hex for each CPU. Each repeats the number of entries.
  const lines: string[][] = [];
  eachLine(join(root, 'proc/net/stat', STAT_FILES[family]), (line) => lines.push(fields(line)));
  const [names = [], ...cpus] = lines;
  const column = (name: string): number[] => cpus.map((cpu) => parseInt(cpu[names.indexOf(name)] ?? '', 16) || 0);
  const [entries] = column('entries');
  const overflows = column('table_fulls').reduce((sum, count) => sum + count, 0);
  return entries === undefined ? undefined : { entries, thresh2, thresh3, overflows };
}

/** For a node that is itself a container. The table's message is followed by one for each device, which has no size. */
export function sizeByNetlink(netlink: Netlink, family: Family): TableSize | undefined {
  let size: TableSize | undefined;
  const take = (body: Buffer): void => {
    if (size) return;
    const attributes = attributesIn(body.subarray(TABLE_HEADER_BYTES));
    const numberAt = (type: number, at = 0, bytes = 4): number | undefined => {
      const value = attributes.get(type);
      return value && value.length >= at + bytes ? (bytes === 8 ? u64 : u32)(value, at) : undefined;
    };
    const [entries, thresh2 = 0, thresh3] = [
      numberAt(NDTA.config, AT.entries),
      numberAt(NDTA.thresh2),
      numberAt(NDTA.thresh3),
    ];
    if (entries !== undefined && thresh3)
      size = { entries, thresh2, thresh3, overflows: numberAt(NDTA.stats, AT.tableFulls, 8) ?? 0 };
  };
  netlink({ of: 'neighbourTables', family, take });
  return size;
}

export class NeighbourTable {
  private readonly overflows = new Growth(OVERFLOWS_OVER_MS);
  private exempt: { count: number | undefined; at: number } | undefined;
  private readonly root: string;
  private readonly family: Family;
  private readonly netlink: Netlink | undefined;

  constructor(root: string, family: Family, netlink: Netlink | undefined) {
    this.root = root;
    this.family = family;
    this.netlink = netlink;
  }

  read(now: number): Usage[] {
    const { root, family, netlink } = this;
    const size = sizeInProc(root, family) ?? (netlink && sizeByNetlink(netlink, family));
    if (!size) return [];
    const { entries, thresh2, thresh3 } = size;
    const refused = this.overflows.add(size.overflows, now);
    const usage = { resource: 'neighbours', of: family, limit: thresh3 } as const;
    if (refused) return [{ ...usage, used: Math.min(entries, thresh3), refused }];
    // Up to gc_thresh2 the kernel has had no reason to evict anything.
    const exempt = entries > thresh2 ? this.exemptEntries(now) : undefined;
    return exempt !== undefined && entries - exempt > thresh2 ? [{ ...usage, used: entries - exempt }] : [];
  }

  /** An overlay has a permanent entry for every node, and those do not count against the limit. */
  private exemptEntries(now: number): number | undefined {
    if (!this.exempt || now - this.exempt.at >= EXEMPT_AGE_MS) {
      let count = 0;
      const take = (body: Buffer): void => {
        if (u16(body, AT.state) & NUD_PERMANENT || body.readUInt8(AT.flags) & NTF_EXT_LEARNED) count++;
      };
      const isKnown = this.netlink?.({ of: 'neighbours', family: this.family, take })?.isWhole;
      this.exempt = { count: isKnown ? count : undefined, at: now };
    }
    return this.exempt.count;
  }
}
