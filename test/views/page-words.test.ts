// What the pages say, where that needs no browser.
import { expect, test } from 'vitest';
import { askCluster } from '../../src/agent/cluster-report.ts';
import { latencyMark, latencyOfMark } from '../../src/model/latency-marks.ts';
import { publicApi } from '../../src/server/public-view.ts';
import { clusterPage } from '../../src/views/cluster-page.ts';
import { clusterText } from '../../src/views/cluster-text.ts';
import { historyPage } from '../../src/views/history-page.ts';
import { latencyGraph } from '../../src/views/latency-graph.ts';
import { reportPage } from '../../src/views/report-page.ts';
import { inventoryOf } from '../support/plan-input.ts';
import {
  agent,
  ago,
  blindSpot,
  check,
  cluster,
  clusterHistory,
  finding,
  history,
  report,
  slowDnsCluster,
} from './samples.ts';

const words = (page) =>
  page
    .replace(/<(style|script)>[^]*?<\/\1>/g, '')
    .replace(/<[^>]*>/g, '')
    .replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
const query = (text) => new URLSearchParams(text);

test('a cause that this version does not know keeps its name', () => {
  const page = reportPage(report({ findings: [finding({ cause: 'constructor' })] }));
  expect(words(page)).toContain('A finding of another version constructor');
});

test.each([
  ['Every probe passed, between 20 pairs of nodes', cluster()],
  ['The finding above does not show in these probes', cluster({ findings: [finding()] })],
  ['1 node had failures to the API', cluster({ sharedRatio: (n, { target }) => Number(n > 0 || target !== 'API') })],
  ['5 nodes had slow answers from DNS', slowDnsCluster()],
  ['1 node did not answer', cluster({ silent: [1] })],
])('the line by the map can read "%s"', (line, whole) => expect(clusterPage(whole)).toContain(`<b>${line}.</b>`));

test('the text of a large cluster has the same line, and slow targets', () => {
  expect(clusterText(slowDnsCluster({ size: 30 }))).toMatch(
    /WHOM: 30 nodes had slow answers from DNS.*^SLOW\n.*and 27 more -> DNS: up to 600 ms \(dns from hosts and pods\)/ms,
  );
});

test('one lost probe does not hide that DNS is slow', () => {
  const slow = { worstMs: 600, usualMs: 1, count: 5, of: 9 };
  const checks = [check({ path: 'dns', ok: 11, ratio: 11 / 12, slow })];
  const page = reportPage(report({ agents: [agent('host', { checks })], paths: [{ path: 'dns', status: 'patchy' }] }));
  expect(words(page)).toMatch(/1 check; 1 slow.*Failures.*took up to 600 ms/s);
  expect(clusterPage(slowDnsCluster({ sharedRatio: () => 0.9 }))).toMatch(/class="slow".*class="key"/s);
});

test('the slowest come in order, whatever their targets', () => {
  const [, list] = words(clusterPage(slowDnsCluster(), query('show=latency'))).split('Slowest');
  expect(list.match(/[\d.]+(?= ms)/g).map(Number)).toEqual([600, 600, 600, 600, 600, 6.2]);
});

test('a cluster says on which nodes something is not checked', async () => {
  const [everywhere, onOne] = [blindSpot(), blindSpot({ path: 'pod' })];
  const summary = (node) => ({
    ...report({ node }),
    links: [],
    notChecked: [everywhere, ...(node === 'n2' ? [onOne] : [])],
  });
  const inventory = inventoryOf(6, 'n0');
  const nodeAt = ({ address }) => inventory.agents.find(({ addresses }) => addresses.includes(address)).node;
  const ask = async ([endpoint]) => summary(nodeAt(endpoint));
  const { agents } = inventory;
  const whole = await askCluster({ inventory, agents, own: summary('n0'), cap: 9, startedAt: 0, ask, witnesses: [] });
  for (const text of [clusterText(whole), words(clusterPage(whole))])
    expect(text).toContain('node_ip: udp v4 from host, on n0, n1, n2, n3 and 2 more; pod: udp v4 from host, on n2');
});

const calm = { findings: [], outages: [] };
test.each([
  ['a young agent', history({ ...calm, since: ago(20) }), '', '20 s', true],
  ['a period longer than the history', history({ ...calm, since: ago(600) }), 'period=24h', '10 min', true],
  ['outages that were dropped', clusterHistory({ ...calm, outagesSince: ago(300) }), '', '5 min', true],
  ['what `since` leaves out', history(calm), 'since=3m&period=1h', '3 min', false],
  ['a period within the history', history(calm), 'period=1h', '60 min', false],
])('the timeline claims calm only for what it observed: %s', (_, past, search, length, hasGap) => {
  const page = historyPage(past, query(search));
  expect(page).toContain(`no finding and no outage in the ${length} since`);
  expect(page.includes('<title>not observed</title>')).toBe(hasGap);
});

test("an agent's full list does not vouch for the time before its oldest entry", () => {
  const outages = Array.from({ length: 200 }, (_, n) => ({ ...history().outages[0], start: ago(n + 1) }));
  expect(historyPage(history({ outages }))).toContain('Observed for 3 min since');
});

test("another node's history hides the addresses of users' checks, as the own does", async () => {
  const outages = [{ ...history().outages[0], path: 'custom', message: 'no answer from 192.0.2.7' }];
  const api = publicApi({ nodeHistory: async () => ({ outcome: 'answered', report: history({ outages }) }) });
  expect(JSON.stringify(await api.nodeHistory('w2'))).not.toContain('192.0.2.7');
});

test('a letter holds a latency to within 13%', () => {
  for (const ms of [0.05, 0.4, 7, 600, 6000])
    expect(Math.abs(latencyOfMark(latencyMark(ms)) / ms - 1)).toBeLessThan(0.13);
  expect([-1, 0, 1e9].map(latencyMark)).toEqual(['-', 'A', 'z']);
});

test('the graph rises with latency, breaks at a failure, and does not dip for a probe without a time', () => {
  const recentLatency = [1, 1, -1, 600, -1].map(latencyMark).join('');
  const { source } = latencyGraph(check({ recent: '..x..', recentLatency }));
  expect(source).toMatch(/"took" d="M7 20h1L9 20M10 0h1L12 0".*"fail" d="M9.15 /);
});
