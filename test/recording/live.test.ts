import { expect, test } from 'vitest';
import { readRecording } from '../../src/recording/read.ts';
import { replay } from '../../src/recording/replay.ts';
import { documentOf, withFault } from './simulated.ts';

const label = ({ cause, subject }) => `${cause} ${subject}`;
const brief = (findings) => findings.map((finding) => `${label(finding)} ${finding.severity} ${finding.since}`);
const replayOf = (pod) => replay(readRecording(documentOf(pod)));

test.each([
  ['node-cut-off', 'node_unreachable', 0, 30_000],
  ['flapping-link', 'link_flapping', 75_000, 0],
  ['all-dns-replicas-mute', 'dns_down', 0, 30_000],
  ['one-link-broken', 'link_broken', 5000, 30_000],
])('a replay of %s gives what the agents gave', (kind, cause, lastsMs, afterFixMs) =>
  withFault(kind, async ({ world, hosts, timeline, mend }) => {
    await world.clock.advance(lastsMs);
    expect(hosts.flatMap((pod) => pod.verdict().findings.map((finding) => finding.cause))).toContain(cause);
    if (afterFixMs > 0) mend();
    await world.clock.advance(afterFixMs);
    for (const pod of hosts) {
      const raised = timeline.raised().filter(({ agent }) => agent === `${pod.node.name}/host`);
      const { findings, ended } = replayOf(pod);
      expect(findings.map(label)).toEqual(pod.verdict().findings.map(label));
      expect(new Set([...findings, ...ended].map(label))).toEqual(new Set(raised.map(label)));
    }
  }),
);

test('a replay gives the time at which the agent raised a finding', () =>
  withFault('node-cut-off', ({ home }) => {
    const pod = home.agents.host;
    expect(brief(replayOf(pod).findings)).toEqual(brief(pod.verdict().findings));
  }));

test("a recording has nothing of a custom check's URL but the host and port", () => {
  const url = 'https://secret-user:secret-password@192.0.2.7:8443/secret-path?key=secret-key';
  const custom = [{ name: 'billing', type: 'http', url, expectStatus: [], caFile: '/secret-ca', severity: 'warning' }];
  return withFault(
    'node-cut-off',
    ({ home }) => {
      const text = home.agents.host.api.recording().toString();
      expect(text).toContain('"custom","billing","192.0.2.7",8443');
      expect(text).not.toContain('secret');
    },
    { custom, tokenFile: '/secret-token' },
  );
});
