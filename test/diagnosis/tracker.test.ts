import { expect, test } from 'vitest';
import { Tracker } from '../../src/diagnosis/tracker.ts';

const down = (key) => ({ key, state: 'down', failureAge: 0 });
const conclusion = (cause, symptoms = [down('a')], more = {}) => ({
  cause,
  subject: 'n1',
  subjectKind: 'node',
  severity: 'critical',
  summary: '',
  evidence: [],
  next: [],
  symptoms,
  ...more,
});

/** Each phase is `[seconds, conclusions]`. Returns each distinct state that the findings went through. */
function play(...phases) {
  const tracker = new Tracker();
  const states = [];
  let now = 0;
  for (const [seconds, conclusions] of phases) {
    for (const end = now + seconds * 1000; now < end; now += 500) {
      tracker.update(conclusions, now, now);
      const state = tracker
        .findings()
        .map(({ cause, severity }) => `${cause}${severity === 'warning' ? '?' : ''}`)
        .join();
      if (state !== (states.at(-1) ?? '')) states.push(state);
    }
  }
  return states;
}

const cutOff = conclusion('node_unreachable', [down('a'), down('b'), down('c')]);

test('a brief conclusion is no finding', () =>
  expect(play([2, [cutOff]], [3, []], [2, [cutOff]], [3, []])).toEqual([]));
test('a finding rides out gaps, and then clears', () =>
  expect(play([5, [cutOff]], [6, []], [1, [cutOff]], [10, []])).toEqual(['node_unreachable', '']));

test('the last path to recover is no new fault, unless it stays down', () => {
  expect(play([5, [cutOff]], [6, [conclusion('dns_down')]], [10, []])).toEqual(['node_unreachable', '']);
  expect(play([5, [cutOff]], [15, [conclusion('dns_down')]])).toEqual(['node_unreachable', '', 'dns_down']);
});

test('nor is one that a finding lets go of while it still stands', () => {
  const shrunk = conclusion('node_unreachable', [down('b')]);
  expect(play([5, [cutOff]], [6, [shrunk, conclusion('dns_down')]], [10, []])).toEqual(['node_unreachable', '']);
});

test('remembered loss is no new fault', () => {
  const remains = conclusion('service_proxy_broken', [{ key: 'z', state: 'up', failureAge: 9000 }], { holdMs: 5000 });
  expect(play([12, [remains]])).toEqual([]);
});

test('a check that has not been tried again is no finding yet: an outage too short to be named may have left it down', () => {
  const stale = conclusion('dns_down', [{ ...down('a'), failureAge: 9000 }]);
  expect(play([2, [cutOff]], [5, [stale]], [10, []])).toEqual([]);
  expect(play([2, [cutOff]], [3, [stale]], [0.5, [conclusion('dns_down')]])).toEqual(['dns_down']);
  expect(play([9, [stale]])).toEqual(['dns_down']);
});

test('a lower cause replaces its symptom at once', () =>
  expect(play([5, [conclusion('dns_down')]], [4, [cutOff]])).toEqual(['dns_down', 'node_unreachable']));

test('a restart that never ends turns critical', () => {
  expect(
    play([40, [conclusion('api_server_unreachable', undefined, { severity: 'warning', escalateAfterMs: 30_000 })]]),
  ).toEqual(['api_server_unreachable?', 'api_server_unreachable']);
});
