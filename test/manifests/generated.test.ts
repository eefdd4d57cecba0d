import { expect, test } from 'vitest';
import { generatedFiles } from './generated.ts';
import { repoText } from './helm.ts';

test.each(Object.entries(generatedFiles()))('%s is current: run `npm run manifests`', (path, text) => {
  expect(repoText(path)).toBe(text);
});
