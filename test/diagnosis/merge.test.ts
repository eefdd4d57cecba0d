import { expect, test } from 'vitest';
import { mergeFindings } from '../../src/engine/track/merge.ts';
import { REGISTRY } from '../../src/registry.ts';

function kindOf(subject) {
  if (subject === 'cluster') return 'cluster';
  if (subject.includes(',')) return 'link';
  return subject.length > 1 ? 'zone' : 'node';
}

const TWO_ZONES = { a: 'one', b: 'one', c: 'one', d: 'two', e: 'two' };

/** `{ node: ['cause subject', ...] }`. Nodes are named by one letter. */
function merged(said, zones: Record<string, string> = TWO_ZONES) {
  const speakers = Object.entries(zones).map(([node, zone]) => ({
    node,
    zone,
    settled: true,
    findings: (said[node] ?? [])
      .map((text) => text.split(' '))
      .map(([cause, subject, severity = 'critical']) => ({
        cause,
        subject,
        subjectKind: kindOf(subject),
        severity,
        since: '',
        summary: '',
        evidence: [],
        next: [],
      })),
  }));
  return mergeFindings(speakers, 'one', 0, REGISTRY).map(({ cause, subject }) => `${cause} ${subject}`);
}

test.each([
  [
    "a node's own account absorbs its peers' guess",
    { a: ['forwarding_off a'], b: ['pod_routing_broken a'] },
    ['forwarding_off a'],
  ],
  ['one node alone cannot speak for the cluster', { a: ['dns_down cluster'] }, ['dns_down a']],
  ['and is not counted twice', { a: ['port_filtered cluster'], b: ['port_filtered a'] }, ['port_filtered a']],
  [
    "the same fault everywhere is the cluster's",
    Object.fromEntries([...'abcde'].map((node) => [node, [`service_proxy_broken ${node}`]])),
    ['service_proxy_broken cluster'],
  ],
  ['a partition has one side', { a: ['zone_partition two'], d: ['zone_partition one'] }, ['zone_partition two']],
  [
    'critical comes first, then the lower layer',
    { a: ['port_filtered b warning', 'dns_down cluster', 'packet_loss c'], b: ['dns_down cluster'] },
    ['packet_loss c', 'dns_down cluster', 'port_filtered b'],
  ],
  [
    'a route conflict absorbs the links that end at its node, and no others',
    { a: ['route_conflict a'], b: ['link_broken a,b'], c: ['link_broken a,c', 'link_broken c,d'] },
    ['route_conflict a', 'link_broken c,d'],
  ],
  ['both ends of a link make one finding', { a: ['link_broken a,b'], b: ['link_broken a,b'] }, ['link_broken a,b']],
  [
    'a lost zone absorbs its nodes, and no others',
    { a: ['zone_partition two', 'node_unreachable b'], c: ['node_unreachable d'] },
    ['zone_partition two', 'node_unreachable b'],
  ],
  ["a newer agent's cause is kept", { a: ['gremlins a'] }, ['gremlins a']],
])('%s', (_name, said, expected) => expect(merged(said)).toEqual(expected));

test.each([
  ['are silent', {}, { a: 'one', b: 'two' }],
  [
    'still answer, and blame their own zones',
    { c: ['zone_partition three'], d: ['zone_partition four'] },
    { a: 'one', b: 'two', c: 'three', d: 'four' },
  ],
])('two lost zones of four are both kept when their agents %s', (_name, lostSay, zones) => {
  const both = ['zone_partition four', 'zone_partition three'];
  expect(merged({ a: both, b: both, ...lostSay }, zones)).toEqual(both);
});

test("a node's own account of its fault is preferred, and else a critical one", () => {
  const severityOf = (...said) => {
    const finding = { cause: 'node_unreachable', subject: 'a', subjectKind: 'node', since: '', evidence: [] };
    const speakers = said.map(([node, severity]) => ({
      node,
      zone: '',
      settled: true,
      findings: [{ ...finding, severity }],
    }));
    return mergeFindings(speakers, '', 0, REGISTRY).map(({ severity }) => severity);
  };
  expect(severityOf(['b', 'critical'], ['a', 'warning'], ['c', 'critical'])).toEqual(['warning']);
  expect(severityOf(['b', 'warning'], ['c', 'critical'])).toEqual(['critical']);
});

test("one node's word about the cluster is put down to that node by the time that the merge is handed", () => {
  const finding = { cause: 'dns_down', subject: 'cluster', subjectKind: 'cluster', since: new Date(0).toISOString() };
  const speakers = ['a', 'b', 'c'].map((node) => ({ node, settled: true, findings: node === 'a' ? [finding] : [] }));
  expect([5000, 65_000].map((time) => mergeFindings(speakers, '', time, REGISTRY)[0].subject)).toEqual([
    'cluster',
    'a',
  ]);
});

test('nodes that seldom probe a path do not contradict the one that has', () => {
  const finding = {
    cause: 'dns_upstream_failing',
    subject: 'cluster',
    subjectKind: 'cluster',
    since: new Date(0).toISOString(),
  };
  const rarely = (node, findings = []) => ({ node, settled: true, findings, rarePaths: ['dns_upstream'] });
  const subjectBeside = (other) =>
    mergeFindings([rarely('a', [finding]), rarely('b'), other], '', 65_000, REGISTRY)[0].subject;
  expect(subjectBeside(rarely('c'))).toBe('cluster');
  expect(subjectBeside({ ...rarely('c'), rarePaths: ['api_endpoint'] })).toBe('a');
});
