import { expect, test } from 'vitest';
import ofNode from '../../../src/paths/new-pods/new_pods_get_no_network.ts';
import cause from '../../../src/paths/new-pods/pod_gets_no_network.ts';
import { evidenceOf, watched } from '../builders.ts';

test("a pod's own failure is a warning about that pod, and nothing about its node", () => {
  const failure = { node: 'w2', pods: ['shop/web-1'], failures: 4, spanMs: 40_000, message: 'no such network' };
  const sandboxFailures = [{ ...failure, isOwnFault: true, contrast: 'blog/db-0' }];
  const evidence = evidenceOf([], { inventory: watched({ sandboxFailures }) });
  expect(cause.withoutProbes(evidence)).toMatchObject([
    {
      subject: 'shop/web-1',
      severity: 'warning',
      owner: { namespace: 'shop', object: { kind: 'Pod', name: 'web-1' } },
      evidence: expect.arrayContaining(['blog/db-0 got its network on w2 meanwhile']),
    },
  ]);
  expect(ofNode.withoutProbes(evidence)).toEqual([]);
});
