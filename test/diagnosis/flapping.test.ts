import { expect, test } from 'vitest';
import { periodOf, withFlapping } from '../../src/engine/track/flapping.ts';
import { EMPTY_MEMORY, think } from '../../src/engine/think.ts';
import { evidenceOf, faultAt, meshFrom, namesOf, nodeEcho, NOW, probes } from './builders.ts';
import { REGISTRY } from '../../src/registry.ts';

/** One mark a second for w2, as three nodes see it. Returns each distinct state that the findings went through. */
function play(marks: string): string[] {
  const states = [''];
  let memory = EMPTY_MEMORY;
  for (let second = 1; second <= marks.length; second++) {
    const recent = marks.slice(Math.max(0, second - 30), second);
    const observations = ['w1', 'w3', 'cp1']
      .flatMap((source) => meshFrom(source))
      .map((echo) => ({ ...echo, ...probes(echo.node === 'w2' ? recent : '.'.repeat(recent.length)) }))
      .map((echo) => ({ ...echo, attempts: echo.attempts.map((one) => ({ ...one, at: one.at + second * 1000 })) }));
    const decision = think(evidenceOf(observations), memory, NOW + second * 1000, REGISTRY);
    memory = decision.memory;
    if (namesOf(decision).join() !== states.at(-1)) states.push(namesOf(decision).join());
  }
  return states.slice(1);
}

const quiet = (seconds: number): string => '.'.repeat(seconds);
const flaps = (count: number): string => `${quiet(12)}xxx`.repeat(count);

test('short outages become one steady finding, which clears when they stop', () => {
  expect(play(flaps(7) + quiet(5))).toEqual(['link_flapping w2']);
  expect(play(flaps(5) + quiet(70))).toEqual(['link_flapping w2', '']);
});

test('two short outages are no pattern', () => expect(play(flaps(2) + quiet(30))).toEqual([]));

test('a node that flaps and then stays down is unreachable', () => {
  const states = play(flaps(4) + 'x'.repeat(40));
  expect([states[0], states.at(-1)]).toEqual(['link_flapping w2', 'node_unreachable w2']);
});

test('one outage that was missed does not change the period', () => {
  expect(periodOf([0, 10, 20, 40, 50].map((start) => ({ start, end: start + 2 })))).toBe(10);
});

/** The flapping faults of w2, if the localiser gave these outages. Each is its start and end, in seconds from now. */
function flappingOf(pieces: number[][]) {
  const { component, scope, failureKinds, failing } = faultAt('node w2', nodeEcho('w2'));
  const outages = pieces.map(([from, to]) => {
    const [start, end] = [from, to].map((second) => NOW + second * 1000);
    return { component, scope, failureKinds, checks: [failing[0].key], start, end };
  });
  return withFlapping([], outages, evidenceOf(failing), NOW);
}

const countedOf = (pieces: number[][]) =>
  flappingOf(pieces)[0]?.fault.episodes.map(({ start, end }) =>
    [start, end].map((at) => Math.round((at - NOW) / 1000)),
  );

test('bursts a second apart are loss, and no flapping', () => {
  const burstsEvery = (seconds) => [7, 6, 5, 4, 3, 2, 1].map((count) => [-count * seconds, -count * seconds + 0.3]);
  expect([1, 5].map((seconds) => flappingOf(burstsEvery(seconds)).length)).toEqual([0, 1]);
});

test('an outage whose end is blurred into pieces counts once', () => {
  const pieces = [
    [-52, -49.6],
    [-49.5, -49.1],
    [-48.8, -48.2],
    [-32, -30.6],
    [-30.2, -29.5],
    [-29.2, -28.3],
    [-12, -9.8],
    [-8.7, -8.4],
  ];
  expect(countedOf(pieces)).toEqual([
    [-52, -48],
    [-32, -28],
    [-12, -8],
  ]);
});

test('two outages are no pattern, even if one is in two pieces', () => {
  const pieces = [
    [-32, -29.4],
    [-29.1, -28],
    [-12, -8],
  ];
  expect(countedOf(pieces)).toBeUndefined();
});

test('a link that works for only one second in three still flaps', () => {
  const pieces = [-15, -12, -9, -6, -3].map((start) => [start, start + 2]);
  expect(countedOf(pieces)).toEqual(pieces);
});
