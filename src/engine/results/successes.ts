// The one store of what has ever worked. It holds keys, and agents tell each other of those that have a bit in the note.
import { FAMILIES, type Family, type Protocol } from '../../model/terms.ts';
import type { Path } from '../path.ts';

/** Far more than are probed at a time. */
const MOST_KEYS = 2000;
const WAYS = ['host to host', 'host to pod', 'pod to host', 'pod to pod', 'pod to own host'];

/** A pod agent has reached the API. DNS says nothing of that, since most default denies let it through. */
export const REACHED_API = 'reached the API';

export const wayKey = (way: string, protocol: Protocol, family: Family): string => `${way} ${protocol} ${family}`;
export const familyKey = (path: string, family: Family): string => `${path} ${family}`;

/** The first 32 bits of the note's list, so none may move. Two bits for each wire id follow. */
export const WAY_KEYS = WAYS.flatMap((way) =>
  (['tcp', 'udp', 'icmp'] as const).flatMap((protocol) => FAMILIES.map((family) => wayKey(way, protocol, family))),
);
const FIRST_PATH_BIT = 32;

export class Successes {
  /** The least recently passed first. */
  private readonly here = new Set<string>();
  private readonly elsewhere = new Set<string>();
  private readonly bits = new Map(WAY_KEYS.map((key, bit) => [key, bit]));

  constructor(paths: Path[]) {
    for (const { name, wireId, countsOnce } of paths) {
      const first = FIRST_PATH_BIT + 2 * wireId;
      if (countsOnce === 'path-worked') this.bits.set(name, first);
      if (countsOnce === 'family-worked')
        FAMILIES.forEach((family, index) => this.bits.set(familyKey(name, family), first + index));
    }
  }

  add(key: string): void {
    this.here.delete(key);
    this.here.add(key);
    if (this.here.size <= MOST_KEYS) return;
    // Targets come and go. What agents share is bounded, and stays.
    for (const old of this.here) if (!this.bits.has(old)) return void this.here.delete(old);
  }

  readonly workedHere = (key: string): boolean => this.here.has(key);

  workedAnywhere(key: string): boolean {
    return this.here.has(key) || this.elsewhere.has(key);
  }

  /** Agents hand this on, so that after a rolling update a fault does not look as if it had always been there. */
  encode(): Uint8Array {
    const set = [...this.bits].filter(([key]) => this.workedAnywhere(key)).map(([, bit]) => bit);
    const bytes = new Uint8Array((Math.max(-1, ...set) >> 3) + 1);
    for (const bit of set) bytes[bit >> 3]! |= 1 << (bit & 7);
    return bytes;
  }

  hear(bytes: Uint8Array): void {
    for (const [key, bit] of this.bits) if ((bytes[bit >> 3] ?? 0) & (1 << (bit & 7))) this.elsewhere.add(key);
  }
}
