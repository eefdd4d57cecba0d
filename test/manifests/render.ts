// `npm run manifests`: writes the chart's generated files, and then those that are derived from the chart. Needs helm.
import { writeFileSync } from 'node:fs';
import { generatedFiles } from './generated.ts';
import { inRepo, renderedFiles } from './helm.ts';

for (const files of [generatedFiles, renderedFiles]) {
  for (const [path, text] of Object.entries(files())) {
    writeFileSync(inRepo(path), text);
    console.log(`wrote ${path}`);
  }
}
