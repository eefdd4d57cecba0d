import { expect, test } from 'vitest';
import cause from '../../../src/paths/dns-fresh/dns_stale.ts';
import { DOWN, evidenceOf, faultAt, replica, said, watched } from '../builders.ts';

const stale = replica(0, DOWN, { path: 'dns_fresh' });
const evidence = evidenceOf([stale], {
  inventory: watched({ newService: { namespace: 'shop', name: 'new', address: '10.3.0.7' } }),
});

test('names the Service, and the replica or the cluster', () => {
  const { about, summary, next } = said(cause, faultAt('dns_replica dns-0 w2', stale), evidence);
  expect(about).toBe('critical pod dns-0');
  expect(summary).toContain('shop/new');
  expect(next).toContain('dig @10.4.0.1 new.shop.svc.cluster.local.');
  expect(said(cause, faultAt('all_dns_replicas', stale), evidence).about).toBe('critical cluster cluster');
});
