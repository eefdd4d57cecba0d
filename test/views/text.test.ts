import { execFileSync } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { shellWord } from '../../src/util/text.ts';
import { clusterText } from '../../src/views/cluster-text.ts';
import { commandLines } from '../../src/views/command-text.ts';
import { historyText } from '../../src/views/history-text.ts';
import { reportText } from '../../src/views/report-text.ts';
import { verdictLine } from '../../src/views/verdict.ts';
import {
  agent,
  check,
  closedUdp,
  cluster,
  down,
  finding,
  history,
  HOSTILE,
  outageCluster,
  outageReport,
  report,
  tainted,
} from './samples.ts';

const section = (text, title) =>
  text
    .split('\n\n')
    .find((block) => block.startsWith(title))
    ?.split('\n')
    .slice(1) ?? [];
const rows = (text, title) =>
  section(text, title)
    .filter((line) => /^\S/.test(line))
    .map((line) => line.replace(/ +/g, ' '));
const only = (...checks) => report({ agents: [agent('host', { checks })] });

describe('a node', () => {
  test('when healthy fits on one screen, and lists every check on request', () => {
    expect(reportText(report())).toMatch(/^OK +node cp1 in zone a: no findings/);
    expect(reportText(report()).split('\n').length).toBeLessThan(24);
    expect(rows(reportText(report(), { all: true }), 'PASSING')).toContain('pod w1 udp v6 100% 0.4 ms 100% 0.4 ms');
  });

  test('puts findings before failures, and failures before the rest', () => {
    expect(reportText(outageReport())).toMatch(
      /node_unreachable: node w2, for 45 s.*kubectl describe node w2.*FAILURES.*within 900 ms.*3 s ago.*PASSING/s,
    );
  });

  test('shows a failure of one variant beside the success of the other', () => {
    const text = reportText(report({}, (each, variant) => each.path === 'hairpin' && variant === 'host'));
    expect(rows(text, 'FAILURES')).toEqual(['hairpin cp1 https v4 0% of 12 100% 4.8 ms']);
  });

  test('groups failures that are alike, and never blames what passes', () => {
    const text = reportText(
      report(
        {},
        ({ path, target, family, protocol }) =>
          path === 'pod' &&
          protocol !== 'icmp' &&
          (target === 'w2' ? family === 'ipv6' : /cp[23]/.test(target) && family === 'ipv4'),
      ),
    );
    expect(rows(text, 'FAILURES')).toEqual([
      'pod cp2 and cp3 tcp udp v4 0% of 48 0% of 48',
      'pod w2 tcp udp v6 0% of 24 0% of 24',
    ]);
  });

  test('does not show blocked ICMP as an outage', () => {
    const text = reportText(
      report({}, (each) => each.protocol === 'icmp'),
      { colour: true },
    );
    expect(text).not.toMatch(/FAIL|\[1;31m/);
    expect(text).toMatch(/NOT COUNTED.*no outage/s);
  });

  test('does not round one failure away, and says that it is over', () => {
    const text = reportText(only({ ...down(check()), sent: 900, ok: 899, recent: '..x....' }));
    expect(text).toMatch(/99% of 900.*now\s+passing/s);
  });

  test('keeps a long name whole, and tells a fresh outage from loss', () => {
    const target = 'kubernetes.default.svc.cluster.local.@10.96.0.10';
    const text = reportText(
      only({ ...down(check({ path: 'dns', target }), 'silence'), ok: 8, recent: '........xxxx' }),
    );
    expect(section(text, 'FAILURES').map((line) => line.trim().replace(/ +/g, ' '))).toEqual([
      `dns ${target}`,
      'tcp v4 67% of 12 -',
      'host: silence (10.240.0.14:9474, 3 s ago; the last 4 failed)',
    ]);
  });

  test('says what limits it', () => {
    const inventory = { source: 'api', ageSeconds: 400, stale: true, problems: ['the API server does not answer'] };
    const text = reportText(
      report({
        settled: false,
        agents: [agent('host', { inventory, notices: ['ICMP is unavailable'] })],
        missing: [{ variant: 'pod', why: 'refused' }],
      }),
    );
    for (const words of [
      'being looked into',
      'No results from the pod agent: refused',
      'stale (6 min old)',
      'does not answer',
      'host: ICMP is unavailable',
    ]) {
      expect(text).toContain(words);
    }
  });

  test('has the same layout in colour', () => {
    const coloured = reportText(outageReport(), { colour: true });
    expect(coloured).toContain('\x1b[');
    expect(stripVTControlCharacters(coloured)).toBe(reportText(outageReport()));
  });

  test('has a verdict of one line', () => {
    expect(verdictLine(report())).toBe('ok: no findings');
    expect(
      verdictLine(report({ status: 'failing', findings: [finding({ summary: 'Down.\nBadly.' }), finding()] })),
    ).toBe('failing: node_unreachable on node w2 (and 1 more): Down. Badly.');
  });
});

describe('a cluster', () => {
  test('when small is a matrix, by zone, in which silent, failing and unprobed differ', () => {
    const text = clusterText(outageCluster());
    expect(text).toMatch(/Seen by cp1, cp2, cp3 and w1.*Silent.*: w2\./s);
    expect(rows(text, 'WHO').slice(2, 4)).toEqual(['cp2 b ok ok - FAIL ok', 'w2 b ? ? ? ? ?']);
  });

  test('tells a broken pod network from broken nodes', () => {
    const text = clusterText(cluster({ ratio: (_, __, { path }) => Number(path !== 'pod') }));
    expect(text).toMatch(/WHOM: pod from hosts and pods.*FAIL.*No failures: mtu and node_ip/s);
  });

  test('when large names only the failing pairs, and admits to being a sample', () => {
    const text = clusterText(
      cluster({ size: 200, total: 900, complete: false, ratio: (_, target) => Number(target !== 77) }),
    );
    expect(text).toMatch(/asked 200 of 900.*a sample.*8 of 1600 probed pairs.*-> node-77: 0% pass/s);
    expect(clusterText(cluster({ size: 200, ratio: () => 0 })).split('\n').length).toBeLessThan(40);
  });
});

test('the history has starts and ends', () => {
  expect(historyText(history())).toMatch(
    /02:59:15 UTC until now \(45 s\).*01:53:20 UTC to 2026-01-01 01:58:20 UTC \(5 min\).*pod over IPv6, from host: w1 and w2/s,
  );
});

test('whatever the names, text is plain and within 100 columns', () => {
  const foreign = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 300, size: 'max' }),
    fc.stringMatching(/^[a-z.-]{1,253}$/, { size: 'max' }),
  );
  fc.assert(
    fc.property(foreign, (text) => {
      const { report, clusters, history } = tainted(text);
      report.findings[0].next = [`echo ${shellWord(text)}`];
      const output = [
        reportText(report),
        reportText(report, { all: true }),
        ...clusters.map((each) => clusterText(each)),
        historyText(history),
      ].join('');
      expect(output.replaceAll('\n', '') + verdictLine(report)).not.toMatch(/[\p{Cc}\p{Cf}\p{Cs}]/u);
      expect(output.split('\n').filter((line) => line.length > 100)).toEqual([]);
    }),
    { seed: 1, numRuns: 100, examples: [[HOSTILE], ['']] },
  );
});

