// Sockets in other network namespaces, for one process that is sealed off from the machine's network.
import { execFileSync } from 'node:child_process';
import { createSocket, type Socket } from 'node:dgram';
import { closeSync, openSync } from 'node:fs';
import koffi from 'koffi';
import { addressBytes } from '../../src/net/ip.ts';
import { theLibc } from '../../src/net/socket-options.ts';

export const libc = theLibc()!;
export const library = koffi.load(null);
const setns = library.func('int setns(int, int)');
const listen = library.func('int listen(int, int)');
export const [STREAM, DATAGRAM, RAW, NONBLOCK] = [1, 2, 3, 0x800];
const SO_REUSEADDR = [1, 2] as const;

/** `node` is the process's own namespace. */
export const shell = (script: string, namespace = 'node'): string =>
  execFileSync('env', [...(namespace === 'node' ? [] : ['ip', 'netns', 'exec', namespace]), 'bash', '-ec', script], {
    encoding: 'utf8',
  });

export const openNamespace = (name: string): number =>
  openSync(name === 'node' ? '/proc/self/ns/net' : `/run/netns/${name}`, 'r');

export function enter(namespace: number): void {
  if (setns(namespace, 0) !== 0) throw new Error('cannot enter the namespace');
}

export function socketIn(namespace: string, domain: number, type: number, protocol = 0): number {
  const [home, there] = [openNamespace('node'), openNamespace(namespace)];
  enter(there);
  const fd = libc.socket(domain, type | NONBLOCK, protocol);
  enter(home);
  for (const one of [home, there]) closeSync(one);
  return fd;
}

const domainOf = (address: string): number => (address.includes(':') ? 10 : 2);

export function sockaddr(address: string, port: number): [Buffer, number] {
  const bytes = Buffer.alloc(28);
  bytes.writeUInt16LE(domainOf(address));
  bytes.writeUInt16BE(port, 2);
  addressBytes(address)!.copy(bytes, address.includes(':') ? 8 : 4);
  return [bytes, bytes.length];
}

export const setOption = (fd: number, level: number, option: number, value: number): number =>
  libc.setsockopt(fd, level, option, Int32Array.of(value), 4);

/** On every address of both families. */
export function bound(namespace: string, type: number, port: number): number {
  const fd = socketIn(namespace, 10, type);
  setOption(fd, ...SO_REUSEADDR, 1);
  if (libc.bind(fd, ...sockaddr('::', port)) !== 0) throw new Error(`cannot take port ${port}`);
  return fd;
}

/** The kernel completes its handshakes, and nobody accepts them. */
export function tcpServer(namespace: string, port: number): number {
  const fd = bound(namespace, STREAM, port);
  listen(fd, 1024);
  return fd;
}

export function client(
  protocol: 'tcp' | 'udp',
  namespace: string,
  from: number,
  [address, port]: [string, number],
  prepare?: (fd: number) => void,
): number {
  const fd = socketIn(namespace, domainOf(address), protocol === 'tcp' ? STREAM : DATAGRAM);
  libc.bind(fd, ...sockaddr(address.includes(':') ? '::' : '0.0.0.0', from));
  prepare?.(fd);
  libc.connect(fd, ...sockaddr(address, port));
  return fd;
}

export const send = (fd: number, bytes: Buffer): number => libc.send(fd, bytes, bytes.length, 0);

/** Sends a whole IP packet as it is. */
export function sendRaw(namespace: string, to: string, packet: Buffer): void {
  const fd = socketIn(namespace, domainOf(to), RAW, 255);
  libc.connect(fd, ...sockaddr(to, 0));
  if (send(fd, packet) < 0) throw new Error(`cannot send to ${to}`);
  libc.close(fd);
}

/** Sends each query back as its own answer. */
export function dnsServer(namespace: string, port: number, delayMs = 0): Socket {
  const socket = createSocket('udp6').bind({ fd: bound(namespace, DATAGRAM, port) });
  return socket.on('message', (query, from) => {
    query[2] |= 0x80;
    setTimeout(() => socket.send(query, from.port, from.address), delayMs);
  });
}
