import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { runGate, wantsColour } from '../../src/cli/gate.ts';
import { finding } from '../views/samples.ts';
import { captureOutput } from './status-api.ts';

// Pauses take no time, and move the clock instead.
const clock = vi.hoisted(() => ({ now: 0 }));
vi.mock('node:timers/promises', () => ({ setTimeout: async (ms) => void (clock.now += ms) }));
beforeEach(() => void vi.spyOn(performance, 'now').mockImplementation(() => clock.now));
afterEach(() => void vi.restoreAllMocks().unstubAllEnvs());

const ok = { status: 'ok', settled: true, findings: [] };
const warning = { status: 'warning', settled: true, findings: [finding({ severity: 'warning' })] };
const failing = { status: 'failing', settled: false, findings: [finding()] };
const unsettled = { ...ok, settled: false };
const unknown = { ...ok, status: 'unknown' };
const unreachable = new Error('no API');

/** The last of `looks` repeats. */
async function gate(looks, options = {}) {
  const output = captureOutput();
  let taken = 0;
  const look = async () => {
    const next = looks[Math.min(taken++, looks.length - 1)];
    if (next instanceof Error) throw next;
    return next;
  };
  const code = await runGate({ look, text: ({ status }) => `${status}\n`, waitMs: undefined, json: false, ...options });
  return { code, taken, ...output };
}

test.each([
  ['ok', [ok], 0, 1],
  ['a warning', [warning], 0, 1],
  ['failing', [failing, ok], 1, 1],
  ['no answer', [unreachable, ok], 2, 1],
  ['failures that pass', [unknown, unsettled, ok], 0, 3],
  ['failures that get a finding', [unsettled, failing], 1, 2],
  ['failures that never settle', [unsettled], 2, 31],
])('without --wait: %s', async (_, looks, code, taken) => {
  expect(await gate(looks)).toMatchObject({ code, taken });
});

test('with --wait it goes on through trouble, with progress on stderr and only the end on stdout', async () => {
  const { code, stdout, stderr } = await gate([unreachable, failing, failing, unsettled, ok], { waitMs: 60_000 });
  expect([code, stdout]).toEqual([0, 'ok\n']);
  expect(stderr).toMatch(/^waiting, 60 s left: no API\n.*node_unreachable.*\n.*looked into\n$/);
});

test.each([
  [failing, 1],
  [unsettled, 2],
  [unreachable, 2],
])('when the wait is over, the last look counts (%#)', async (last, code) => {
  expect(await gate([failing, last], { waitMs: 5000 })).toMatchObject({ code, taken: 6 });
});

test('--json prints one document, even with no answer', async () => {
  expect(JSON.parse((await gate([unsettled, failing], { json: true })).stdout)).toEqual(failing);
  expect(JSON.parse((await gate([unreachable], { json: true })).stdout)).toMatchObject({
    status: 'unknown',
    error: 'no API',
  });
});

test.each([
  [true, '', true],
  [true, '1', false],
  [undefined, '', false],
])('terminal %s, NO_COLOR "%s": colour %s', (isTTY, noColour, expected) => {
  vi.spyOn(process, 'stdout', 'get').mockReturnValue({ isTTY });
  vi.stubEnv('NO_COLOR', noColour).stubEnv('TERM', 'xterm');
  expect(wantsColour()).toBe(expected);
});
