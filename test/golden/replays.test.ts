import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { openRecording, replay, replayText } from './product.ts';

const folder = fileURLToPath(new URL('../recordings/', import.meta.url));
const faults = readdirSync(folder).flatMap((file) => /^(.+)\.json\.gz$/.exec(file)?.[1] ?? []);

test.each(faults)('the replay of %s', async (fault) => {
  const text = replayText(replay(await openRecording(`${folder}${fault}.json.gz`)));
  await expect(text).toMatchFileSnapshot(`replays/${fault}.txt`);
});
