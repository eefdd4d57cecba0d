import { expect, test } from 'vitest';
import { failingFlowOf, isSettled, takeKind } from '../../src/agent/flow-case.ts';

const caseOf = (client = '10.2.4.9') => ({
  record: {
    key: client,
    times: [],
    latest: { at: 0, client, destination: { address: '10.3.7.7', port: 80 }, backend: { address: '10.2.5.9' } },
  },
  failure: { since: 0 },
});

function look(one, second, { failedAt = second, backend = 'absent', revision = 1, others = [] } = {}) {
  one.record.latest.at = failedAt * 1000;
  Object.assign(one, { lookedAt: second * 1000, failedAt: failedAt * 1000, names: { service: { backend, revision } } });
  takeKind(one, 'stale_rule', others);
  return isSettled(one);
}

test('a rule is stale once its flow has gone on failing for 14 s after the API said so', () => {
  const one = caseOf();
  expect([look(one, 0), look(one, 9), look(one, 18, { revision: 2 })]).toEqual([false, false, true]);
});

test('a proxy that has caught up never settles', () => {
  const one = caseOf();
  expect([look(one, 0), look(one, 9, { failedAt: 5 }), look(one, 18, { failedAt: 5 })]).toEqual([false, false, false]);
});

test('a backend whose readiness comes and goes never settles', () => {
  const one = caseOf();
  const settled = [0, 9, 18, 27].map((second) => look(one, second, { backend: 'not_ready', revision: second }));
  expect(settled).not.toContain(true);
});

test.each([
  ['was answered', { answered: { at: 4000 } }],
  ['went untried', { times: [-1, -1000, -17_000] }],
])('a backend that %s between its failures may be an address that a rollout uses again', (_, record) => {
  const one = caseOf();
  Object.assign(one.record, record);
  expect([0, 9, 18, 27].map((second) => look(one, second, { revision: second }))).not.toContain(true);
});

test("the silence of a server's node that samples counts for less", () => {
  const seesAt = (share) => {
    const word = { node: 'w2', at: 0, share, passed: [], failed: [], incoming: {} };
    const one = { ...caseOf(), names: { server: { kind: 'pod', node: 'w2' } }, words: [word] };
    return failingFlowOf(one, share, 0).atServer.sees;
  };
  expect([seesAt(1), seesAt(0.25), seesAt(0)]).toEqual([1, expect.closeTo(0.42, 2), 0]);
});

test('clients that each live for a moment settle a rule together', () => {
  const others = [1, 2, 3].map((last) => caseOf(`10.2.4.${last}`));
  expect(others.map((one, index) => look(one, 8 * index, { others }))).toEqual([false, false, true]);
});
