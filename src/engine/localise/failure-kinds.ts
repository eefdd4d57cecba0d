import type { Reason } from '../../model/terms.ts';
import type { Observed } from '../evidence.ts';
import { isSilence } from '../observations.ts';

/** Failure reasons, grouped by what can cause them. One bit each, and 0 stands for a success. */
export const FAILURE = {
  silentConnect: 1,
  /** Unlike a connect, a datagram also goes unanswered when only the program is stuck. */
  silentDatagram: 2,
  refused: 4,
  noReply: 8,
  tooBig: 16,
  certificate: 32,
  serverError: 64,
  wrongAnswer: 128,
  wrongPeer: 256,
  other: 512,
};

export const SILENT = FAILURE.silentConnect | FAILURE.silentDatagram;
/** The target itself answered, and the answer was bad. */
export const BAD_ANSWER = FAILURE.tooBig | FAILURE.certificate | FAILURE.serverError | FAILURE.wrongAnswer;
/** Packets got there and back. */
export const ANSWERED = BAD_ANSWER | FAILURE.refused | FAILURE.noReply | FAILURE.wrongPeer;
export const BLOCKED = SILENT | FAILURE.refused;
/** Blocked, or sent to the wrong place. */
export const ASTRAY = BLOCKED | FAILURE.wrongPeer;
export const ANY_FAILURE = SILENT | ANSWERED | FAILURE.other;

const BY_REASON: Partial<Record<Reason, number>> = {
  refused: FAILURE.refused,
  reset: FAILURE.refused,
  no_reply: FAILURE.noReply,
  too_big: FAILURE.tooBig,
  tls: FAILURE.certificate,
  not_ready: FAILURE.serverError,
  http_status: FAILURE.serverError,
  dns_rcode: FAILURE.serverError,
  wrong_answer: FAILURE.wrongAnswer,
  wrong_peer: FAILURE.wrongPeer,
  malformed: FAILURE.wrongPeer,
};

export function failureKind(reason: Reason, { protocol, definition, failure }: Observed): number {
  if (isSilence(reason))
    return protocol === 'udp' || protocol === 'icmp' ? FAILURE.silentDatagram : FAILURE.silentConnect;
  if (reason === 'dns_rcode' && failure?.details?.rcode === 'NXDOMAIN') return FAILURE.wrongAnswer;
  if (definition.silentReasons?.includes(reason)) return FAILURE.silentDatagram;
  // A server that is stopping or overloaded hangs up on a request that it has accepted.
  if (reason === 'reset' && protocol === 'https') return FAILURE.noReply;
  return BY_REASON[reason] ?? FAILURE.other;
}
