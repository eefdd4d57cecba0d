import { addressText } from '../net/ip.ts';
import { GOLDEN_RATIO } from './numbers.ts';

const SLOT_BITS = 10;
const WORDS = 4;

/** All 32 bits depend on both, and the highest most of all. */
export const mix = (hash: number, word: number): number => Math.imul(hash ^ (hash >>> 15) ^ word, GOLDEN_RATIO);

export function hashAt(view: DataView, at: number, bytes: number): number {
  let hash = 0;
  for (let offset = 0; offset < bytes; offset += 4) hash = mix(hash, view.getInt32(at + offset));
  return hash;
}

/** The text of the addresses that were seen last, so that a packet seldom makes a string. */
export class AddressCache {
  private readonly words = new Int32Array(WORDS << SLOT_BITS);
  private readonly lengths = new Uint8Array(1 << SLOT_BITS);
  private readonly texts = new Array<string>(1 << SLOT_BITS).fill('');

  textAt(view: DataView, at: number, bytes: number): string {
    const slot = hashAt(view, at, bytes) >>> (32 - SLOT_BITS);
    let isKnown = this.lengths[slot] === bytes;
    for (let word = 0; 4 * word < bytes; word++) {
      const value = view.getInt32(at + 4 * word);
      if (this.words[slot * WORDS + word] !== value) isKnown = false;
      this.words[slot * WORDS + word] = value;
    }
    if (!isKnown) {
      this.lengths[slot] = bytes;
      this.texts[slot] = addressText(Buffer.from(view.buffer, view.byteOffset + at, bytes));
    }
    return this.texts[slot] ?? '';
  }
}
