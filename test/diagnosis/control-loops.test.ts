import { expect, test, vi } from 'vitest';
import { proxyReading } from '../../src/agent/proxy-readings.ts';
import { mergeFindings } from '../../src/engine/track/merge.ts';
import { REGISTRY } from '../../src/registry.ts';
import {
  apiServer,
  apiVip,
  check,
  decisionAfter,
  DOWN,
  evidenceOf,
  meshFrom,
  nameserver,
  namesOf,
  nodeStatus,
  podEcho,
  replica,
} from './builders.ts';

const ago = (seconds) => evidenceOf().wallClock - 1000 * seconds;
const WELL = [...meshFrom('w1'), apiServer('cp1'), podEcho('w1', { variant: 'host' })];
const SYNCED = { startedAt: ago(7200), syncedAt: ago(300) };

const podOf = (role, name, more) => ({
  ...{ role, name, namespace: 'kube-system', node: 'w1', createdAt: ago(7200), ready: true, restarts: 0 },
  ...more,
});
const CRASHING = {
  ready: false,
  waiting: 'CrashLoopBackOff',
  restarts: 4,
  lastEnd: { container: 'main', reason: 'OOMKilled', exitCode: 137, at: ago(40) },
};

const withProxy = (kind, { observations = WELL, inventory, ...more } = {}) =>
  evidenceOf(observations, {
    inventory,
    readings: { proxy: { ...SYNCED, trouble: kind && { kind, since: ago(40) }, ...more } },
  });

test('an overdue change is critical with no failed probe', () => {
  const { findings, askApi } = decisionAfter(2, withProxy('late', { pendingSince: ago(40), failedSyncs: 2 }));
  expect(findings).toMatchObject([{ cause: 'service_proxy_broken', subject: 'w1', severity: 'critical' }]);
  expect(findings[0].evidence).toEqual([
    'kube-proxy started 2 h ago; last applied its rules 5 min ago; has yet to apply a change that came 40 s ago',
    'Syncs that have failed since kube-proxy started: 2',
  ]);
  expect(askApi.ownNodePods).toBe(true);
});

test.each(['silent', 'gone', 'no_api', 'unhealthy'])('%s is a warning, and nothing on a node that leaves', (kind) => {
  expect(decisionAfter(11, withProxy(kind)).findings).toMatchObject([{ subject: 'w1', severity: 'warning' }]);
  const inventory = { nodes: [nodeStatus('w1', { leaving: true })] };
  expect(namesOf(decisionAfter(11, withProxy(kind, { inventory })))).toEqual([]);
});

test("a failed probe makes it one critical finding, with the proxy's state", () => {
  const { findings } = decisionAfter(15, withProxy('silent', { observations: [...WELL, apiVip(DOWN)] }));
  expect(findings).toMatchObject([{ cause: 'service_proxy_broken', severity: 'critical' }]);
  expect(findings[0].evidence).toContain("kube-proxy's ports 10249 and 10256 give no answer");
});

test('waits for the new pod of a rollout, and says why a crashing one ended', () => {
  const withPod = (more) => withProxy('gone', { inventory: { systemPods: [podOf('proxy', 'kube-proxy-x', more)] } });
  expect(namesOf(decisionAfter(30, withPod({ createdAt: ago(50), ready: false })))).toEqual([]);
  expect(decisionAfter(11, withPod(CRASHING)).findings[0].evidence).toContain(
    "kube-proxy's pod kube-system/kube-proxy-x is not ready (CrashLoopBackOff), and has restarted 4 times; main last ended 40 s ago: OOMKilled, exit code 137",
  );
});

test('a proxy that knows no local endpoint is one finding', () => {
  const own = { target: 'pathprobe/pathprobe:9474', node: 'w1', address: '10.3.0.7', port: 9474 };
  const failing = [
    check({ ...own, path: 'service' }, DOWN),
    check({ ...own, path: 'service_hairpin', variant: 'pod' }, DOWN),
  ];
  const observations = [...WELL, apiVip(), apiVip({ variant: 'pod' }), ...failing];
  const decision = decisionAfter(13, withProxy(undefined, { observations, withoutLocalEndpoints: 2 }));
  expect(namesOf(decision)).toEqual(['service_proxy_broken w1']);
  expect(decision.findings[0].evidence.join('\n')).toContain('sees no endpoint on this node: 2');
});

test("a DNS replica's finding asks for its pod, and the cluster's verdict takes the account that has it", () => {
  const observations = [...WELL, nameserver(), replica(0, DOWN), replica(1)];
  const blind = decisionAfter(10, evidenceOf(observations));
  expect(blind.askApi.dnsPods).toEqual(['kube-system/dns-0']);
  expect(blind.askApi.ownNodePods).toBeUndefined();
  const systemPods = [podOf('dns', 'dns-0', CRASHING), podOf('plugin', 'cilium-x')];
  const watcher = decisionAfter(10, evidenceOf(observations, { inventory: { systemPods } }));
  const speakers = [blind, watcher].map(({ findings }, index) => ({
    node: `n${index}`,
    zone: 'a',
    settled: true,
    findings,
  }));
  const [{ evidence }] = mergeFindings(speakers, 'a', 0, REGISTRY);
  expect(evidence.filter((line) => line.includes(' pod kube-system/'))).toEqual([
    expect.stringMatching(/dns-0.*OOMKilled/),
  ]);
});

test('kube-proxy is not said to be alone without the API until the agent has reached it since', () => {
  const watcher = { state: { trouble: { kind: 'no_api', since: 5000 } } };
  const after = (apiWorkedAt) => proxyReading(watcher, { node: 'w1' }, [], [], () => apiWorkedAt);
  expect([after(4000), after(6000)]).toEqual([undefined, watcher.state]);
});

test('a new agent goes on from its finding, and forgets a kube-proxy that a plugin has replaced', () => {
  const watcher = { resume: vi.fn(), forget: vi.fn(), state: { trouble: { kind: 'gone' } } };
  const { findings } = decisionAfter(11, withProxy('gone'));
  const read = (...systemPods) => proxyReading(watcher, { node: 'w1', systemPods }, [], findings);
  read(podOf('plugin', 'kube-flannel-ds-x'));
  read(podOf('plugin', 'cilium-x'), podOf('proxy', 'kube-proxy-x', CRASHING));
  expect(watcher.resume).toHaveBeenCalledWith('gone', Date.parse(findings[0].since));
  expect(watcher.forget).not.toHaveBeenCalled();
  read(podOf('plugin', 'cilium-x'));
  expect(watcher.forget).toHaveBeenCalled();
});
