import { expect, test } from 'vitest';
import { pacing } from '../../src/diagnosis/pacing.ts';
import { NEVER } from '../../src/model/observation.ts';
import { makePlan } from '../../src/plan/plan.ts';
import { inventoryOf, planInput } from '../support/plan-input.ts';

const { checks } = makePlan(planInput(inventoryOf(20, 'n7')));
const readyz = checks.find(({ path, protocol }) => path === 'service_vip' && protocol === 'https');
const down = (path, protocol) => ({ path, protocol, matters: true, state: 'down', streak: 4, lost: 0, lastLossAge: NEVER });

test('a DNS outage does not make the fleet send its untried TLS requests; a failing API server does', () => {
  expect(pacing([down('dns', 'udp')], true)(readyz, undefined)).toBeUndefined();
  expect(pacing([down('api_endpoint', 'https')], true)(readyz, undefined)).toMatchObject({ first: false });
});

test('while some peers lose packets, the others are probed with the same priority', () => {
  const check = checks.find(({ path, protocol, node }) => path === 'pod' && protocol === 'tcp' && node !== 'n7');
  const echo = (node, lost) => ({ path: 'pod', protocol: 'tcp', family: 'ipv4', node, matters: true, state: 'up', lost, lastLossAge: lost ? 500 : NEVER });
  expect(pacing([echo('a', 1), echo('b', 2)], false)(check, echo(check.node, 0))).toMatchObject({ first: true });
  expect(pacing([echo('a', 1)], false)(check, echo(check.node, 0))).toBeUndefined();
});

test("a user's check that is down is spared only once the verdict is in", () => {
  const gapMs = (role, undecided) => pacing([], undecided)({ path: 'custom', protocol: 'tcp', role }, down('custom', 'tcp')).gapMs;
  expect(gapMs('user', true)).toBe(gapMs(undefined, true));
  expect(gapMs('user', false)).toBe(10_000);
});
