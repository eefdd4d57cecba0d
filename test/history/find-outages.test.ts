import { expect, test } from 'vitest';
import { findOutages } from '../../src/history/find-outages.ts';

const REASON = { x: 'timeout', '!': 'wrong_answer' };

/** One probe every half second: `.` passed, `x` failed, `!` got a bad answer. */
const downAfter = (marks) =>
  findOutages(
    [...marks].map((mark, index) => ({ at: index * 500, reason: REASON[mark] })),
    marks.length * 500,
  ).some(({ isDown }) => isDown);

test.each([
  ['one lost packet', '......x', false],
  ['a blip', '...xxx...', false],
  ['an outage', '...xxxxxx', true],
  ['an outage that is over is no loss', '...xxxxxxxxxx..', false],
  ['bad answers need no long streak', '...!!!', true],
  ['a streak that loss explains', '.x.xx.x.xxxxxx', false],
  ['a streak that it does not', '.x.xx.x.xxxxxxxxxxx', true],
  ['a flapping path', '.xxxxxx....xxxxxx....xxxxxx..', false],
  ['old loss', `x.x.x${'.'.repeat(60)}`, false],
])('%s', (_name, marks, down) => {
  expect(downAfter(marks)).toBe(down);
});
