// All that knows the raw-socket addon.
import { createRequire } from 'node:module';
import { endianness } from 'node:os';
import { messageOf, unlessThrown } from '../util/errors.ts';
import type { Family } from '../model/terms.ts';
import { ICMP_TYPES } from './icmp-message.ts';

interface RawSocket {
  on(event: 'message', listener: (packet: Buffer, source: string) => void): void;
  on(event: 'error' | 'close', listener: () => void): void;
  setOption(level: number, option: number, value: Buffer, length: number): void;
  close(): void;
  wrap: { send(packet: Buffer, offset: number, length: number, address: string, sent: () => void): void };
}

export interface RawSocketModule {
  createSocket(options: { protocol: number; addressFamily: number; bufferSize: number }): RawSocket;
}

export interface IcmpSocket {
  /** Throws an error with a `code`, as Node's sockets have. */
  send(packet: Buffer, address: string, ttl?: number): void;
  close(): void;
}

const KERNEL = {
  ipv4: { protocol: 1, addressFamily: 1, filterLevel: 255, filterWords: 1, ttlLevel: 0, ttlOption: 2 },
  ipv6: { protocol: 58, addressFamily: 2, filterLevel: 58, filterWords: 8, ttlLevel: 41, ttlOption: 16 },
};
/** ICMP_FILTER and ICMP6_FILTER. */
const FILTER_OPTION = 1;
/** To IP_TTL and IPV6_UNICAST_HOPS, this means the system's own. */
const DEFAULT_TTL = -1;

/** The addon's errors carry only the C library's words: glibc's, then musl's where they differ. */
const CODES: [RegExp, string][] = [
  [/not permitted/i, 'EPERM'],
  [/permission denied/i, 'EACCES'],
  [/network (is )?unreachable/i, 'ENETUNREACH'],
  [/no route to host|host is unreachable/i, 'EHOSTUNREACH'],
  [/network is down/i, 'ENETDOWN'],
  [/invalid argument/i, 'EINVAL'],
  [/no buffer space/i, 'ENOBUFS'],
  [/allocate memory|out of memory/i, 'ENOMEM'],
  [/temporarily unavailable/i, 'EAGAIN'],
  [/assign requested address|address not available/i, 'EADDRNOTAVAIL'],
];

function withCode(error: unknown, address?: string): Error {
  const message = messageOf(error);
  return Object.assign(new Error(message), { code: CODES.find(([words]) => words.test(message))?.[1], address });
}

export function loadRawSocket(): RawSocketModule | undefined {
  // The bundle is CommonJS, and the source is not.
  const here = typeof __filename === 'string' ? __filename : import.meta.url;
  return unlessThrown(() => createRequire(here)('raw-socket') as RawSocketModule);
}

/** A raw socket gets a copy of all ICMP on the host. Have the kernel drop the types that answer no ping. */
function filterTypes(socket: RawSocket, family: Family): void {
  const { filterLevel, filterWords } = KERNEL[family];
  const { reply, unreachable, timeExceeded } = ICMP_TYPES[family];
  const blocked = Buffer.alloc(filterWords * 4, 0xff);
  for (const type of [reply, unreachable, timeExceeded])
    blocked.writeUInt8(blocked.readUInt8(type >> 3) & ~(1 << (type & 7)), type >> 3);
  if (endianness() === 'BE') blocked.swap32();
  try {
    socket.setOption(filterLevel, FILTER_OPTION, blocked, blocked.length);
  } catch {
    // Only Linux has it, and it only saves work.
  }
}

function setTtl(socket: RawSocket, family: Family, ttl: number): void {
  const value = Buffer.from(Int32Array.of(ttl).buffer);
  socket.setOption(KERNEL[family].ttlLevel, KERNEL[family].ttlOption, value, value.length);
}

const ignore = (): void => undefined;

/** `read` gets a buffer that is used again for the next packet. */
export function openIcmpSocket(
  raw: RawSocketModule,
  family: Family,
  read: (packet: Buffer, source: string) => void,
): IcmpSocket {
  const { protocol, addressFamily } = KERNEL[family];
  let socket: RawSocket;
  try {
    socket = raw.createSocket({ protocol, addressFamily, bufferSize: 256 });
  } catch (error) {
    throw withCode(error);
  }
  filterTypes(socket, family);
  socket.on('message', read);
  socket.on('error', ignore);
  return {
    send(packet, address, ttl) {
      try {
        if (ttl !== undefined) setTtl(socket, family, ttl);
        // The public send() queues until the socket has nothing to read, which on a busy host may be long.
        socket.wrap.send(packet, 0, packet.length, address, ignore);
      } catch (error) {
        throw withCode(error, address);
      } finally {
        if (ttl !== undefined) setTtl(socket, family, DEFAULT_TTL);
      }
    },
    close: () => socket.close(),
  };
}
