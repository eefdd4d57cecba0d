// The echo on the wire, the same over TCP and UDP. Numbers are big-endian.
//
//    0  magic "PPRB"      4  version      5  kind: 1 request, 2 reply      6  flags (2)
//    8  length of the whole message (2)  10  nonce (6)
//   16  in a reply: variant (1), node (a length byte, then UTF-8), note (a length byte, then bytes),
//       report (a length of 2 bytes, then bytes; absent if the length is zero or missing)
//       and if it grants a stream, a number that is new at each start of the responder (4)
//       in a request for an idle stream: the seconds that it will be idle (2)
//   18  in a request: the pass that admits an agent from any address (16)
//       then zeros up to the length
//
// Flags in a request: 1 answer at the same size, 4 add a report, 8 answer smaller rather than in fragments,
// 16 go on with a bulk stream, 32 go on with an idle stream. Flags in a reply: 2 leaving.
//
// In a stream, over TCP only, the prober sends BULK_BYTES or one byte. The responder then sends as many, and closes.
//
// Every version answers every other, but a note and a report pass only between agents of one version.
// A later version may add flags, and fields after these in which zero means "absent". It never moves one.
import { randomInt } from 'node:crypto';
import { familyOf } from '../model/address.ts';
import { type EchoPayload, type Identity, MAX_NOTE_BYTES } from '../model/check.ts';
import { isOwnProtocol, PROTOCOL_VERSION } from '../peers/protocol.ts';
import { ECHO_PASS_BYTES } from './signature.ts';

const MAGIC = Buffer.from('PPRB');
const KIND = { request: 1, reply: 2 } as const;
const VARIANT = { host: 1, pod: 2 } as const;
/** In a request: answer at this same size. */
const FLAG_SAME_SIZE = 1;
/** In a reply. */
const FLAG_LEAVING = 2;
/** In a request. */
const FLAG_REPORT = 4;
/** In a request. */
const FLAG_NO_FRAGMENTS = 8;
/** In a request. */
const FLAG_BULK = 16;
const FLAG_IDLE = 32;
const HEADER_BYTES = 16;
/** The header, the variant and two length bytes. */
const NAMELESS_BYTES = HEADER_BYTES + 3;
const PASS_AT = 18;
const RESPONDER_ID_BYTES = 4;
const REPORT_LENGTH_BYTES = 2;
const MAX_NODE_BYTES = 253;

/** Requests are padded to this, which holds the longest reply: a responder never sends more than it got. */
export const REQUEST_BYTES = 400;
/** The reply of a node with no name. A request without flags may be this short, but version 1 refuses that. */
export const LEAST_REQUEST_BYTES = NAMELESS_BYTES + MAX_NOTE_BYTES;
/** A request for a report is padded to this, which makes room for it and still fits the smallest IPv6 MTU. */
export const REPORT_REQUEST_BYTES = 1000;
/** The largest jumbo frame in common use. */
export const MAX_MESSAGE_BYTES = 9216;

export type Stream = { kind: 'bulk' } | { kind: 'idle'; seconds: number };

export interface EchoRequest {
  nonce: number;
  size: number;
  sameSize: boolean;
  askForReport?: true;
  noFragments?: true;
  stream?: Stream;
  pass?: Buffer;
  isOfOtherVersion?: true;
}

export interface EchoReply {
  nonce: number;
  size: number;
  node: string;
  variant: Identity['variant'] | 'unknown';
  payload: EchoPayload;
  /** Set if it grants a stream. */
  responderId?: number;
}

/** The IP and UDP headers around a message. */
export const udpHeaderBytes = (address: string): number => (familyOf(address) === 'ipv4' ? 28 : 48);

export const newNonce = (): number => randomInt(2 ** 48 - 1);

