import fc from 'fast-check';
import { expect, test } from 'vitest';
import { whatChanged } from '../../src/engine/explain/what-changed.ts';
import { networkStateSchema, ENTRY_KINDS, MOST_CHANGES } from '../../src/model/network-state.ts';
import { read } from '../../src/model/schema-parts.ts';
import { FUZZ } from '../probes/probing.ts';

test('what is no state is refused', () => {
  for (const json of [null, 'state', [], {}, { entries: 5 }]) expect(read(networkStateSchema, json)).toBeUndefined();
});

test('lists and text are bounded, and what is not understood is left out', () => {
  const change = { kind: 'mtu', key: 'x'.repeat(9999), after: '\x1b[2J', ageMs: 1, precisionMs: 1 };
  const state = read(networkStateSchema, {
    entries: [{ kind: 'newer', key: 'a', value: 'b' }],
    changes: Array(9999).fill(change),
    drops: [{ counter: 'a', count: -1 }],
    omitted: 'many',
  });
  expect(state).toMatchObject({ entries: [], drops: [], omitted: {}, dropsOverMs: 0 });
  expect(state?.changes).toHaveLength(MOST_CHANGES);
  expect(state?.changes[0]).toMatchObject({ key: `${'x'.repeat(97)}...`, after: '?[2J' });
});

test('whatever peers send gives a few plain lines', () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('default', '10.0.0.0/999', '::/0', '10.0.0.0/8', 'dev a', 'via 10.0.0.1 dev a', 'via ::1'),
  );
  const kind = fc.constantFrom(...ENTRY_KINDS);
  const peer = fc
    .record({
      entries: fc.array(fc.oneof(fc.record({ kind, key: text, value: text }), fc.jsonValue())),
      changes: fc.array(fc.record({ kind, key: text, after: text, ageMs: fc.double(), precisionMs: fc.double() })),
      drops: fc.array(fc.record({ counter: text, count: fc.double() })),
      dropsOverMs: fc.double(),
    })
    .map((json) => ({ node: 'w1', state: read(networkStateSchema, json)! }));
  fc.assert(
    fc.property(peer, fc.array(peer, { maxLength: 2 }), (own, healthy) => {
      const lines = whatChanged({ ...own, healthy, firstFailureAgeMs: 0 });
      expect(lines.length).toBeLessThanOrEqual(6);
      expect(lines.join('')).not.toMatch(/\p{Cc}/u);
    }),
    FUZZ,
  );
});
