// The three bytes in a heartbeat's reply: flags (1), and a hash of the node's name and the note (2).
// When they change, an echo is worth its cost.
import { hash32 } from '../util/hash.ts';

const FLAG = { leaving: 1 << 16, suspects: 1 << 17, firstLead: 1 << 18 };

/** `suspects`: failures point to a fault, whether or not it has a finding yet. */
export const encodeNews = (node: string, note: Uint8Array, suspects: boolean): number =>
  (suspects ? FLAG.suspects : 0) | (hash32(`${node} ${note.join()}`) & 0xffff);

/** A lead's age changes all the time, so only its coming and going is news. */
export const withLeavingAndLeads = (news: number, leaving: boolean, leadAges: number[]): number =>
  leadAges.reduce(
    (flags, ageMs, index) => flags | (ageMs < Infinity ? FLAG.firstLead << index : 0),
    news | (leaving ? FLAG.leaving : 0),
  );

export const saysLeaving = (news: number): boolean => (news & FLAG.leaving) !== 0;

export const saysSuspects = (news: number): boolean => (news & FLAG.suspects) !== 0;

export const saysHasLeads = (news: number): boolean => news >= FLAG.firstLead;
