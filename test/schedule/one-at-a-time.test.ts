import { expect, test } from 'vitest';
import { oneAtATime } from '../../src/engine/schedule/one-at-a-time.ts';

test('the event loop turns between any two jobs, which keep their order', async () => {
  const enqueue = oneAtATime();
  const seen: string[] = [];
  await new Promise<void>((done) => {
    enqueue(() => {
      seen.push('first');
      queueMicrotask(() => seen.push('its outcome'));
      enqueue(done);
    });
    enqueue(() => seen.push('second'));
    setImmediate(() => seen.push('other work'));
  });
  expect(seen).toEqual(['first', 'its outcome', 'other work', 'second']);
});
