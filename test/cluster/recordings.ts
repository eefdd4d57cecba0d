import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLUSTER, NODES, run } from './lab.ts';

/** If SAVE_RECORDINGS names a folder, writes each host agent's recording there, as NAME.NODE.json. */
export async function saveRecordings(name) {
  const folder = process.env.SAVE_RECORDINGS;
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  for (const node of NODES) {
    const recording = await run(CLUSTER, [
      'node',
      node,
      'curl',
      '-sSf',
      '-m',
      '30',
      'http://127.0.0.1:9473/v1/recording',
    ]);
    writeFileSync(join(folder, `${name}.${node}.json`), recording);
  }
}
