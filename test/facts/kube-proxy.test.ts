import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, test } from 'vitest';
import { parseProxyMetrics } from '../../src/facts/kube-proxy-metrics.ts';
import { kubeProxyPages } from '../../src/facts/kube-proxy.ts';
import { closedPort, listen } from '../support/listeners.ts';

const PAGE = readFileSync(new URL('kube-proxy-metrics.txt', import.meta.url));

const pagesAt = ({ address, port }) =>
  kubeProxyPages(
    () => [address],
    () => ['ipv4'],
    { metrics: port, health: port },
  );

const serving = async (pages) =>
  pagesAt(
    await listen(
      createServer(({ url }, response) => {
        const [status, body] = pages[url] ?? [404, '404 page not found'];
        response.writeHead(status).end(body);
      }),
    ),
  );

test('reads the sync loops of the families that the node uses', async () => {
  expect(await (await serving({ '/metrics': [200, PAGE] })).metrics()).toEqual({
    loops: [{ name: 'IPv4', queuedAt: expect.closeTo(1798907304069, -1), syncedAt: expect.closeTo(1798907304821, -1) }],
    startedAt: 1798906914780,
    syncMs: expect.closeTo(217.4, 0),
    failedSyncs: 0,
    withoutLocalEndpoints: 0,
    apiReads: 10,
    apiErrors: {},
  });
  expect(parseProxyMetrics(PAGE, ['ipv4', 'ipv6']).loops).toHaveLength(2);
});

test.each(['iptables_restore', 'nftables_sync'])(
  'reads a version with no family labels, and its %s failures',
  (kind) => {
    const page = `#
kubeproxy_sync_proxy_rules_${kind}_failures_total 3
kubeproxy_sync_proxy_rules_last_queued_timestamp_seconds 1.7e+09
kubeproxy_sync_proxy_rules_last_timestamp_seconds NaN
rest_client_requests_total{code="<error>",host="a:443",method="GET"} 4
rest_client_requests_total{code="404",host="a:443",method="GET"} 5
rest_client_requests_total{code="403",host="a:443",method="POST"} 6`;
    const { loops, failedSyncs, apiErrors } = parseProxyMetrics(Buffer.from(page), ['ipv4']);
    expect([loops, failedSyncs, apiErrors]).toEqual([
      [{ name: '', queuedAt: 1.7e12, syncedAt: 0 }],
      3,
      { '<error>': 4 },
    ]);
  },
);

const health = (more = {}) => JSON.stringify({ lastUpdated: 'then', currentTime: 'now', ...more });
const onlyIpv6Fails = { status: { IPv4: { healthy: true }, IPv6: { healthy: false } } };

test.each([
  ['an overdue change', { '/livez': [503, health()] }, { healthy: false }],
  ['a version with no /livez', { '/healthz': [503, health()] }, { healthy: false }],
  ['a node that is being removed', { '/healthz': [503, health({ nodeEligible: false })] }, { healthy: true }],
  ['a family that is not in use', { '/livez': [503, health(onlyIpv6Fails)] }, { healthy: true }],
  ['another program', { '/livez': [503, 'busy'] }, undefined],
])('the health page of %s', async (_, pages, expected) => {
  expect(await (await serving(pages)).health()).toEqual(expected);
});

test("tells a closed port from one that hangs, and from another program's", async () => {
  expect(await pagesAt(closedPort()).metrics()).toBe('absent');
  expect(await pagesAt(await listen(createServer())).metrics()).toBe('silent');
  expect(await (await serving({ '/metrics': [200, '#\ngo_goroutines 3\n'] })).metrics()).toBeUndefined();
});
