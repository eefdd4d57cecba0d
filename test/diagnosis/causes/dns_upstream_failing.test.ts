import { expect, test } from 'vitest';
import cause from '../../../src/paths/dns-upstream/dns_upstream_failing.ts';
import { decisionAfter, DOWN, evidenceOf, faultAt, nameserver, namesOf, probes, replica, said } from '../builders.ts';

const upstream = nameserver(DOWN, { path: 'dns_upstream', target: '10.3.0.10' });

test("shows that the cluster's own names resolve", () => {
  const { about, evidence, next } = said(
    cause,
    faultAt('dns_upstream', upstream),
    evidenceOf([upstream, nameserver()]),
  );
  expect(about).toBe('critical cluster cluster');
  expect(evidence).toContain('6 of 6 passed');
  expect(next).toContain('dig @10.3.0.10 pathprobe.invalid.');
});

test('names a replica that alone has no way out', () =>
  expect(said(cause, faultAt('dns_replica dns-0 w2', upstream)).about).toBe('critical pod dns-0'));

const [SOUND, QUARTER] = ['.'.repeat(60), '..x.'.repeat(15)];

test.each([
  ['one replica', [QUARTER, SOUND], 'watcher', ['dns_upstream_failing dns-0']],
  ['all replicas', [QUARTER, QUARTER], 'watcher', ['dns_upstream_failing cluster']],
  ['a few questions', Array(2).fill(`${'.'.repeat(19)}x`.repeat(4)), 'watcher', []],
  ['what an agent sees that does not measure', [QUARTER, SOUND], undefined, []],
])('judges by the rate of failure: %s', (_, marks, role, names) => {
  const checks = marks.map((one, index) => replica(index, probes(one), { path: 'dns_upstream', role }));
  expect(namesOf(decisionAfter(35, evidenceOf(checks)))).toEqual(names);
});
