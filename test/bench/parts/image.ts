// The image's size against the released one, both built by the lab from the same stand-ins for the Node images.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from '../../cluster/lab.ts';
import { row, type Row } from '../table.ts';

function sizesOf(tree: string): number[] {
  const output = execFileSync(join(ROOT, 'test/lab/cluster'), ['size', tree], { encoding: 'utf8' });
  return output.trim().split(' ').map(Number);
}

/** The build fetches packages, so this part runs outside the sealed namespaces. It runs no agent. */
export function image(releasedTree: string): Row[] {
  const [before, today] = [sizesOf(releasedTree), sizesOf(ROOT)];
  return ['unpacked', 'compressed'].map((form, index) =>
    row(`Image ${form}, against the release`, today[index] / before[index], 'times', {
      atMost: 1.05,
      note: `${Math.round(today[index] / 1e6)} against ${Math.round(before[index] / 1e6)} MB`,
    }),
  );
}
