import { expect, test } from 'vitest';
import cause from '../../../src/causes/forwarding_off.ts';
import { declines, DOWN, evidenceOf, faultAt, podEcho, said } from '../builders.ts';

const withForwarding = (forwarding) => evidenceOf([], { facts: { forwarding } });
const cutOff = faultAt('pod_network w1', podEcho('w2', DOWN));

test.each([
  ['ipv4', 'net.ipv4.ip_forward'],
  ['ipv6', 'net.ipv6.conf.all.forwarding'],
] as const)('names this node and the setting of %s', (family, setting) => {
  const fault = faultAt('pod_network w1', podEcho('w2', DOWN, { family }));
  const { about, evidence, next } = said(cause, fault, withForwarding({ [family]: false }));
  expect(about).toBe('critical node w1');
  expect(evidence).toBe(`${setting} is 0`);
  expect(next).toContain(`sysctl -w ${setting}=1`);
});

test('declines when it is off only in the family that works', () => {
  expect(declines(cause, cutOff, withForwarding({ ipv4: true, ipv6: false }))).toBe(true);
});

test("declines loss, a hung agent and another node's pods, although it is off", () => {
  const off = withForwarding({ ipv4: false });
  expect(declines(cause, { ...cutOff, symptom: 'loss' }, off)).toBe(true);
  expect(declines(cause, faultAt('agent w1 pod', cutOff.failing), off)).toBe(true);
  expect(declines(cause, faultAt('pod_network w2', cutOff.failing), off)).toBe(true);
});
