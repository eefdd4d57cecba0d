import { expect, test } from 'vitest';
import cause from '../../../src/paths/new-pods/new_pods_get_no_network.ts';
import { evidenceOf, nodeStatus, watched } from '../builders.ts';

function findings(more, nodes = []) {
  const failure = {
    node: 'w2',
    pods: ['shop/web-1'],
    failures: 4,
    spanMs: 40_000,
    message: 'no IP addresses',
    ...more,
  };
  return cause.withoutProbes(evidenceOf([], { inventory: { ...watched({ sandboxFailures: [failure] }), nodes } }));
}

test('names the node and quotes the plugin', () =>
  expect(findings({})).toMatchObject([
    { subject: 'w2', holdMs: 0, summary: expect.stringContaining('says: no IP addresses') },
  ]));

test("a plugin's restart is too short, and a new node has time", () => {
  expect(findings({ spanMs: 25_000 })).toEqual([]);
  expect(findings({}, [nodeStatus('w2', { createdAt: '2026-01-01T11:58:00Z' })])).toMatchObject([{ holdMs: Infinity }]);
});
