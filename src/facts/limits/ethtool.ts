// A driver's own counters, as `ethtool -S` shows them. These three requests need no privilege. The numbers are Linux's.
import { theLibc } from '../../net/socket-options.ts';
import { cString, u32, u64 } from '../netlink.ts';

/** AF_INET, and SOCK_DGRAM with SOCK_CLOEXEC. */
const SOCKET = [2, 0x80002, 0] as const;
const SIOCETHTOOL = 0x8946;
const ETHTOOL = { GSTRINGS: 0x1b, GSTATS: 0x1d, GSSET_INFO: 0x37 };
const ETH_SS_STATS = 1;
const NAME_BYTES = 32;
/** The kernel writes as many as the driver has at that moment, whatever the buffer's size, and queues can be added. */
const roomFor = (count: number): number => 4 * count + 2048;

/** Both give undefined for a device that has no counters, or has gone. */
export interface Ethtool {
  names(device: string): string[] | undefined;
  /** In the order of the names. */
  values(device: string): number[] | undefined;
}

/** Undefined without koffi. */
export function openEthtool(): Ethtool | undefined {
  const libc = theLibc();
  if (!libc) return undefined;

  const ask = (name: string, header: ArrayBuffer, bytes: number): Buffer | undefined => {
    const data = Buffer.alloc(header.byteLength + bytes);
    data.set(new Uint8Array(header));
    const fd = libc.socket(...SOCKET);
    if (fd < 0) return undefined;
    const result = libc.deviceIoctl(fd, SIOCETHTOOL, { name, data });
    libc.close(fd);
    return result === 0 ? data : undefined;
  };

  /** The answer is `header` with the number of entries in its last word, and then the entries. */
  const list = <T>(device: string, header: number[], width: number, read: (entry: Buffer) => T): T[] | undefined => {
    const sets = Uint32Array.of(ETHTOOL.GSSET_INFO, 0, 0, 0).buffer;
    new BigUint64Array(sets)[1] = 1n << BigInt(ETH_SS_STATS);
    const info = ask(device, sets, 4);
    const expected = info ? u32(info, sets.byteLength) : 0;
    const answer = expected > 0 && ask(device, Uint32Array.from(header).buffer, roomFor(expected) * width);
    const start = 4 * header.length;
    if (!answer || u32(answer, start - 4) !== expected) return undefined;
    return Array.from({ length: expected }, (_, i) =>
      read(answer.subarray(start + i * width, start + (i + 1) * width)),
    );
  };

  return {
    names: (device) => list(device, [ETHTOOL.GSTRINGS, ETH_SS_STATS, 0], NAME_BYTES, cString),
    values: (device) => list(device, [ETHTOOL.GSTATS, 0], 8, (entry) => u64(entry)),
  };
}
