// Lists the kernel's routes, policy rules and neighbours, which needs no privilege. The numbers are Linux's.
import { endianness } from 'node:os';
import type { Family } from '../model/terms.ts';
import { deviceName, theLibc, type Libc } from '../net/socket-options.ts';

export const ADDRESS_FAMILIES = { ipv4: 2, ipv6: 10 };
const REQUESTS = { routes: 26, neighbours: 30, rules: 34, neighbourTables: 66 };
/** AF_NETLINK, SOCK_RAW with SOCK_CLOEXEC and SOCK_NONBLOCK, and NETLINK_ROUTE. The kernel answers within each call. */
export const SOCKET = [16, 0x80803, 0] as const;
/** NETLINK_GET_STRICT_CHK has the kernel list only the table that is asked for. Before Linux 4.20 it lists them all. */
const STRICT = { level: 270, option: 12 };
const FLAGS = { dumpRequest: 0x301, interrupted: 0x10 };
const [NLMSG_ERROR, NLMSG_DONE] = [2, 3];
const NO_SUCH_TABLE = -2;
export const HEADER_BYTES = 16;
/** Routes, rules and neighbours all begin with a header of this size, and their attributes follow. */
export const FIXED_BYTES = 12;
/** A full BGP feed would hold the event loop for seconds. */
const MOST_MESSAGES = 40_000;

const IS_LITTLE = endianness() === 'LE';
export const u16 = (bytes: Buffer, at = 0): number => (IS_LITTLE ? bytes.readUInt16LE(at) : bytes.readUInt16BE(at));
export const u32 = (bytes: Buffer, at = 0): number => (IS_LITTLE ? bytes.readUInt32LE(at) : bytes.readUInt32BE(at));
export const u64 = (bytes: Buffer, at = 0): number =>
  Number(IS_LITTLE ? bytes.readBigUInt64LE(at) : bytes.readBigUInt64BE(at));
export const cString = (bytes: Buffer): string => bytes.toString('latin1').split('\0', 1)[0] ?? '';
const aligned = (length: number): number => (length + 3) & ~3;

/** Splits records that begin with their 16-bit length, as attributes and next hops do. It stops at a damaged one. */
export function recordsIn(bytes: Buffer, leastBytes: number): Buffer[] {
  const records: Buffer[] = [];
  for (let at = 0; at + leastBytes <= bytes.length;) {
    const length = u16(bytes, at);
    if (length < leastBytes || at + length > bytes.length) break;
    records.push(bytes.subarray(at, at + length));
    at += aligned(length);
  }
  return records;
}

/** By their type. */
export const attributesIn = (bytes: Buffer): Map<number, Buffer> =>
  new Map(recordsIn(bytes, 4).map((record) => [u16(record, 2) & 0x3fff, record.subarray(4)]));

export interface Dump {
  of: keyof typeof REQUESTS;
  family: Family;
  /** A hint: other tables may be listed too. */
  table?: number;
  /** `body` is valid only during the call. A device that has just gone has no name. */
  take(body: Buffer, deviceName: (index: number) => string | undefined): void;
}

/** Gives how many messages it read, and whether that was all. Undefined if the list failed, or changed meanwhile. */
export type Netlink = (dump: Dump) => { messages: number; isWhole: boolean } | undefined;

function requestFor({ of, family, table = 0 }: Dump): Buffer {
  const request = Buffer.alloc(HEADER_BYTES + FIXED_BYTES);
  request.set(new Uint8Array(Uint32Array.of(request.length).buffer));
  request.set(new Uint8Array(Uint16Array.of(REQUESTS[of], FLAGS.dumpRequest).buffer), 4);
  request.set([ADDRESS_FAMILIES[family], 0, 0, 0, table], HEADER_BYTES);
  return request;
}

/** Takes the datagrams of one answer from `receive`, which gives an empty one when it fails. */
export function readAnswer(receive: () => Buffer, take: (body: Buffer) => void): ReturnType<Netlink> {
  let messages = 0;
  while (messages < MOST_MESSAGES) {
    const datagram = receive();
    if (datagram.length < HEADER_BYTES) return undefined;
    for (let at = 0; at + HEADER_BYTES <= datagram.length; messages++) {
      const [length, type, flags] = [u32(datagram, at), u16(datagram, at + 4), u16(datagram, at + 6)];
      if (length < HEADER_BYTES + 4 || at + length > datagram.length || flags & FLAGS.interrupted) return undefined;
      const body = datagram.subarray(at + HEADER_BYTES, at + length);
      if (type === NLMSG_DONE || type === NLMSG_ERROR)
        return [0, NO_SUCH_TABLE].includes(u32(body) | 0) ? { messages, isWhole: true } : undefined;
      if (body.length >= FIXED_BYTES) take(body);
      at += aligned(length);
    }
  }
  return { messages, isWhole: false };
}

function deviceNames(libc: Libc, fd: number): (index: number) => string | undefined {
  const names = new Map<number, string | undefined>();
  return (index) => {
    if (!names.has(index)) names.set(index, deviceName(libc, fd, index));
    return names.get(index);
  };
}

/** Undefined without koffi, or where a sandbox forbids netlink. */
export function openNetlink(): Netlink | undefined {
  const libc = theLibc();
  if (!libc) return undefined;
  const buffer = Buffer.allocUnsafeSlow(32_768);
  const netlink: Netlink = (dump) => {
    // A socket for each list, so that one which is cut short leaves nothing behind.
    const fd = libc.socket(...SOCKET);
    if (fd < 0) return undefined;
    try {
      if (dump.table) libc.setsockopt(fd, STRICT.level, STRICT.option, Int32Array.of(1), 4);
      const request = requestFor(dump);
      if (libc.send(fd, request, request.length, 0) < 0) return undefined;
      const nameOf = deviceNames(libc, fd);
      return readAnswer(
        () => buffer.subarray(0, Math.max(0, libc.recv(fd, buffer, buffer.length, 0))),
        // Asked for a family that it lacks, the kernel lists the others.
        (body) => body[0] === ADDRESS_FAMILIES[dump.family] && dump.take(body, nameOf),
      );
    } finally {
      libc.close(fd);
    }
  };
  const fd = libc.socket(...SOCKET);
  if (fd < 0) return undefined;
  libc.close(fd);
  return netlink;
}
