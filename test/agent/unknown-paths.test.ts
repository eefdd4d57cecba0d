// Documents hold a path as any name or number. Only the registry knows which there are.
import { expect, test } from 'vitest';
import { observationsInReport } from '../../src/agent/peer-observations.ts';
import { EMPTY_MEMORY, think } from '../../src/engine/think.ts';
import { REGISTRY } from '../../src/registry.ts';
import { DOWN, evidenceOf, nodeEcho, NOW } from '../diagnosis/builders.ts';

test("a peer's row of an unknown path is skipped, and the others stay", () => {
  const row = { target: 1, protocol: 'tcp', family: 'ipv4', attempts: [{ at: NOW }] };
  const rows = [255, REGISTRY.path('pod').wireId].map((wireId) => ({ ...row, wireId }));
  const names = { target: () => ({ target: 'w3', node: 'w3' }) };
  expect(observationsInReport({ node: 'w2', variant: 'host' }, rows, names)).toMatchObject([{ path: 'pod' }]);
});

test('diagnosis leaves out an observation of an unknown path', () => {
  const decide = (observations) => think({ ...evidenceOf([]), observations }, EMPTY_MEMORY, NOW, REGISTRY);
  const failing = nodeEcho('w2', DOWN);
  expect(decide([failing]).memory.tracked).not.toEqual([]);
  expect(decide([{ ...failing, path: 'constructor' }]).memory.tracked).toEqual([]);
});
