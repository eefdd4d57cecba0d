import fc from 'fast-check';

export const fuzz = { numRuns: Number(process.env.FUZZ_RUNS ?? 200), seed: Number(process.env.FUZZ_SEED ?? 1) };

const debris = fc.oneof(
  fc.constantFrom(...'\n\t :-[]{},#&*!|>"\'%@', '\n  ', '<<: ', '!!binary ', '!!set ', '&a [*a]'),
  fc.string({ unit: 'binary', maxLength: 4 }),
);

/** The text with a few pieces cut out or put in. */
export const damaged = (text: string) =>
  fc
    .array(fc.tuple(fc.nat(text.length), fc.nat(12), debris), { minLength: 1, maxLength: 3 })
    .map((edits) =>
      edits.reduce((result, [at, cut, insert]) => result.slice(0, at) + insert + result.slice(at + cut), text),
    );
