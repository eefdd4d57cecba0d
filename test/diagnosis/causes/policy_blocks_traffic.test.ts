import { expect, test } from 'vitest';
import { failing, findingsIn, pod, policies, verdictOn, WORKED } from '../flows.ts';

const CUT = ['policy_blocks_traffic shop/tight warning'];
const denied = (more = {}, names = {}) =>
  failing({ ...more, names: { policy: policies('denied', 'ingress', 'shop/tight'), ...names } });

test('traffic that flowed is a warning that names the policy', () =>
  expect(verdictOn(denied({ worked: WORKED }))).toEqual(CUT));

test('a policy that has always denied is nothing', () => expect(verdictOn(denied())).toEqual([]));

test('what worked for an earlier pod with the same address does not count', () => {
  const client = pod('web', 'w1', { createdAt: pod('').createdAt + 86_400_000 - 30_000 });
  expect(verdictOn(denied({ worked: WORKED }, { client }))).toEqual([]);
});

test('for clients beyond the node, the policy must have changed just then', () => {
  const incoming = { origin: 'network', reached: 'node', worked: WORKED };
  const old = policies('denied', 'ingress', 'shop/tight', 3_600_000);
  expect(verdictOn(denied(incoming, { server: pod('cart-1') }))).toEqual(CUT);
  expect(verdictOn(denied(incoming, { server: pod('cart-1'), policy: old }))).toEqual([]);
});

test("it goes to the policy's team", () =>
  expect(findingsIn(denied({ worked: WORKED }))).toMatchObject([
    { owner: { namespace: 'shop', object: { kind: 'NetworkPolicy', name: 'tight' } } },
  ]));
