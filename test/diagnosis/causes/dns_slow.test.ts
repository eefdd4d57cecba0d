import { expect, test } from 'vitest';
import cause from '../../../src/paths/dns/causes/dns_slow.ts';
import { declines, faultAt, HALF_SLOW, replica, said } from '../builders.ts';

test.each([
  ['all_dns_replicas', 'warning cluster cluster'],
  ['dns_replica dns-0 w2', 'warning pod dns-0'],
  ['dns_cache w1', 'warning node w1'],
])('names %s', (place, about) => expect(said(cause, faultAt(place, replica(0, HALF_SLOW))).about).toBe(about));

test('leaves a slow node to the network', () =>
  expect(declines(cause, faultAt('node w2', replica(0, HALF_SLOW)))).toBe(true));