function blank(kind: number, flags: number, size: number, nonce: number): Buffer {
  const message = Buffer.allocUnsafe(size).fill(0);
  message.set(MAGIC);
  message[4] = PROTOCOL_VERSION;
  message[5] = kind;
  message.writeUInt16BE(flags, 6);
  message.writeUInt16BE(size, 8);
  message.writeUIntBE(nonce, 10, 6);
  return message;
}

/** The length of the message that `bytes` begin with. Garbage shows from its first byte. */
export function messageLength(bytes: Buffer, kind: keyof typeof KIND): number | 'incomplete' | 'garbage' {
  for (let i = 0; i < MAGIC.length && i < bytes.length; i++) if (bytes[i] !== MAGIC[i]) return 'garbage';
  if (bytes.length < HEADER_BYTES) return 'incomplete';
  const length = bytes.readUInt16BE(8);
  if (bytes[4] === 0 || bytes[5] !== KIND[kind] || length < HEADER_BYTES || length > MAX_MESSAGE_BYTES)
    return 'garbage';
  return bytes.length < length ? 'incomplete' : length;
}

export function encodeRequest({ nonce, size, sameSize, askForReport, noFragments, stream, pass }: EchoRequest): Buffer {
  const flags =
    (sameSize ? FLAG_SAME_SIZE : 0) |
    (askForReport ? FLAG_REPORT : 0) |
    (noFragments ? FLAG_NO_FRAGMENTS : 0) |
    (stream?.kind === 'bulk' ? FLAG_BULK : 0) |
    (stream?.kind === 'idle' ? FLAG_IDLE : 0);
  const message = blank(KIND.request, flags, size, nonce);
  if (stream?.kind === 'idle') message.writeUInt16BE(stream.seconds, HEADER_BYTES);
  pass?.copy(message, PASS_AT);
  return message;
}

/** Of a request that `decodeRequest` has accepted. */
export const passIn = (message: Buffer): Buffer => message.subarray(PASS_AT, PASS_AT + ECHO_PASS_BYTES);

function streamIn(message: Buffer): { stream: Stream } | undefined {
  const flags = message.readUInt16BE(6);
  if (flags & FLAG_BULK) return { stream: { kind: 'bulk' } };
  return flags & FLAG_IDLE ? { stream: { kind: 'idle', seconds: message.readUInt16BE(HEADER_BYTES) } } : undefined;
}

export function decodeRequest(message: Buffer): EchoRequest | undefined {
  if (messageLength(message, 'request') !== message.length) return undefined;
  if (message.length < (message.readUInt16BE(6) === 0 ? LEAST_REQUEST_BYTES : REQUEST_BYTES)) return undefined;
  return {
    nonce: message.readUIntBE(10, 6),
    size: message.length,
    sameSize: (message.readUInt16BE(6) & FLAG_SAME_SIZE) !== 0,
    ...((message.readUInt16BE(6) & FLAG_REPORT) !== 0 && { askForReport: true }),
    ...((message.readUInt16BE(6) & FLAG_NO_FRAGMENTS) !== 0 && { noFragments: true }),
    ...streamIn(message),
    ...(!isOwnProtocol(message[4]) && { isOfOtherVersion: true }),
  };
}

const nodeBytesOf = (node: string): number => Math.min(Buffer.byteLength(node), MAX_NODE_BYTES);

/** Holds the longest reply of that node. */
export const shortRequestBytes = (node: string): number => LEAST_REQUEST_BYTES + nodeBytesOf(node);

/** How long a report may be, beside the longest note, in a reply that is no larger than its request. */
export function reportRoom(request: EchoRequest, node: string): number {
  if (!request.askForReport || request.stream || request.isOfOtherVersion) return 0;
  const taken = shortRequestBytes(node) + REPORT_LENGTH_BYTES;
  // A padded request must not buy more work than an ordinary one.
  return Math.max(0, Math.min(request.size, REPORT_REQUEST_BYTES) - taken);
}

