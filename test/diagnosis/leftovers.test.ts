import { expect, test } from 'vitest';
import { unexplained } from '../../src/diagnosis/rules/leftovers.ts';
import { inventoryOf } from '../support/plan-input.ts';

test.each([[{}, 'critical'], [{ leaving: true }, 'warning'], [{ deleted: true }, 'warning']])('unexplained failures on a node that is %o are %s', (status, severity) => {
  const observations = [{
    variant: 'pod', path: 'node_ip', target: 'n1', node: 'n1', address: '10.1.0.1', protocol: 'tcp', family: 'ipv4', matters: true,
    state: 'down', streak: 8, tried: 0, lost: 0, reason: 'timeout',
  }];
  const inventory = inventoryOf(5, 'n4', { nodes: [{ name: 'n1', ...status }] });
  expect(unexplained({ inventory, observations }, observations)).toMatchObject([{ severity }]);
});
