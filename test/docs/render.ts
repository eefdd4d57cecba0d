// `npm run docs`: renews the generated tables in the reference pages.
import { writeFileSync } from 'node:fs';
import { inRepo, repoText } from '../manifests/helm.ts';
import { PAGES, withTables } from './tables.ts';

for (const path of PAGES) {
  writeFileSync(inRepo(path), await withTables(path, repoText(path)));
  console.log(`wrote ${path}`);
}
