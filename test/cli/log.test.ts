import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { jsonLog } from '../../src/cli/log.ts';

test('a stuck reader costs little memory, and is told how many lines it missed', async () => {
  const stream = new PassThrough();
  const log = jsonLog(stream);
  for (let line = 0; line < 5000; line++) log('info', 'noise', { text: 'x'.repeat(1000) });
  expect(stream.writableLength).toBeLessThan(1.1 * 2 ** 20);

  let text = '';
  stream.on('data', (chunk) => (text += chunk));
  await expect.poll(() => text, { timeout: 20_000 }).toContain('log_lines_dropped');
  const lines = text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines.pop().lines + lines.length).toBe(5000);
});
