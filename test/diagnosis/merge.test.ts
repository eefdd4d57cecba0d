import { expect, test } from 'vitest';
import { mergeFindings } from '../../src/diagnosis/merge.ts';

/** `{ node: ['cause subject', ...] }`; nodes from `d` on are in zone two. */
function merged(said) {
  const kindOf = (subject) => (subject === 'cluster' ? 'cluster' : ['one', 'two'].includes(subject) ? 'zone' : 'node');
  const speakers = ['a', 'b', 'c', 'd', 'e'].map((node) => ({
    node,
    zone: node < 'd' ? 'one' : 'two',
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
  return mergeFindings(speakers, 'one').map(({ cause, subject }) => `${cause} ${subject}`);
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
  ["a newer agent's cause is kept", { a: ['gremlins a'] }, ['gremlins a']],
])('%s', (_name, said, expected) => expect(merged(said)).toEqual(expected));
