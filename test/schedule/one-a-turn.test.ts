import { expect, test } from 'vitest';
import { oneATurn } from '../../src/schedule/one-a-turn.ts';

test('the event loop turns between any two jobs, which keep their order', async () => {
  const inTurn = oneATurn();
  const seen: string[] = [];
  await new Promise<void>((done) => {
    inTurn(() => {
      seen.push('first');
      queueMicrotask(() => seen.push('its outcome'));
      inTurn(done);
    });
    inTurn(() => seen.push('second'));
    setImmediate(() => seen.push('other work'));
  });
  expect(seen).toEqual(['first', 'its outcome', 'other work', 'second']);
});
