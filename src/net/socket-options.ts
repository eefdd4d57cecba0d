// The socket options that Node does not expose, called in the C library through koffi. The numbers are Linux's.
import { createRequire } from 'node:module';
import { endianness } from 'node:os';
import type Koffi from 'koffi';
import { familyOf, type Endpoint } from '../model/address.ts';
import { unlessThrown } from '../util/errors.ts';
import { addressBytes } from './ip.ts';

const KERNEL = {
  ipv4: { domain: 2, level: 0, discoverOption: 10, mtuOption: 14, addressBytes: 16, addressAt: 4 },
  ipv6: { domain: 10, level: 41, discoverOption: 23, mtuOption: 24, addressBytes: 28, addressAt: 8 },
};
/** SOCK_DGRAM with SOCK_CLOEXEC. */
const DATAGRAMS = 0x80002;
/** IP_PMTUDISC_DO: a packet that is too large is an error, and is never split. */
const NEVER_FRAGMENT = 2;
const SIOCGIFNAME = 0x8910;

export interface Libc {
  socket(domain: number, type: number, protocol: number): number;
  bind: ((fd: number, address: Buffer, length: number) => number) & {
    async: (fd: number, address: Buffer, length: number, done: (error: unknown, result: number) => void) => void;
  };
  connect(fd: number, address: Buffer, length: number): number;
  getsockopt(fd: number, level: number, option: number, value: Int32Array, length: Int32Array): number;
  setsockopt(fd: number, level: number, option: number, value: Int32Array, length: number): number;
  send(fd: number, bytes: Buffer, length: number, flags: number): number;
  recv(fd: number, bytes: Buffer, length: number, flags: number): number;
  ioctl(fd: number, request: number, value: Int32Array): number;
  /** For the requests whose struct ifreq points to more. */
  deviceIoctl(fd: number, request: number, ifreq: { name: string; data: Buffer }): number;
  close(fd: number): number;
  mmap(address: number, length: number, protection: number, flags: number, fd: number, offset: number): number | bigint;
  munmap(address: number, length: number): number;
  koffi: typeof Koffi;
}

function loadLibc(): Libc | undefined {
  if (process.platform !== 'linux') return undefined;
  // The bundle is CommonJS, and the source is not.
  const koffi = createRequire(typeof __filename === 'string' ? __filename : import.meta.url)('koffi') as typeof Koffi;
  const library = koffi.load(null);
  const ifreq = koffi.struct({ name: koffi.array('char', 16), data: 'void *', unused: koffi.array('char', 16) });
  const ioctl = library.func('ioctl', 'int', ['int', 'unsigned long', koffi.pointer(ifreq)]);
  return {
    socket: library.func('int socket(int, int, int)'),
    bind: library.func('int bind(int, void *, int)'),
    connect: library.func('int connect(int, void *, int)'),
    getsockopt: library.func('int getsockopt(int, int, int, void *, void *)'),
    setsockopt: library.func('int setsockopt(int, int, int, void *, int)'),
    send: library.func('long send(int, void *, size_t, int)'),
    recv: library.func('long recv(int, void *, size_t, int)'),
    ioctl: library.func('int ioctl(int, unsigned long, void *)'),
    deviceIoctl: (fd, request, named) => ioctl(fd, request, { ...named, unused: '' }) as number,
    close: library.func('int close(int)'),
    mmap: library.func('intptr_t mmap(intptr_t, size_t, int, int, int, long)'),
    munmap: library.func('int munmap(intptr_t, size_t)'),
    koffi,
  };
}

let loaded: { libc: Libc | undefined } | undefined;
export const theLibc = (): Libc | undefined => (loaded ??= { libc: unlessThrown(loadLibc) }).libc;

export const hasSocketOptions = (): boolean => theLibc() !== undefined;

/** Any socket does for `fd`. Undefined if the device has gone. */
export function deviceName(libc: Libc, fd: number, index: number): string | undefined {
  // A struct ifreq: the name, and at byte 16 the index.
  const words = new Int32Array(10).fill(index, 4, 5);
  if (libc.ioctl(fd, SIOCGIFNAME, words) !== 0) return undefined;
  return Buffer.from(words.buffer).toString('latin1', 0, 16).split('\0', 1)[0];
}

function socketAddress({ address, port }: Endpoint): Buffer {
  const { domain, addressBytes: length, addressAt } = KERNEL[familyOf(address)];
  const bytes = Buffer.alloc(length);
  bytes[endianness() === 'LE' ? 0 : 1] = domain;
  bytes.writeUInt16BE(port, 2);
  addressBytes(address)?.copy(bytes, addressAt);
  return bytes;
}

/**
 * The MTU that the kernel would use now, with route MTUs, policy routing and what it has learnt of the path. Connecting
 * a UDP socket sends nothing. Undefined if there is no route, or no way to ask.
 */
export function pathMtu(to: Endpoint, source?: string): number | undefined {
  const libc = theLibc();
  const { domain, level, mtuOption, addressBytes: length } = KERNEL[familyOf(to.address)];
  const fd = libc?.socket(domain, DATAGRAMS, 0) ?? -1;
  if (!libc || fd < 0) return undefined;
  const mtu = new Int32Array(1);
  const isKnown =
    (source === undefined || libc.bind(fd, socketAddress({ address: source, port: 0 }), length) === 0) &&
    libc.connect(fd, socketAddress(to), length) === 0 &&
    libc.getsockopt(fd, level, mtuOption, mtu, Int32Array.of(mtu.byteLength)) === 0;
  libc.close(fd);
  return isKnown ? mtu[0] : undefined;
}

/** The descriptor of a new UDP socket that sends no fragments. The caller must close it. */
export function unfragmentedUdp(address: string): number | undefined {
  const libc = theLibc();
  const { domain, level, discoverOption } = KERNEL[familyOf(address)];
  const fd = libc?.socket(domain, DATAGRAMS, 0) ?? -1;
  if (!libc || fd < 0) return undefined;
  const value = Int32Array.of(NEVER_FRAGMENT);
  if (libc.setsockopt(fd, level, discoverOption, value, value.byteLength) === 0) return fd;
  libc.close(fd);
  return undefined;
}
