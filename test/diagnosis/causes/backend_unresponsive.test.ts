import { expect, test } from 'vitest';
import { failing, findingsIn, flow, tried, verdictOn } from '../flows.ts';

const silent = (more = {}) => failing({ atServer: { answered: 0, silent: 20, dropped: 0, sees: 1 }, ...more });
const working = [flow({ backend: { address: '10.2.6.9', port: 8080 } })];

test("a silent backend is a warning while the Service's others answer", () =>
  expect(verdictOn(silent(), { working })).toEqual(['backend_unresponsive shop/cart-1 warning']));

test('an only backend, and one that is merely overloaded, are their own matter', () => {
  expect(verdictOn(silent())).toEqual([]);
  expect(verdictOn(silent(tried('xx.xxx.xx.xxxx.xx.xxx.xxx.xx.x')), { working })).toEqual([]);
});

test("it goes to the pod's team", () =>
  expect(findingsIn(silent(), { working })).toMatchObject([
    { owner: { namespace: 'shop', object: { kind: 'Pod', name: 'cart-1' } } },
  ]));
