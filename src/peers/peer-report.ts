// What an agent has seen lately, sent after the note when an echo asks for it. Numbers are big-endian.
//
//   header  number of claims (1), number of rows (1), rows left out (2), and for the host and the pod agent the age of
//           its last look (1 each) in quarters of a second, or 255
//   claim   node (3), cause (2)
//   row     target (3), path (1), flags (1), first reason (1), length (1), then one byte for each probe
//   flags   the protocol in the low three bits; 8 IPv6
//   probe   80 if it was slow or 160 if it failed, plus its age in quarters of a second. A byte from 240 on is no probe:
//           it gives the reason of the failures that follow.
//
// Names are hashes, and a path is its wire id. Protocols and reasons are positions in the lists of model/terms.ts.
import type { Attempt } from '../model/observation.ts';
import { PROTOCOLS, REASONS, VARIANTS, type Family, type Protocol, type Reason, type Variant } from '../model/terms.ts';
import { hash32 } from '../util/hash.ts';

export interface ReportRow {
  target: number;
  wireId: number;
  protocol: Protocol;
  family: Family;

  /** On the clock of whoever holds the report. */
  attempts: readonly Attempt[];
}

export interface PeerReport {
  claims: { node: number; causeCode: number }[];
  rows: ReportRow[];
  /** See `Look`. On the clock of whoever holds the report. */
  lookedAt?: Partial<Record<Variant, number>>;
  /** The claims and rows that did not fit. */
  omitted: number;
}

const BYTES = { counts: 4, header: 6, claim: 5, row: 7 };
const FLAG = { protocol: 7, ipv6: 8 };
/** The ages that fit in a probe's byte, for each of its three results. */
const AGES = 80;
const RESULT = { passed: 0, slow: AGES, failed: 2 * AGES };
const NEW_REASON = 3 * AGES;
const NO_LOOK = 255;
const TICK_MS = 250;
const MOST = { claims: 24, rows: 255, attempts: 12, ageMs: AGES * TICK_MS };

/** Three bytes, so that two of 300 nodes rarely share one. */
export const targetCode = (name: string): number => hash32(name) & 0xffffff;

function byteOf({ at, reason, slow }: Attempt, now: number): number {
  const age = Math.floor(Math.max(0, now - at) / TICK_MS);
  if (reason) return RESULT.failed + age;
  return (slow ? RESULT.slow : RESULT.passed) + age;
}

function attemptOf(byte: number, reason: Reason, now: number): Attempt {
  // As early as it can have been, so that a success never disproves a fault that began after it.
  const at = now - ((byte % AGES) + 1) * TICK_MS;
  if (byte >= RESULT.failed) return { at, reason };
  return byte >= RESULT.slow ? { at, slow: true } : { at };
}

/** Each failure keeps its own reason. One stray timeout among refusals must not make a live node look silent. */
function probeBytes(attempts: Attempt[], first: Reason, now: number): number[] {
  let current = first;
  return attempts.flatMap((attempt) => {
    if (!attempt.reason || attempt.reason === current) return byteOf(attempt, now);
    current = attempt.reason;
    return [NEW_REASON + REASONS.indexOf(current), byteOf(attempt, now)];
  });
}

function attemptsIn(bytes: Uint8Array, first: Reason, now: number): Attempt[] {
  let current = first;
  const attempts: Attempt[] = [];
  for (const byte of bytes) {
    if (byte < NEW_REASON) attempts.push(attemptOf(byte, current, now));
    else current = REASONS[byte - NEW_REASON] ?? 'other';
  }
  return attempts.slice(-MOST.attempts);
}

/** Takes the rows in their order for as long as they fit in `room`, and counts the rest. */
export function encodeReport(
  { claims, rows, lookedAt }: Omit<PeerReport, 'omitted'>,
  room: number,
  now: number,
): Uint8Array {
  if (room < BYTES.header) return new Uint8Array();
  const bytes = Buffer.alloc(room);
  let at = BYTES.header;
  const told = claims.slice(0, Math.min(MOST.claims, Math.floor((room - at) / BYTES.claim)));
  for (const { node, causeCode } of told) at = bytes.writeUInt16BE(causeCode, bytes.writeUIntBE(node, at, 3));

  let written = 0;
  let omitted = claims.length - told.length;
  for (const row of rows) {
    const attempts = row.attempts.slice(-MOST.attempts).filter((attempt) => now - attempt.at < MOST.ageMs);
    if (attempts.length === 0) continue;
    const first = attempts.find(({ reason }) => reason)?.reason ?? 'other';
    const probes = probeBytes(attempts, first, now);
    if (written === MOST.rows || at + BYTES.row + probes.length > room) {
      omitted++;
      continue;
    }
    at = bytes.writeUIntBE(row.target, at, 3);
    bytes[at++] = row.wireId;
    bytes[at++] = PROTOCOLS.indexOf(row.protocol) | (row.family === 'ipv6' ? FLAG.ipv6 : 0);
    bytes[at++] = REASONS.indexOf(first);
    bytes[at++] = probes.length;
    for (const byte of probes) bytes[at++] = byte;
    written++;
  }
  bytes.set([told.length, written]);
  bytes.writeUInt16BE(Math.min(omitted, 0xffff), 2);
  const ageOf = (time = -Infinity): number => Math.min(Math.ceil(Math.max(0, now - time) / TICK_MS), NO_LOOK);
  bytes.set(
    VARIANTS.map((variant) => ageOf(lookedAt?.[variant])),
    BYTES.counts,
  );
  return bytes.subarray(0, at);
}

/** Any bytes will do: what is cut short or unknown is left out. */
export function decodeReport(received: Uint8Array, now: number): PeerReport {
  const bytes = Buffer.from(received);
  const report: PeerReport = { claims: [], rows: [], omitted: 0 };
  if (bytes.length < BYTES.header) return report;
  const [claims = 0, rows = 0] = bytes;
  report.omitted = bytes.readUInt16BE(2);
  VARIANTS.forEach((variant, index) => {
    const age = bytes.readUInt8(BYTES.counts + index);
    if (age !== NO_LOOK) (report.lookedAt ??= {})[variant] = now - age * TICK_MS;
  });
  let at = BYTES.header;
  for (let index = 0; index < claims && at + BYTES.claim <= bytes.length; index++, at += BYTES.claim) {
    report.claims.push({ node: bytes.readUIntBE(at, 3), causeCode: bytes.readUInt16BE(at + 3) });
  }
  for (let index = 0; index < rows && at + BYTES.row <= bytes.length; index++) {
    const target = bytes.readUIntBE(at, 3);
    const [wireId = 0, flags = 0, reasonIndex = 0, count = 0] = bytes.subarray(at + 3);
    const probes = bytes.subarray(at + BYTES.row, at + BYTES.row + count);
    at += BYTES.row + count;
    const [protocol, reason] = [PROTOCOLS[flags & FLAG.protocol], REASONS[reasonIndex]];
    if (!protocol || !reason || probes.length < count) continue;
    const attempts = attemptsIn(probes, reason, now);
    report.rows.push({ target, wireId, protocol, attempts, family: flags & FLAG.ipv6 ? 'ipv6' : 'ipv4' });
  }
  return report;
}
