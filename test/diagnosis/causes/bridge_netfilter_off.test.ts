import { expect, test } from 'vitest';
import cause from '../../../src/causes/bridge_netfilter_off.ts';
import { declines, dnsWith, DOWN, evidenceOf, failingWith, faultAt, nameserver, REPLICAS, said } from '../builders.ts';

const fault = (results = DOWN) => faultAt('proxy w1', nameserver({ variant: 'pod' }, results));
const withSetting = (ipv4, node = 'w1') =>
  evidenceOf([], { inventory: { dns: dnsWith([{ ...REPLICAS[0]!, node }]) }, facts: { bridgeNetfilter: { ipv4 } } });

test('names the node and the setting', () => {
  const { about, evidence, next } = said(cause, fault(), withSetting(false));
  expect(about).toBe('critical node w1');
  expect(evidence).toContain('bridge-nf-call-iptables is 0');
  expect(next).toMatch(/modprobe br_netfilter.*bridge-nf-call-iptables=1/);
});

test('without the module, it takes a reply from the wrong address', () => {
  expect(said(cause, fault(failingWith('wrong_peer')), withSetting(undefined)).evidence).toContain('cannot be read');
  expect(declines(cause, fault(), withSetting(undefined))).toBe(true);
});

test('declines when the setting is on, no backend is local, or the host fails too', () => {
  expect(declines(cause, fault(), withSetting(true))).toBe(true);
  expect(declines(cause, fault(), withSetting(false, 'w2'))).toBe(true);
  expect(declines(cause, faultAt('proxy w1', nameserver(DOWN)), withSetting(false))).toBe(true);
});
