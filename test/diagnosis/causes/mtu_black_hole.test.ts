import { expect, test } from 'vitest';
import cause from '../../../src/paths/mesh/causes/mtu_black_hole.ts';
import { declines, evidenceOf, failingWith, faultAt, nodeEcho, said } from '../builders.ts';

const mtu = (largestPacket, more = {}) =>
  nodeEcho('w2', { path: 'mtu', target: 'node/w2', protocol: 'udp' }, failingWith('too_big', { largestPacket }), more);
const tooBig = (place, ...failing) => faultAt(place, failing, { symptom: 'size' });

test('names the node and the largest size that was measured', () => {
  const facts = { routes: [{ address: '10.1.0.5', interface: 'eth0' }], interfaces: [{ name: 'eth0', mtu: 1500 }] };
  const answer = said(cause, tooBig('node w2', mtu(1200), mtu(1400)), evidenceOf([nodeEcho('w2')], { facts }));
  expect(answer.about).toBe('critical node w2');
  expect(answer.summary).toContain('more than 1400 bytes');
  expect(answer.evidence).toMatch(/eth0 on w1 has MTU 1500\n.*passed/);
  expect(answer.next).toMatch(/-M do -s 1373 10.1.0.5.*\nssh w2 sudo ip link show/);
});

test('names a link, and allows for the longer header of IPv6', () => {
  const { about, next } = said(cause, tooBig('link w1 w2', mtu(1400, { family: 'ipv6' })));
  expect(about).toBe('critical link w1,w2');
  expect(next).toContain('-s 1353');
});

test('declines without a measured size, and when small packets fail too', () => {
  expect(declines(cause, tooBig('node w2', mtu(undefined)))).toBe(true);
  expect(declines(cause, faultAt('node w2', mtu(1400)))).toBe(true);
});
