import type { Family } from '../model/terms.ts';

export const ICMP_TYPES = {
  ipv4: { request: 8, reply: 0, unreachable: 3, timeExceeded: 11 },
  ipv6: { request: 128, reply: 129, unreachable: 1, timeExceeded: 3 },
} as const;

const HEADER_BYTES = 8;
const IPV6_HEADER_BYTES = 40;

export type IcmpMessage =
  /** `tag` is the identifier and the sequence number together. */
  | { kind: 'reply'; tag: number; payload: Buffer }
  /** A router's word on a request to `destination`. */
  | { kind: 'unreachable' | 'timeExceeded'; tag: number; destination: Buffer };

function checksum(bytes: Buffer): number {
  let sum = 0;
  for (let i = 0; i < bytes.length; i += 2) sum += ((bytes[i] ?? 0) << 8) + (bytes[i + 1] ?? 0);
  while (sum > 0xffff) sum = (sum & 0xffff) + (sum >>> 16);
  return ~sum & 0xffff;
}

export function encodePing(family: Family, tag: number, payload: Buffer): Buffer {
  const packet = Buffer.allocUnsafe(HEADER_BYTES + payload.length).fill(0);
  packet[0] = ICMP_TYPES[family].request;
  packet.writeUInt32BE(tag, 4);
  packet.set(payload, HEADER_BYTES);
  // The kernel fills in ICMPv6's, which covers the addresses too.
  if (family === 'ipv4') packet.writeUInt16BE(checksum(packet), 2);
  return packet;
}

const ipv4HeaderBytes = (packet: Buffer, at: number): number => Math.max(20, ((packet[at] ?? 0) & 0xf) * 4);

/** A raw IPv4 socket delivers the IP header, and an IPv6 one does not. The result points into `packet`. */
export function decodeIcmp(family: Family, packet: Buffer): IcmpMessage | undefined {
  const types = ICMP_TYPES[family];
  const v4 = family === 'ipv4';
  const at = v4 ? ipv4HeaderBytes(packet, 0) : 0;
  const body = at + HEADER_BYTES;
  if (packet.length < body) return undefined;
  const type = packet[at];
  if (type === types.reply) return { kind: 'reply', tag: packet.readUInt32BE(at + 4), payload: packet.subarray(body) };
  if (type !== types.unreachable && type !== types.timeExceeded) return undefined;

  // An error quotes the packet that caused it.
  const quoted = body + (v4 ? ipv4HeaderBytes(packet, body) : IPV6_HEADER_BYTES);
  const quotesIcmp = v4 ? packet[body + 9] === 1 : packet[body + 6] === 58;
  if (packet.length < quoted + HEADER_BYTES || !quotesIcmp || packet[quoted] !== types.request) return undefined;
  return {
    kind: type === types.unreachable ? 'unreachable' : 'timeExceeded',
    tag: packet.readUInt32BE(quoted + 4),
    destination: v4 ? packet.subarray(body + 16, body + 20) : packet.subarray(body + 24, body + 40),
  };
}
