import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FAMILIES, PROTOCOLS, REASONS } from '../../src/model/terms.ts';
import { decodeReport, encodeReport } from '../../src/peers/peer-report.ts';

const options = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 200) };
const NOW = 100_000;
const HEADER_BYTES = 6;

const attempts = fc
  .array(fc.tuple(fc.nat(19_999), fc.boolean(), fc.constantFrom(...REASONS)), { minLength: 1, maxLength: 12 })
  .map((probes) =>
    probes
      .map(([age, failed, reason]) => ({ at: NOW - age, reason: failed ? reason : undefined }))
      .sort((a, b) => a.at - b.at),
  );
const row = fc.record({
  target: fc.nat(0xffffff),
  wireId: fc.integer({ min: 1, max: 255 }),
  protocol: fc.constantFrom(...PROTOCOLS),
  family: fc.constantFrom(...FAMILIES),

  attempts,
});
const claim = fc.record({ node: fc.nat(0xffffff), causeCode: fc.nat(0xffff) });
const reportsOf = (claims: number, rows: number) =>
  fc.record({
    claims: fc.array(claim, { maxLength: claims, size: 'max' }),
    rows: fc.array(row, { maxLength: rows, size: 'max' }),
  });
const withoutTimes = (rows) => rows.map((one) => ({ ...one, attempts: one.attempts.map(({ reason }) => reason) }));
const ROW = { target: 1, wireId: 5, protocol: 'tcp', family: 'ipv4', attempts: [{ at: NOW }] } as const;

test('a report survives the echo and appended bytes, and no success is dated later than it was', () => {
  fc.assert(
    fc.property(reportsOf(24, 10), fc.uint8Array(), (report, appended) => {
      const read = decodeReport(Uint8Array.from([...encodeReport(report, 1000, NOW), ...appended]), NOW);
      expect(read).toMatchObject({ claims: report.claims, omitted: 0 });
      expect(withoutTimes(read.rows)).toEqual(withoutTimes(report.rows));
      const sent = report.rows.flatMap((one) => one.attempts);
      read.rows
        .flatMap((one) => one.attempts)
        .forEach(({ at, reason }, index) => {
          const error = at - sent[index]!.at;
          expect(Math.abs(error)).toBeLessThanOrEqual(250);
          if (!reason) expect(error).toBeLessThanOrEqual(0);
        });
    }),
    options,
  );
});

test('a stray timeout does not turn the refusals before it into silence', () => {
  const reasons = ['refused', 'refused', 'refused', 'timeout'] as const;
  const rows = [{ ...ROW, attempts: reasons.map((reason) => ({ at: NOW, reason })) }];
  const read = decodeReport(encodeReport({ claims: [], rows }, 100, NOW), NOW);
  expect(withoutTimes(read.rows)[0].attempts).toEqual(reasons);
});

test('a report fits its room, and counts what it left out', () => {
  fc.assert(
    fc.property(reportsOf(30, 40), fc.nat(800), (report, room) => {
      const bytes = encodeReport(report, room, NOW);
      expect(bytes.length).toBeLessThanOrEqual(room);
      if (room < HEADER_BYTES) return;
      const { claims, rows, omitted } = decodeReport(bytes, NOW);
      expect(claims.length + rows.length + omitted).toBe(report.claims.length + report.rows.length);
    }),
    options,
  );
});

test('rows beyond what the header can count are left out, whatever the room', () => {
  const { rows, omitted } = decodeReport(encodeReport({ claims: [], rows: Array(300).fill(ROW) }, 9000, NOW), NOW);
  expect([rows.length, omitted]).toEqual([255, 45]);
});

test('any bytes decode, to no more than they hold', () => {
  const cutShort = fc
    .tuple(reportsOf(3, 5), fc.nat(100))
    .map(([report, length]) => encodeReport(report, 1000, NOW).subarray(0, length));
  const small = fc.uint8Array({ max: 4, maxLength: 100, size: 'max' });
  fc.assert(
    fc.property(fc.oneof(fc.uint8Array(), small, cutShort), (bytes) => {
      const { claims, rows } = decodeReport(bytes, NOW);
      return rows.reduce((sum, one) => sum + 7 + one.attempts.length, claims.length * 5) <= bytes.length;
    }),
    options,
  );
});

test('a look is dated no later than it was, and one that is too old is left out', () => {
  const told = (lookedAt) => decodeReport(encodeReport({ claims: [], rows: [], lookedAt }, 100, NOW), NOW).lookedAt;
  expect(told({ host: NOW - 300, pod: NOW })).toEqual({ host: NOW - 500, pod: NOW });
  expect(told({ host: NOW - 70_000, pod: NOW - 1000 })).toEqual({ pod: NOW - 1000 });
  expect(told(undefined)).toBeUndefined();
});
