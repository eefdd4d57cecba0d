import { expect, test } from 'vitest';
import { healthOf } from '../../src/engine/results/health.ts';

const REASON = { x: 'timeout', '!': 'wrong_answer' };

/** One probe every half second: `.` passed, `x` failed, `!` got a bad answer. */
const health = (marks) =>
  healthOf(
    [...marks].map((mark, index) => ({ at: index * 500, reason: REASON[mark] })),
    marks.length * 500,
  );

test.each([
  ['one lost packet', '......x', 'suspect', 1],
  ['a blip', '...xxx...', 'up', 3],
  ['an outage', '...xxxxxx', 'down', 0],
  ['an outage that is over is no loss', '...xxxxxxxxxx..', 'up', 0],
  ['bad answers need no long streak', '...!!!', 'down', 0],
  ['a streak that loss explains', '.x.xx.x.xxxxxx', 'suspect', 10],
  ['a streak that it does not', '.x.xx.x.xxxxxxxxxxx', 'down', 4],
  ['a flapping path', '.xxxxxx....xxxxxx....xxxxxx..', 'up', 18],
  ['old loss', `x.x.x${'.'.repeat(60)}`, 'up', 0],
])('%s', (_name, marks, state, lost) => {
  expect(health(marks)).toMatchObject({ state, lost });
});
