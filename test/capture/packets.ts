// Builds packets byte by byte, with none of the product's code but its address parser.
import { addressBytes } from '../../src/net/ip.ts';

export type Socket = [address: string, port: number];
export const SECRET = 'top-secret-payload';
export const FLAGS = { syn: 0x02, synAck: 0x12, reset: 0x04, resetAck: 0x14, ack: 0x10 };

export interface IpOptions {
  /** The IPv4 id, or the flow label. */
  mark?: number;
  /** IPv4 only. */
  optionWords?: number;
  /** In units of 8 bytes. With 0 it is the first of several. */
  fragment?: number;
}

export function ip(from: string, to: string, protocol: number, body: Buffer, options: IpOptions = {}): Buffer {
  const { mark = 1, optionWords = 0, fragment } = options;
  const addresses = Buffer.concat([addressBytes(from)!, addressBytes(to)!]);
  if (addresses.length === 8) {
    const head = Buffer.from([0x45 + optionWords, 0, 0, 0, mark >> 8, mark, 0, 0, 64, protocol, 0, 0]);
    head.writeUInt16BE(20 + 4 * optionWords + body.length, 2);
    if (fragment !== undefined) head.writeUInt16BE(0x2000 | fragment, 6);
    return Buffer.concat([head, addresses, Buffer.alloc(4 * optionWords, 1), body]);
  }
  const extension = Buffer.from(
    fragment === undefined ? [] : [protocol, 0, fragment >> 5, (fragment << 3) | 1, 0, 0, 0, 1],
  );
  const head = Buffer.from([0x60, 0, mark >> 8, mark, 0, 0, fragment === undefined ? protocol : 44, 64]);
  head.writeUInt16BE(extension.length + body.length, 4);
  return Buffer.concat([head, addresses, extension, body]);
}

export interface Segment extends IpOptions {
  flags: number;
  seq?: number;
  ack?: number;
  data?: string;
}

export function tcp(from: Socket, to: Socket, { flags, seq = 0, ack = 0, data = '', ...options }: Segment): Buffer {
  const head = Buffer.alloc(24, 1).fill(0, 0, 20);
  head.writeUInt16BE(from[1]);
  head.writeUInt16BE(to[1], 2);
  head.writeUInt32BE(seq >>> 0, 4);
  head.writeUInt32BE(ack >>> 0, 8);
  head.set([0x60, flags], 12);
  return ip(from[0], to[0], 6, Buffer.concat([head, Buffer.from(data)]), options);
}

export function udp(from: Socket, to: Socket, body: Buffer, options?: IpOptions): Buffer {
  const head = Buffer.alloc(8);
  [from[1], to[1], 8 + body.length].forEach((value, index) => head.writeUInt16BE(value, 2 * index));
  return ip(from[0], to[0], 17, Buffer.concat([head, body]), options);
}

/** It asks for the name `SECRET`. */
export const dnsMessage = (id: number, isResponse = false): Buffer =>
  Buffer.from([
    id >> 8,
    id,
    isResponse ? 0x81 : 1,
    0,
    0,
    1,
    0,
    0,
    0,
    0,
    0,
    0,
    SECRET.length,
    ...Buffer.from(SECRET),
    0,
    0,
    1,
    0,
    1,
  ]);

export const icmp = (from: string, to: string, type: number, code: number, quoted: Buffer): Buffer =>
  ip(from, to, from.includes(':') ? 58 : 1, Buffer.concat([Buffer.from([type, code, 0, 0, 0, 0, 0, 0]), quoted]));
