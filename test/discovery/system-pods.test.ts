import { expect, test } from 'vitest';
import { cluster, NO_QUESTIONS, requestsFor } from './harness.ts';

const OF_DAEMON_SET = { 'pod-template-generation': '1' };
const KILLED = {
  name: 'main',
  restartCount: 3,
  state: { waiting: { reason: 'CrashLoopBackOff' } },
  lastState: { terminated: { reason: 'OOMKilled', exitCode: 137, finishedAt: '2026-01-01T00:00:00Z' } },
};
const INSTALLED = { name: 'install', restartCount: 1, state: { terminated: { reason: 'Completed', exitCode: 0 } } };

const pod = (name, labels, nodeName = 'n1') => ({
  kind: 'Pod',
  metadata: { namespace: 'kube-system', name, labels },
  spec: { nodeName },
  status: { containerStatuses: [KILLED], initContainerStatuses: [INSTALLED] },
});

const PODS = [
  pod('calico-node-a', OF_DAEMON_SET),
  pod('calico-node-b', OF_DAEMON_SET, 'n2'),
  pod('fluent-bit-a', OF_DAEMON_SET),
  pod('kube-proxy-n1', { component: 'kube-proxy' }),
  pod('dns-a', {}, 'n2'),
];
const ALL = { ...NO_QUESTIONS, ownNodePods: true, dnsPods: ['kube-system/dns-a', 'kube-system/gone'] };

test("the plugin's, the proxy's and a replica's pods are read only while they are asked for", async () => {
  const { api, started, until, pass } = await cluster();
  api.put(PODS);
  const source = await started();
  const reads = () => [...requestsFor(api, 'list', 'pods'), ...requestsFor(api, 'get', 'pods')].length;
  expect(source.current().systemPods).toBeUndefined();
  source.want(ALL);
  await until(() =>
    expect(source.current().systemPods?.map(({ role, name }) => `${role} ${name}`)).toEqual([
      'proxy kube-proxy-n1',
      'plugin calico-node-a',
      'dns dns-a',
    ]),
  );
  expect(source.current().systemPods[1]).toMatchObject({
    ready: false,
    waiting: 'CrashLoopBackOff',
    restarts: 3,
    lastEnd: { container: 'main', reason: 'OOMKilled', exitCode: 137, at: Date.parse('2026-01-01T00:00:00Z') },
  });
  source.want(NO_QUESTIONS);
  await pass(11);
  const before = reads();
  await pass(40);
  expect([source.current().systemPods, reads()]).toEqual([undefined, before]);
});

test('only a watcher reads DNS pods', async () => {
  const { api, started, until } = await cluster();
  api.put(PODS);
  const source = await started({ variant: 'pod' });
  source.want(ALL);
  await until(() => expect(source.current().systemPods?.map(({ role }) => role)).toEqual(['proxy', 'plugin']));
  expect(requestsFor(api, 'get', 'pods')).toEqual([]);
});

test('without the right to list pods it asks once, and reports no problem', async () => {
  const { api, started, pass } = await cluster();
  const source = await started();
  let refused = 0;
  api.intercept = ({ resource, namespace }) => (resource === 'pods' && !namespace && ++refused ? 403 : undefined);
  source.want({ ...NO_QUESTIONS, ownNodePods: true });
  await pass(40);
  expect([refused, source.freshness().problems]).toEqual([1, []]);
});
