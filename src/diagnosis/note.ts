import { MAX_NOTE_BYTES } from '../model/check.ts';
import { hash32 } from '../util/hash.ts';
import { CAUSES, type Cause, type Family } from '../model/terms.ts';

// What an agent tells those who probe it. Bytes: flags (1), cause (2), count (1), then for each target
// its name (2), the layers that work (1) and those that fail (1). Names and causes are 16-bit hashes.

export const LAYERS = ['node', 'pod', 'mtu', 'api'] as const;
export type Layer = (typeof LAYERS)[number];

export interface Note {
  /** This agent reaches the API server on its own node's redirect port. */
  redirectWorks: boolean;
  /** What the node has found to be wrong with itself. */
  ownCause?: Cause;
  reach: Reach[];
}

export interface Reach {
  target: number;
  works: number;
  fails: number;
}

const HEADER_BYTES = 4;
const REACH_BYTES = 4;

export const nameCode = (name: string): number => hash32(name) & 0xffff;
export const layerBit = (layer: Layer, family: Family): number =>
  1 << (2 * LAYERS.indexOf(layer) + (family === 'ipv6' ? 1 : 0));

export function encodeNote({ redirectWorks, ownCause, reach }: Note): Uint8Array {
  const entries = reach.slice(0, (MAX_NOTE_BYTES - HEADER_BYTES) / REACH_BYTES);
  const pair = (code: number): number[] => [code >> 8, code & 0xff];
  return Uint8Array.from([
    redirectWorks ? 1 : 0,
    ...pair(ownCause ? nameCode(ownCause) : 0),
    entries.length,
    ...entries.flatMap(({ target, works, fails }) => [...pair(target), works, fails]),
  ]);
}

/** Any bytes will do: what is cut short or unknown is left out. */
export function decodeNote(bytes: Uint8Array): Note {
  const at = (index: number): number => bytes[index] ?? 0;
  const pairAt = (index: number): number => (at(index) << 8) | at(index + 1);
  const count = Math.min(at(3), Math.max(0, Math.floor((bytes.length - HEADER_BYTES) / REACH_BYTES)));
  return {
    redirectWorks: (at(0) & 1) === 1,
    ownCause: pairAt(1) === 0 ? undefined : CAUSES.find((cause) => nameCode(cause) === pairAt(1)),
    reach: Array.from({ length: count }, (_, index) => {
      const start = HEADER_BYTES + index * REACH_BYTES;
      return { target: pairAt(start), works: at(start + 2), fails: at(start + 3) };
    }),
  };
}
