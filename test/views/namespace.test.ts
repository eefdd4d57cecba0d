import { expect, test } from 'vitest';
import { narrowHistory } from '../../src/history/narrow.ts';
import { clusterPage } from '../../src/views/cluster-page.ts';
import { clusterText } from '../../src/views/cluster-text.ts';
import { clusterHistoryText } from '../../src/views/history-text.ts';
import { namespaceReport } from '../../src/views/namespace-report.ts';
import { namespaceText } from '../../src/views/namespace-text.ts';
import { reportText } from '../../src/views/report-text.ts';
import { verdictLine } from '../../src/views/verdict.ts';
import {
  ago,
  application,
  applicationFinding,
  blindSpot,
  clusterHistory,
  finding,
  HOSTILE,
  report,
  teamsCluster,
} from './samples.ts';

const shop = (...fields) => namespaceReport('shop', fields.map(teamsCluster));
const BANK = applicationFinding('bank/service/api');
const SAMPLE = { complete: false, total: 10 };

test("another team's finding is not the namespace's", () => {
  const notChecked = [blindSpot({ path: 'application', reason: 'hop', message: 'bank/service/api: its backends' })];
  const text = namespaceText(shop({ notChecked }));
  expect(shop({ notChecked }).notChecked).toEqual([]);
  expect(clusterText(teamsCluster({ notChecked }))).not.toContain('NOT CHECKED');
  expect(text).toMatch(/^OK +namespace shop: no findings\n/);
  expect(text).toMatch(/passing +shop\/ingress\/front\n +- The way from outside/);
  expect(text).not.toContain('bank');
  expect(namespaceText(namespaceReport('bank', [teamsCluster()]))).toMatch(/^FAILING.*no ready endpoints/s);
});

test("a controller's team sees what its controller does to others", () => {
  const hurt = applicationFinding('shop/ingress/front', { owner: { namespace: 'shop', controller: 'edge/nginx' } });
  const statusOf = (namespace) => namespaceReport(namespace, [teamsCluster({ findings: [hurt] })]).findings.length;
  expect(['edge', 'shop', 'edg'].map(statusOf)).toEqual([1, 1, 0]);
});

test("the cluster's critical finding counts, and is marked as the cluster's", () => {
  expect(namespaceText(shop({ findings: [finding()] }))).toMatch(
    /^FAILING +namespace shop: no findings of its own; the cluster has 1.*NOT THIS NAMESPACE'S\nCRITICAL +node_unreachable/s,
  );
  const custom = finding({ cause: 'custom_check_failing', subjectKind: 'check' });
  expect(shop({ findings: [finding({ severity: 'warning' }), custom] }).status).toBe('ok');
});

test('with nothing watched it says how to opt in', () => {
  expect(namespaceText(namespaceReport('blog', [teamsCluster()]))).toMatch(
    /^UNKNOWN +namespace blog: nothing in it is watched.*kubectl -n blog annotate service NAME pathprobe.io\/probe=true/s,
  );
});

test.each([
  ["a sample's leads end at another team's finding", SAMPLE],
  ['a sample is unsettled', { ...SAMPLE, status: 'ok', settled: false, findings: [] }],
  ['findings were folded', { findings: [finding({ cause: 'service_failing', count: 9 })] }],
  ['findings were cut off', { findings: Array(300).fill(BANK) }],
  ['an application fails with no finding yet', { applications: [application('shop/service/web', 'failing')] }],
  ['an application has no result', { applications: [application('shop/service/web', 'pending')] }],
  ['no application is checked', { applications: [application('shop/service/web', 'not_checked')] }],
  ['most nodes are silent', { silent: [1, 2, 3] }],
])('it is not OK when %s', (_, fields) => {
  expect(shop(fields).status).toBe('unknown');
});

test("another team's finding does not explain a silent node", () => {
  expect(shop({ silent: [4] }).settled).toBe(false);
});

test('a sample with no word of any finding is enough, and so are samples that cover every node', () => {
  expect(shop({ ...SAMPLE, status: 'ok', findings: [] }).status).toBe('ok');
  const others = { ...SAMPLE, name: (n) => `other-${n}` };
  expect(shop(SAMPLE, SAMPLE).status).toBe('unknown');
  expect(shop(SAMPLE, others)).toMatchObject({ status: 'ok', asked: 10, applications: { length: 2 } });
  expect(shop(SAMPLE, { ...others, findings: [applicationFinding('shop/service/web')] }).status).toBe('failing');
});

test("an application's finding does not read as the network's", () => {
  expect(clusterText(teamsCluster())).toMatch(/^FAILING .*no network findings; 1 critical finding in applications/);
  expect(verdictLine(teamsCluster())).toMatch(/^failing: service_failing on application bank\/service\/api/);
});

test('the section of a thousand applications is short', () => {
  const applications = Array.from({ length: 1000 }, (_, n) =>
    application(`t${n}/service/web`, n < 300 ? 'failing' : 'passing', { notChecked: [`Reason ${n}.`] }),
  );
  for (const text of [clusterText(teamsCluster({ applications })), reportText(report({ applications }))]) {
    const section = text.split('\n\n').find((block) => block.startsWith('APPLICATIONS: 300 failing, 700 passing'));
    expect(section.split('\n').length).toBeLessThan(15);
  }
  expect(clusterPage(teamsCluster({ applications }))).toMatch(/300 failing, 700 passing.*and 290 more/);
});

test("a tenant's words stay text", () => {
  const applications = [application(`shop/${HOSTILE}`, 'failing', { notChecked: [HOSTILE] })];
  for (const text of [namespaceText(shop({ applications })), clusterText(teamsCluster({ applications }))])
    expect(text).not.toContain('\x1b');
  expect(clusterPage(teamsCluster({ applications }))).not.toContain('<img');
});

test('the history narrows to a namespace and to a time', () => {
  const past = (subject, start, end) => ({ ...applicationFinding(subject), start: ago(start), end: end && ago(end) });
  const whole = clusterHistory();
  whole.findings.push(past('shop/service/a', 9000, 7000), past('shop/service/b', 9000, 7300));
  whole.findings.push(past('shop/service/c', 40_000), past('bank/service/d', 60, 30));
  const subjects = (filter) => narrowHistory(whole, filter).findings.map(({ subject }) => subject.split('/').at(-1));
  expect(subjects({ namespace: 'shop' })).toEqual(['w2', 'w2', 'a', 'b', 'c']);
  expect(subjects({ sinceMs: 7_200_000 })).toEqual(['w2', 'w1', 'a', 'c', 'd']);
  expect(narrowHistory(whole, {})).toEqual(whole);
  expect(clusterHistoryText(narrowHistory(whole, { namespace: 'shop', sinceMs: 7_200_000 }))).toMatch(
    /^History of namespace shop. It reaches back to 2026-01-01 01:00.*service\/c.*NOT THIS NAMESPACE'S.*node_unreachable/s,
  );
});
