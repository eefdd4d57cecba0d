// `npm run manifests`: writes the files that are derived from the chart. Needs helm on PATH.
import { writeFileSync } from 'node:fs';
import { inRepo, renderedFiles } from './helm.ts';

for (const [path, text] of Object.entries(renderedFiles())) {
  writeFileSync(inRepo(path), text);
  console.log(`wrote ${path}`);
}
