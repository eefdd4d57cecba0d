// The heartbeat on the wire: 12 bytes of UDP to the echo port, and as many back. Numbers are big-endian.
//
//    0  magic "PPHB"      4  kind: 1 request, 2 reply      5  in a reply, the news (3)      8  sequence number (4)
import { randomInt } from 'node:crypto';
import type { Socket } from 'node:dgram';
import { familyOf, type Endpoint } from '../model/address.ts';
import type { Family } from '../model/terms.ts';
import { udpSocketFor } from './udp.ts';

const MAGIC = Buffer.from('PPHB').readUInt32BE();
const KIND = { request: 1, reply: 2 };
const BYTES = 12;
/** A reply to an older heartbeat is ignored. */
const REMEMBERED = 256;

/** `onReply` gets the other agent's news, and is never called if there is no reply. */
export type SendHeartbeat = (to: Endpoint, onReply: (news: number) => void) => void;

const isKind = (packet: Buffer, kind: number): boolean =>
  packet.length === BYTES && packet.readUInt32BE(0) === MAGIC && packet[4] === kind;

export const isHeartbeat = (packet: Buffer): boolean => isKind(packet, KIND.request);

/** Turns the request itself into its reply. */
export function heartbeatReply(request: Buffer, news: number): Buffer {
  request[4] = KIND.reply;
  request.writeUIntBE(news, 5, 3);
  return request;
}

/** All heartbeats of a family leave from one lasting socket, so each peer costs one conntrack entry. */
export function heartbeatSender(): SendHeartbeat {
  const sockets: Partial<Record<Family, Socket>> = {};
  const sent: ({ sequence: number; onReply: (news: number) => void } | undefined)[] = [];
  let sequence = randomInt(2 ** 32);

  const read = (packet: Buffer): void => {
    if (!isKind(packet, KIND.reply)) return;
    const place = packet.readUInt32BE(8) % REMEMBERED;
    const request = sent[place];
    if (request?.sequence !== packet.readUInt32BE(8)) return;
    sent[place] = undefined;
    request.onReply(packet.readUIntBE(5, 3));
  };

  const open = (address: string): Socket => {
    const socket = udpSocketFor(address).on('message', read).unref();
    // As when there is no free descriptor. The heartbeat goes unanswered, and the next one has a new socket.
    return socket.on('error', () => {
      if (sockets[familyOf(address)] !== socket) return;
      delete sockets[familyOf(address)];
      socket.close();
    });
  };

  return ({ address, port }, onReply) => {
    sequence = (sequence + 1) >>> 0;
    sent[sequence % REMEMBERED] = { sequence, onReply };
    const request = Buffer.alloc(BYTES);
    request.writeUInt32BE(MAGIC, 0);
    request[4] = KIND.request;
    request.writeUInt32BE(sequence, 8);
    (sockets[familyOf(address)] ??= open(address)).send(request, port, address);
  };
}
