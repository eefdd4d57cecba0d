import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SizeSearch } from '../../src/paths/mesh/mtu-search.ts';
import { FUZZ, seededRandom } from './probing.ts';

const SMALLEST = 428;
/** 15% lost each way. */
const ROUND_TRIP = 0.85 ** 2;

function searched(full: number, passes: (size: number, round: number) => boolean) {
  const search = new SizeSearch(SMALLEST, full);
  let packets = 0;
  for (let round = 0, sizes = search.next(); sizes.length > 0; round++, sizes = search.next()) {
    packets += sizes.length;
    for (const size of sizes) if (passes(size, round)) search.passed(size);
  }
  return { convicted: search.convicted, largest: search.largest, packets };
}

const path = fc
  .integer({ min: 576, max: 9216 })
  .chain((full) => fc.tuple(fc.constant(full), fc.integer({ min: SMALLEST, max: full - 1 })));

test('finds any limit exactly, in a bounded number of packets', () => {
  fc.assert(
    fc.property(path, ([full, limit]) => {
      const result = searched(full, (size) => size <= limit);
      expect(result).toMatchObject({ convicted: true, largest: limit });
      expect(result.packets).toBeLessThan(100);
    }),
    FUZZ,
  );
});

test('a path that dies in mid-search is not blamed on size', () => {
  fc.assert(
    fc.property(fc.nat(4), (diesAt) => {
      expect(searched(1500, (size, round) => round < diesAt && size < 1500).convicted).toBe(false);
    }),
    FUZZ,
  );
});

test('random loss does not pass for a limit', () => {
  const random = seededRandom(FUZZ.seed);
  const verdicts = Array.from({ length: 20_000 }, () => searched(1500, () => random() < ROUND_TRIP));
  expect(verdicts.filter(({ convicted }) => convicted).length).toBeLessThanOrEqual(2);
});

test('random loss seldom hides a real limit', () => {
  const random = seededRandom(FUZZ.seed);
  const verdicts = Array.from({ length: 2000 }, () => searched(1500, (size) => size <= 1400 && random() < ROUND_TRIP));
  expect(verdicts.filter(({ convicted, largest }) => convicted && largest === 1400).length).toBeGreaterThan(1940);
  expect(Math.max(...verdicts.map(({ packets }) => packets))).toBeLessThanOrEqual(132);
});
