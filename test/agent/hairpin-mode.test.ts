import { expect, test } from 'vitest';
import { HairpinMode } from '../../src/paths/api/hairpin-mode.ts';

const own = (lastOkAt) => ({ check: { path: 'hairpin' }, lastOkAt });
const other = (lastOkAt) => ({ check: { path: 'api_endpoint', role: 'redirect' }, lastOkAt });

test('it applies while the pod agent gets through, and for 60 s after', () => {
  const mode = new HairpinMode();
  expect(
    [
      [false, 0],
      [true, 1000],
      [false, 60_000],
      [false, 62_000],
    ].map(([says, now]) => mode.applies([], 'host', says, now)),
  ).toEqual([false, true, true, false]);
});

test("the host's own success proves nothing; the pod's does", () => {
  expect(['host', 'pod'].map((variant) => new HairpinMode().applies([own(0)], variant, false, 1))).toEqual([
    false,
    true,
  ]);
});

test("other nodes' redirects decide where there is no pod agent, and keep a vanished redirect a fault", () => {
  expect([undefined, false].map((says) => new HairpinMode().applies([other(0)], 'host', says, 1))).toEqual([
    true,
    false,
  ]);
  const mode = new HairpinMode();
  mode.applies([], 'host', true, 0);
  expect([50_000, 100_000, 150_000].map((now) => mode.applies([other(now)], 'host', false, now))).toEqual([
    true,
    true,
    true,
  ]);
});

test('a pod agent that is being replaced is waited for, unless the cluster runs none', () => {
  const mode = new HairpinMode();
  expect([0, 29_000, 31_000].map((now) => mode.expectsPod(false, true, now))).toEqual([true, true, false]);
  expect(mode.expectsPod(true, true, 32_000)).toBe(true);
  expect(mode.expectsPod(false, true, 90_000)).toBe(true);
  expect(new HairpinMode().expectsPod(false, false, 0)).toBe(false);
});
