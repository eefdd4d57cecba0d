// Incidents that were recorded in the lab, diagnosed again. pack.ts makes the files.
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { openRecording } from '../../src/recording/open.ts';
import { replay } from '../../src/recording/replay.ts';

/** For each FAULT.json.gz, the findings at its end, as `cause subject`. */
const EXPECTED = {};

const folder = fileURLToPath(new URL('.', import.meta.url));

test('each recording has its expected findings listed', () => {
  const files = readdirSync(folder).filter((file) => file.endsWith('.json.gz'));
  expect(files.map((file) => file.replace('.json.gz', '')).sort()).toEqual(Object.keys(EXPECTED).sort());
});

test.each(Object.entries(EXPECTED))('%s', async (fault, expected) => {
  const { findings } = replay(await openRecording(`${folder}${fault}.json.gz`));
  expect(findings.map(({ cause, subject }) => `${cause} ${subject}`).sort()).toEqual(expected.toSorted());
});
