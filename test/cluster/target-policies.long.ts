import { afterAll, beforeAll, expect, test } from 'vitest';
import { applyManifest, CLUSTER, clusterVerdict, eventually, kubectl, run, startLab, stopLab } from './lab.ts';
import { diagnosed, healthy, raisedSince, stays } from './replay.ts';

// NetworkPolicies of other namespaces., which the lab enforces.

const WEB = 'default/web:80';
const CLIENTS = { podSelector: { matchLabels: { app: 'front' } } };
const AGENTS = { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'pathprobe' } } };

async function admit(namespace, matchLabels, from) {
  const policy = {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { namespace, name: 'guard' },
    spec: { podSelector: { matchLabels }, ingress: [{ from }] },
  };
  await run(CLUSTER, ['exec', 'kubectl', 'apply', '-f', '-'], { input: JSON.stringify(policy) });
}

const keptOut = async (wanted) =>
  (await clusterVerdict()).notChecked.filter(({ path, reason }) => path === wanted && reason === 'target_policy');
const pagesSince = async (since) => (await raisedSince(since)).filter(({ severity }) => severity === 'critical');

beforeAll(async () => {
  await startLab();
  await kubectl('apply', '-f', 'test/lab/web.yaml');
  await kubectl('rollout', 'status', 'deployment/web', '--timeout=240s');
  await applyManifest({ services: [WEB] });
  await healthy();
});
afterAll(stopLab);

test('where DNS admits only pods, the nodes do not check it', async () => {
  const since = new Date().toISOString();
  await admit('kube-system', { 'k8s-app': 'kube-dns' }, [{ namespaceSelector: {} }]);
  await eventually(async () => expect((await keptOut('dns'))[0].message).toMatch(/kube-system\/guard/));
  await stays(20_000);
  expect(await raisedSince(since)).toEqual([]);
});

test("a Service that admits only its clients is not checked, until it admits pathprobe's pods", async () => {
  const since = new Date().toISOString();
  await admit('default', { app: 'web' }, [CLIENTS]);
  await diagnosed({ cause: 'path_not_checked', subjects: [WEB], severity: 'warning', says: /default\/guard/ });
  await admit('default', { app: 'web' }, [CLIENTS, AGENTS]);
  await healthy();
  expect(await pagesSince(since)).toEqual([]);
});
