import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeNote, encodeNote, nameCode } from '../../src/diagnosis/note.ts';
import { MAX_NOTE_BYTES } from '../../src/model/check.ts';
import { CAUSES } from '../../src/model/terms.ts';

const options = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 200) };
const reach = fc.record({ target: fc.nat(0xffff), works: fc.nat(255), fails: fc.nat(255) });

test('a note fits the echo, and survives it and any bytes that a newer agent appends', () => {
  const notes = fc.record({
    redirectWorks: fc.boolean(),
    ownCause: fc.constantFrom(undefined, ...CAUSES),
    reach: fc.array(reach, { maxLength: 40, size: 'max' }),
  });
  fc.assert(
    fc.property(notes, fc.uint8Array(), (note, appended) => {
      const bytes = encodeNote(note);
      expect(bytes.length).toBeLessThanOrEqual(MAX_NOTE_BYTES);
      expect(decodeNote(Uint8Array.from([...bytes, ...appended]))).toEqual({ ...note, reach: note.reach.slice(0, 23) });
    }),
    options,
  );
});

test('any bytes decode, to no more than they hold', () => {
  fc.assert(
    fc.property(fc.uint8Array(), (bytes) => decodeNote(bytes).reach.length * 4 <= bytes.length),
    options,
  );
});

test('every cause has a code of its own', () => {
  expect(new Set([0, ...CAUSES.map(nameCode)]).size).toBe(CAUSES.length + 1);
});
