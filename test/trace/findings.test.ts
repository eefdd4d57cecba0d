import { expect, test } from 'vitest';
import { SHARED_CAUSES } from '../../src/causes/index.ts';
import { PATHS } from '../../src/paths/index.ts';
import { blackHole, closedPort } from '../support/listeners.ts';
import { cart, LOOPBACK, pod, traced, web } from './world.ts';

const finding = (cause, subject, summary = 'It fails.', subjectKind = 'node') => ({
  ...{ cause, subject, subjectKind, summary },
  ...{ severity: 'critical', since: '2026-01-01T00:00:00Z', evidence: [] },
});
const cited = async (target, objects, findings, options = {}) =>
  (await traced(target, objects, { timeoutMs: 600, findings, ...options })).finding?.cause;

test('every cause can be cited, but for those of which a trace can meet nothing', () => {
  const causes = [...SHARED_CAUSES, ...PATHS.flatMap((path) => path.causes)];
  const never = causes
    .filter(({ traceSymptoms, warnsOf }) => traceSymptoms.length === 0 && !warnsOf)
    .map(({ name }) => name);
  // No connection of a trace is idle or goes through a kubelet, and it reads the policies by itself. A blind spot and an
  // early warning are no failures.
  expect(never.sort()).toEqual([
    'idle_connections_dropped',
    'kubelet_not_reporting',
    'path_not_checked',
    'policy_blocks_dns',
    'policy_blocks_traffic',
  ]);
});

/** The API's Service. Its slice names no pod and no node, and a pod on cp1's own network has its address. */
const api = (server) => ({
  '/namespaces/default/services/kubernetes': {
    metadata: { namespace: 'default', name: 'kubernetes' },
    spec: { clusterIP: LOOPBACK, ports: [{ name: 'https', port: server.port }] },
  },
  '/namespaces/default/endpointslices': [
    {
      metadata: { name: 'kubernetes' },
      addressType: 'IPv4',
      ports: [{ name: 'https', port: server.port }],
      endpoints: [{ addresses: [LOOPBACK] }],
    },
  ],
  ...ON_CP1,
});
const ON_CP1 = { '/pods': [pod('kube-system', 'proxy', {}, LOOPBACK, { hostNetwork: true, nodeName: 'cp1' })] };
const records = { 'kubernetes.default.svc.cluster.local': [LOOPBACK] };

test('api_unreachable_from_pods is cited for the API, from a pod on that node', async () => {
  const hole = await blackHole();
  const on = (node) => [finding('api_unreachable_from_pods', node)];
  const result = await traced('default/kubernetes', api(hole), { timeoutMs: 600, findings: on('w1'), records });
  expect(result.summary).toMatch(/; the active finding api_unreachable_from_pods on node w1 explains it\.$/);
  const unlisted = { ...api(hole), '/namespaces/default/endpointslices': 'forbidden' };
  expect(await cited('default/kubernetes', unlisted, on('w1'), { records })).toBe('api_unreachable_from_pods');
  const naming = [finding('api_unreachable_from_pods', 'w1', `Pods on w1 cannot reach the API (cp1:${hole.port}).`)];
  expect(await cited(`${LOOPBACK}:${hole.port}`, ON_CP1, naming)).toBe('api_unreachable_from_pods');

  expect(await cited('default/kubernetes', api(hole), on('cp1'), { records })).toBeUndefined();
  const spec = { hostNetwork: true, dnsPolicy: 'ClusterFirstWithHostNet' };
  expect(await cited('default/kubernetes', api(hole), on('w1'), { records, spec })).toBeUndefined();
  expect(await cited('shop/cart', cart(hole, [hole]), on('w1'))).toBeUndefined();
});

test("of the API's findings, the one is cited that fits how it fails", async () => {
  const findings = ['api_certificate_invalid', 'api_server_not_ready', 'api_server_unreachable'].map((cause) =>
    finding(cause, 'cp1'),
  );
  expect(await cited('default/kubernetes', api(closedPort()), findings, { records })).toBe('api_server_unreachable');
  const sick = await web((_, response) => response.writeHead(500).end());
  const url = `http://kubernetes.default:${sick.port}/readyz`;
  expect(await cited(url, api(sick), findings, { records })).toBe('api_server_not_ready');
});

test('a finding about a port or an address is cited for that one alone', async () => {
  const { port } = closedPort();
  const about = (cause, summary) => cited(`${LOOPBACK}:${port}`, ON_CP1, [finding(cause, 'cp1', summary)]);
  expect(await about('node_port_blocked', `NodePort ${port} does not answer.`)).toBe('node_port_blocked');
  expect(await about('node_port_blocked', `NodePort ${port}0 does not answer.`)).toBeUndefined();
  expect(await about('address_conflict', `Something else answers on ${LOOPBACK}.`)).toBe('address_conflict');
  expect(await about('address_conflict', `Something else answers on ${LOOPBACK}2.`)).toBeUndefined();
  expect(await about('kubelet_unreachable')).toBeUndefined();
});

test('a finding about the same Service, or about its waiting pods, is cited beside the ending', async () => {
  const closed = closedPort();
  const about = (subject) => [finding('custom_check_failing', subject, 'It fails.', 'check')];
  expect(await traced('shop/cart', cart(closed, [closed]), { findings: about('shop/cart:http') })).toMatchObject({
    ending: 'bad_backend',
    summary: expect.stringMatching(/; see also the active finding custom_check_failing on check shop\/cart:http\.$/),
  });
  expect(await cited('shop/cart', cart(closed, [closed]), about('shop/pay:http'))).toBeUndefined();
  const waiting = { ...cart(closed, []), '/namespaces/shop/pods': [pod('shop', 'cart-0', {}, '', { nodeName: 'w2' })] };
  expect(await cited('shop/cart', waiting, [finding('new_pods_get_no_network', 'w2')])).toBe('new_pods_get_no_network');
  expect(await cited('shop/cart', waiting, [finding('new_pods_get_no_network', 'w1')])).toBeUndefined();
});