/** `responderId` grants the stream that the request asks for. */
export function encodeReply(
  request: EchoRequest,
  { node, variant }: Identity,
  payload: EchoPayload,
  responderId?: number,
): Buffer {
  // A short request that was meant for another node may lack the room. The reply must still show who answered.
  const nodeBytes = Math.min(nodeBytesOf(node), request.size - NAMELESS_BYTES);
  const noteAt = NAMELESS_BYTES + nodeBytes;
  // Half a note would mean something else, so one that is too long is left out.
  const noteFits = payload.note.length <= Math.min(MAX_NOTE_BYTES, request.size - noteAt);
  const noteBytes = noteFits && !request.isOfOtherVersion ? payload.note.length : 0;
  const reportAt = noteAt + noteBytes + REPORT_LENGTH_BYTES;
  const report =
    payload.report?.length && payload.report.length <= reportRoom(request, node) ? payload.report : undefined;
  let end = report ? reportAt + report.length : noteAt + noteBytes;
  if (responderId) end = reportAt + RESPONDER_ID_BYTES;
  const message = blank(
    KIND.reply,
    payload.leaving ? FLAG_LEAVING : 0,
    request.sameSize ? request.size : end,
    request.nonce,
  );
  message[HEADER_BYTES] = VARIANT[variant];
  message[HEADER_BYTES + 1] = nodeBytes;
  message.write(node, HEADER_BYTES + 2, nodeBytes);
  message[noteAt - 1] = noteBytes;
  if (noteBytes > 0) message.set(payload.note, noteAt);
  if (report) {
    message.writeUInt16BE(report.length, reportAt - REPORT_LENGTH_BYTES);
    message.set(report, reportAt);
  }
  if (responderId) message.writeUInt32BE(responderId, reportAt);
  return message;
}

function decodeReport(rest: Buffer): Uint8Array | undefined {
  if (rest.length < REPORT_LENGTH_BYTES) return undefined;
  const length = rest.readUInt16BE(0);
  if (length === 0 || length > REPORT_REQUEST_BYTES || REPORT_LENGTH_BYTES + length > rest.length) return undefined;
  return new Uint8Array(rest.subarray(REPORT_LENGTH_BYTES, REPORT_LENGTH_BYTES + length));
}

function decodeResponderId(rest: Buffer): number {
  const isThere = rest.length >= REPORT_LENGTH_BYTES + RESPONDER_ID_BYTES && rest.readUInt16BE(0) === 0;
  return isThere ? rest.readUInt32BE(REPORT_LENGTH_BYTES) : 0;
}

/** The result shares no memory with `message`. */
export function decodeReply(message: Buffer): EchoReply | undefined {
  if (messageLength(message, 'reply') !== message.length) return undefined;
  const noteAt = NAMELESS_BYTES + (message[HEADER_BYTES + 1] ?? 0);
  const noteBytes = message[noteAt - 1];
  if (noteBytes === undefined || noteAt + noteBytes > message.length) return undefined;
  const variant = message[HEADER_BYTES];
  const isReadable = isOwnProtocol(message[4]);
  const report = isReadable ? decodeReport(message.subarray(noteAt + noteBytes)) : undefined;
  const responderId = decodeResponderId(message.subarray(noteAt + noteBytes));
  return {
    ...(responderId > 0 && { responderId }),
    nonce: message.readUIntBE(10, 6),
    size: message.length,
    node: message.toString('utf8', HEADER_BYTES + 2, noteAt - 1),
    variant: variant === VARIANT.host ? 'host' : variant === VARIANT.pod ? 'pod' : 'unknown',
    payload: {
      leaving: (message.readUInt16BE(6) & FLAG_LEAVING) !== 0,
      note:
        noteBytes > MAX_NOTE_BYTES || !isReadable
          ? new Uint8Array()
          : new Uint8Array(message.subarray(noteAt, noteAt + noteBytes)),
      ...(report && { report }),
    },
  };
}
