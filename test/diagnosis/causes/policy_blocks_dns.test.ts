import { expect, test } from 'vitest';
import { cart, failing, policies, toOutside, verdictOn, WORKED } from '../flows.ts';

const policy = policies('denied', 'egress', 'shop/tight');
const lookup = failing({
  protocol: 'udp',
  destination: { address: '10.3.0.10', port: 53 },
  backend: undefined,
  reached: 'node',
  names: { server: undefined, service: cart({ name: 'kube-dns' }), policy },
});

test('a policy that denies cluster DNS is a warning, though no lookup has ever worked', () =>
  expect(verdictOn(lookup)).toEqual(['policy_blocks_dns shop/tight warning']));

test('it is one finding with what else the policy has cut', () =>
  expect(verdictOn([lookup, toOutside({ reached: 'node', worked: WORKED, names: { policy } })])).toEqual([
    'policy_blocks_dns shop/tight warning',
  ]));

test('an outside resolver may rightly be denied', () => {
  const destination = { address: '192.0.2.53', port: 53 };
  expect(verdictOn(toOutside({ protocol: 'udp', destination, reached: 'node', names: { policy } }))).toEqual([]);
});
