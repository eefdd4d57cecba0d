import { expect, test } from 'vitest';
import type { Conclusion } from '../../src/engine/explain/conclusion.ts';
import { findingsOf, track, type Tracked } from '../../src/engine/track/tracker.ts';
import { REGISTRY } from '../../src/registry.ts';

const conclusion = (cause, symptoms = ['a'], more = {}): Conclusion => ({
  cause,
  subject: 'n1',
  subjectKind: 'node',
  severity: 'critical',
  summary: '',
  evidence: [],
  next: [],
  symptoms,
  firstFailureAt: 0,
  holdMs: 2500,
  ...more,
});

/** Each phase is `[seconds, conclusions]`. Returns each distinct state that the findings went through. */
function play(...phases) {
  let tracked: Tracked[] = [];
  const states: string[] = [];
  let now = 0;
  for (const [seconds, conclusions] of phases) {
    for (const end = now + seconds * 1000; now < end; now += 500) {
      tracked = track(tracked, conclusions, REGISTRY, now, now);
      const state = findingsOf(tracked)
        .map(({ cause, severity }) => `${cause}${severity === 'warning' ? '?' : ''}`)
        .join();
      if (state !== (states.at(-1) ?? '')) states.push(state);
    }
  }
  return states;
}

const cutOff = conclusion('node_unreachable', ['a', 'b', 'c']);

test('a brief conclusion is no finding', () =>
  expect(play([2, [cutOff]], [3, []], [2, [cutOff]], [3, []])).toEqual([]));

test('a suspicion survives a short gap', () =>
  expect(play([1.5, [cutOff]], [0.5, []], [1, [cutOff]])).toEqual(['node_unreachable']));

test('a suspicion that comes back for one diagnosis is no finding', () =>
  expect(play([2, [cutOff]], [0.5, []], [0.5, [cutOff]], [2, []])).toEqual([]));

test('loss whose two likely places take turns is still named', () => {
  const loss = (subject, rival) =>
    conclusion('packet_loss', ['a'], { subject, rivals: [`packet_loss|${rival}`], lastPartialFailureAt: Infinity });
  const [here, there] = [loss('n1', 'n2'), loss('n2', 'n1')];
  expect(play([2, [here]], [2, [there]], [2, [here]])).toEqual(['packet_loss']);
});

test('a finding rides out gaps, and then clears', () =>
  expect(play([5, [cutOff]], [6, []], [1, [cutOff]], [10, []])).toEqual(['node_unreachable', '']));

test('a finding keeps the time at which it was raised', () => {
  const sure = { ...cutOff, holdMs: 0 };
  const [finding] = findingsOf(track(track([], [sure], REGISTRY, 0, 1000), [sure], REGISTRY, 5000, 6000));
  expect(finding?.since).toBe(new Date(1000).toISOString());
});

test('the last path to recover is no new fault, unless it stays down', () => {
  const straggler = conclusion('dns_down', ['a'], { firstFailureAt: 5000 });
  expect(play([5, [cutOff]], [6, [straggler]], [10, []])).toEqual(['node_unreachable', '']);
  expect(play([5, [cutOff]], [15, [straggler]])).toEqual(['node_unreachable', 'dns_down']);
});

test('a fault that is too brief is no finding, however long it is remembered', () => {
  const brief = conclusion('dns_down', ['a'], { holdMs: Infinity });
  expect(play([60, [brief]])).toEqual([]);
  expect(play([5, [brief]], [0.5, [conclusion('dns_down')]])).toEqual(['dns_down']);
});

test('a better explanation of the same failures replaces the old one at once', () =>
  expect(play([5, [conclusion('dns_down')]], [4, [cutOff]])).toEqual(['dns_down', 'node_unreachable']));

test('a finding about other failures replaces nothing', () =>
  expect(play([5, [conclusion('dns_down', ['z'])]], [4, [cutOff]])).toEqual(['dns_down', 'node_unreachable,dns_down']));

test('severity follows the evidence, but not for a moment', () => {
  const mild = { ...cutOff, severity: 'warning' };
  expect(play([5, [mild]], [1, [cutOff]], [5, [mild]])).toEqual(['node_unreachable?']);
  expect(play([5, [mild]], [5, [cutOff]], [2, [mild]])).toEqual(['node_unreachable?', 'node_unreachable']);
});

test('a restart that never ends turns critical', () => {
  const restart = conclusion('api_server_unreachable', ['a'], { severity: 'warning', escalateAfterMs: 30_000 });
  expect(play([29, [restart]])).toEqual(['api_server_unreachable?']);
  expect(play([40, [restart]])).toEqual(['api_server_unreachable?', 'api_server_unreachable']);
});

test('a partial fault is raised only once a probe has failed since it was suspected', () => {
  const lastFailedAt = (at) => [conclusion('service_proxy_broken', ['a'], { lastPartialFailureAt: at })];
  expect(play([2, []], [10, lastFailedAt(1500)])).toEqual([]);
  expect(play([2, []], [1, lastFailedAt(1500)], [9, lastFailedAt(2500)])).toEqual(['service_proxy_broken']);
});
