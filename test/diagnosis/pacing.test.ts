import { expect, test } from 'vitest';
import { pacing } from '../../src/diagnosis/pacing.ts';
import { NEVER } from '../../src/model/observation.ts';
import { makePlan } from '../../src/plan/plan.ts';
import { inventoryOf, planInput } from '../support/plan-input.ts';

const { checks } = makePlan(planInput(inventoryOf(20, 'n7')));
const down = (path, protocol) => ({
  path,
  protocol,
  matters: true,
  state: 'down',
  streak: 4,
  lost: 0,
  lastLossAge: NEVER,
});

// In a large cluster a spent probe takes half a minute to come back, and the target's own outage would wait for it.
test.each([
  ['dns', 'udp', ['dns']],
  ['dns_endpoint', 'tcp', ['dns']],
  ['service_vip', 'tcp', ['apiConnect']],
  ['api_endpoint', 'https', ['apiConnect', 'apiTls']],
  ['pod', 'tcp', []],
  ['custom', 'tcp', []],
])('when %s fails over %s, untried checks draw on the budgets %j alone', (path, protocol, budgets) => {
  const hurried = checks.filter((check) => pacing('host', [down(path, protocol)], true)(check, undefined));
  expect(hurried).toEqual(checks.filter(({ budget }) => !budget || budgets.includes(budget)));
});

test('while some peers lose packets, the others are probed with the same priority', () => {
  const check = checks.find(({ path, protocol, node }) => path === 'pod' && protocol === 'tcp' && node !== 'n7');
  const echo = (node, lost) => ({
    path: 'pod',
    protocol: 'tcp',
    family: 'ipv4',
    node,
    matters: true,
    state: 'up',
    lost,
    lastLossAge: lost ? 500 : NEVER,
  });
  expect(pacing('host', [echo('a', 1), echo('b', 2)], false)(check, echo(check.node, 0))).toMatchObject({
    first: true,
  });
  expect(pacing('host', [echo('a', 1)], false)(check, echo(check.node, 0))).toBeUndefined();
});

test("a user's check that is down is spared only once the verdict is in", () => {
  const gapMs = (role, undecided) =>
    pacing('host', [], undecided)({ path: 'custom', protocol: 'tcp', role }, down('custom', 'tcp')).gapMs;
  expect(gapMs('user', true)).toBe(gapMs(undefined, true));
  expect(gapMs('user', false)).toBe(10_000);
});
