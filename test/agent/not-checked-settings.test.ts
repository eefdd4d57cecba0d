import { expect, test } from 'vitest';
import { notCheckedSchema } from '../../src/model/not-checked.ts';
import { read } from '../../src/model/schema-parts.ts';
import { unusableServiceLines } from '../../src/paths/services/not-checked.ts';
import { settingsWith } from '../support/settings.ts';

const cart = { namespace: 'shop', name: 'cart', port: 'web', reason: 'no_such_port', ports: ['80 (http)', '443'] };

const linesWith = (settings = {}) =>
  unusableServiceLines({
    inventory: { unusableServices: [cart] },
    settings: settingsWith(settings),
    families: ['ipv4', 'ipv6'],
  });

test('one line names the Service and the ports that it has, and reaches the other agent whole', () => {
  const lines = linesWith();
  expect(lines).toMatchObject([{ path: 'service', service: 'shop/cart:web', warns: true }]);
  expect(lines[0].message).toMatch(/^Service shop\/cart has no TCP port web: it has 80 \(http\) and 443\. /);
  expect(read(notCheckedSchema, lines)).toEqual(lines);
});

test('acknowledge ends the warning, and disable the line', () => {
  expect(linesWith({ acknowledge: [{ path: 'service' }] })).toMatchObject([{ warns: false }]);
  expect(linesWith({ disable: [{ path: 'service', family: 'ipv6' }] })).toHaveLength(1);
  expect(linesWith({ disable: [{ path: 'service' }] })).toEqual([]);
});