describe.each([
  ['a node', (fields) => reportText(report(fields))],
  ['the cluster', (fields) => clusterText(cluster(fields))],
])('%s', (_, textOf) => {
  test('says what is not checked, once for each reason', () => {
    expect(section(textOf(closedUdp()), 'NOT CHECKED').map((line) => line.trim())).toEqual([
      '- node_ip, pod: udp v4 from host and pod',
      'UDP port 9474 has never answered. Open it between the nodes.',
      '- hairpin: v6 from host',
      'It is switched off.',
    ]);
    expect(textOf({})).not.toContain('NOT CHECKED');
  });

  test('names the platform, and does not guess at an unknown plugin', () => {
    expect(textOf(closedUdp()).replace(/\s+/g, ' ')).toContain(
      'Platform: eks, network plugin aws-vpc-cni, kube-proxy in iptables mode, DNS Service kube-system/kube-dns.',
    );
    expect(textOf({ platform: {} })).toContain('Platform: network plugin not recognised.');
  });
});

test('a long command, pasted as wrapped, gives a shell the same arguments', () => {
  const run = (script) => execFileSync('sh', ['-c', script], { encoding: 'utf8' });
  const word = fc.oneof(
    fc.string({ maxLength: 150, size: 'max' }).map(shellWord),
    fc.stringMatching(/^[a-z=/.]{1,150}$/, { size: 'max' }),
    fc.stringMatching(/^"([a-z '#]|\\"){1,150}"$/, { size: 'max' }),
  );
  fc.assert(
    fc.property(
      fc.array(word, { maxLength: 6 }),
      fc.constantFrom('', `  # it's ${'long '.repeat(30)}`),
      (words, comment) => {
        const command = `printf '[%s]' ${words.join(' ')}${comment}`;
        const lines = commandLines(command, '    ');
        expect(lines.filter((line) => line.length > 100)).toEqual([]);
        expect(run(lines.join('\n'))).toBe(run(command));
      },
    ),
    { seed: 1, numRuns: 100 },
  );
  const nested = `echo "$(echo '${'a b '.repeat(40)}')"`;
  expect(commandLines(nested, '')).toEqual([nested]);
});

test('a slow target has a row of its own, which the median of its path would hide', () => {
  const slow = { worstMs: 220, usualMs: 0.3, count: 5, of: 12 };
  const checks = ['w1', 'w2', 'w3'].map((target) => ({
    ...check({ path: 'node_ip', target }),
    slow: target === 'w2' ? slow : undefined,
  }));
  const text = reportText({ ...report(), agents: [{ ...report().agents[0], variant: 'host', checks }] });
  expect(text).toMatch(
    /^SLOW .*\nnode_ip +w2 .*\n +host: 5 of 12 recent probes took up to 220 ms, where 0\.3 ms is usual\n\nPASSING/m,
  );
});
