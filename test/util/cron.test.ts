import { createTask } from 'node-cron';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { onCron } from '../../src/util/cron.ts';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

beforeEach(() => void vi.useFakeTimers({ now: new Date('2030-01-01T00:00:30Z') }));
afterEach(() => void vi.useRealTimers());

it('runs at each time of the expression, until it is stopped', () => {
  const times = [];
  const cron = onCron('* * * * *', () => times.push(new Date().toISOString().slice(11, 19)));
  vi.advanceTimersByTime(3 * MINUTE);
  cron.stop();
  expect(times).toEqual(['00:01:00', '00:02:00', '00:03:00']);
  expect(vi.getTimerCount()).toBe(0);
});

it.each(['7 3-59/5 * * * *', '50,10 59,0 * * * *', '0 * * * *', '15 */5 * * *', '0 0 * * 3', '0 12 2 * *'])(
  'agrees with node-cron on %s',
  (expression) => {
    const task = createTask(expression, () => {});
    const expected = task
      .getNextRuns(30)
      .map(Number)
      .filter((time) => time <= Date.now() + 2 * DAY);
    task.destroy();
    const times = [];
    const cron = onCron(expression, () => times.push(Date.now()));
    vi.advanceTimersByTime(2 * DAY);
    cron.stop();
    expect(times.slice(0, 30)).toEqual(expected);
  },
);

it('can be stopped by its own job', () => {
  const job = vi.fn(() => cron.stop());
  const cron = onCron('* * * * * *', job);
  vi.advanceTimersByTime(MINUTE);
  expect(job).toHaveBeenCalledTimes(1);
});

it.each([-3650, -1, 1, 3650])('neither replays nor falls silent after a step of %i days', (days) => {
  const job = vi.fn();
  const cron = onCron('* * * * *', job);
  vi.setSystemTime(Date.now() + days * DAY);
  vi.advanceTimersByTime(5 * MINUTE);
  cron.stop();
  expect(job).toHaveBeenCalledTimes(5);
});
