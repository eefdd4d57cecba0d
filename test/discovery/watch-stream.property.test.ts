import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MalformedError } from '../../src/discovery/api/errors.ts';
import { watchStream } from '../../src/discovery/api/watch-stream.ts';

const runs = { numRuns: Number(process.env.FUZZ_RUNS ?? 200), seed: Number(process.env.FUZZ_SEED ?? 1) };

const event = fc
  .record({
    type: fc.constantFrom('ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK', 'ERROR'),
    object: fc.record({ note: fc.string({ unit: 'binary' }), more: fc.jsonValue({ maxDepth: 2 }) }),
  })
  .map((value) => JSON.parse(JSON.stringify(value)));
const sizes = fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1 });
const encode = (events, separator = '\n') =>
  Buffer.from(events.map((each) => JSON.stringify(each) + separator).join(''));

function parse(bytes, chunkSizes, maxBytes) {
  const events = [];
  const stream = watchStream((each) => events.push(each), maxBytes);
  try {
    for (let at = 0, turn = 0; at < bytes.length; turn++)
      stream.push(bytes.subarray(at, (at += chunkSizes[turn % chunkSizes.length])));
    stream.end();
    return { events, refused: false };
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    return { events, refused: true };
  }
}

describe('the watch stream', () => {
  it('gives the same events wherever the chunks end, also inside a character', () => {
    fc.assert(
      fc.property(fc.array(event), sizes, fc.constantFrom('\n', '\r\n', '\n\n'), (events, chunks, separator) => {
        expect(parse(encode(events, separator), chunks)).toEqual({ events, refused: false });
      }),
      runs,
    );
  });

  it('gives only whole events when it is cut short, and says that it was', () => {
    fc.assert(
      fc.property(fc.array(event), event, fc.nat(), sizes, (whole, last, cut, chunks) => {
        const tail = encode([last], '');
        const bytes = Buffer.concat([encode(whole), tail.subarray(0, 1 + (cut % (tail.length - 1)))]);
        expect(parse(bytes, chunks)).toEqual({ events: whole, refused: true });
      }),
      runs,
    );
  });

  it('treats damage alike in any chunks, and fails in no other way', () => {
    fc.assert(
      fc.property(fc.array(event), fc.uint8Array(), fc.nat(), sizes, (events, garbage, place, chunks) => {
        const good = encode(events);
        const at = place % (good.length + 1);
        const bytes = Buffer.concat([good.subarray(0, at), garbage, good.subarray(at)]);
        expect(parse(bytes, chunks)).toEqual(parse(bytes, [bytes.length]));
      }),
      runs,
    );
  });

  it('stops at the first event over the limit, and at no other', () => {
    fc.assert(
      fc.property(fc.array(event), sizes, fc.integer({ min: 40, max: 300 }), (events, chunks, limit) => {
        const over = events.findIndex((each) => encode([each], '').length > limit);
        expect(parse(encode(events), chunks, limit)).toEqual({
          events: over < 0 ? events : events.slice(0, over),
          refused: over >= 0,
        });
      }),
      runs,
    );
  });
});
