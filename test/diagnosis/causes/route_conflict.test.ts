import { expect, test } from 'vitest';
import cause from '../../../src/causes/route_conflict.ts';
import { declines, DOWN, evidenceOf, faultAt, nodeEcho, nodeIp, said } from '../builders.ts';

const failing = nodeEcho('cp2', DOWN);
const [link, deadNode] = [faultAt('link cp2 w1', failing), faultAt('node cp2', failing)];
const usual = { prefix: '10.1.0.0/24', interface: 'eth0', gateway: '10.0.0.1' };

/** cp2 and cp3 are behind `route`, and w2 answers by the usual one. */
function routedBy(route) {
  const routes = ['cp2', 'cp3', 'w2'].map((node) => ({ address: nodeIp(node), ...(node === 'w2' ? usual : route) }));
  return evidenceOf([failing, nodeEcho('cp3', DOWN), nodeEcho('w2')], { facts: { routes } });
}

test('names this node, the route, its bridge and all nodes that it covers', () => {
  const answer = said(cause, deadNode, routedBy({ prefix: '10.1.0.2/31', interface: 'docker0' }));
  expect(answer.about).toBe('critical node w1');
  expect(answer.summary).toMatch(/10.1.0.2\/31 dev docker0 covers .*cp2.*cp3/);
  expect(answer.evidence).toMatch(/dev docker0\n.*dev eth0/);
  expect(answer.next).toContain('ip address show dev docker0');
});

test('names a black hole', () => {
  expect(said(cause, link, routedBy({ prefix: '10.1.0.2/31' })).summary).toContain('blackhole 10.1.0.2/31');
});

test.each([{ interface: 'eth1' }, { gateway: '10.0.0.9' }])(
  'a route that differs by %o is to blame only if other nodes reach the target',
  (difference) => {
    const evidence = routedBy({ ...usual, prefix: '10.1.0.2/31', ...difference });
    expect(said(cause, link, evidence).about).toBe('critical node w1');
    expect(declines(cause, deadNode, evidence)).toBe(true);
  },
);

test('declines the route that works for others, and the default route', () => {
  expect(declines(cause, link, routedBy(usual))).toBe(true);
  expect(declines(cause, link, routedBy({ prefix: 'default', interface: 'eth1' }))).toBe(true);
});
