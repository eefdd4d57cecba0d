import { expect, test } from 'vitest';
import { agentPod, dnsSlice, service, slice } from '../support/fake-api-objects.ts';
import { agentOn, cluster, NO_QUESTIONS } from './harness.ts';

const WEB = 'shop/web:80';
const pod = (namespace, name, labels) => ({ kind: 'Pod', metadata: { namespace, name, labels }, spec: {} });
const policy = (namespace, ingress, matchLabels = {}) => ({
  kind: 'NetworkPolicy',
  metadata: { namespace, name: 'guard', creationTimestamp: '2020-01-01T00:00:00Z' },
  spec: { podSelector: { matchLabels }, policyTypes: ['Ingress'], ingress },
});
const CLIENTS = { from: [{ podSelector: { matchLabels: { app: 'front' } } }] };
const fromNamespaces = (matchLabels) => ({ from: [{ namespaceSelector: { matchLabels } }] });

async function watching(...policies) {
  const world = await cluster();
  world.api.put(
    { kind: 'Namespace', metadata: { name: 'pathprobe', labels: { team: 'platform' } } },
    agentPod(agentOn(1, 'pod')),
    service('shop', 'web', ['127.3.0.6'], [{ port: 80 }]),
    slice('shop', 'web-1', {
      service: 'web',
      ports: [{ port: 8080 }],
      endpoints: [{ address: '127.4.0.1', pod: 'web-0' }],
    }),
    pod('shop', 'web-0', { app: 'web' }),
    dnsSlice([{ address: '127.4.0.9', pod: 'dns-0' }]),
    pod('kube-system', 'dns-0', {}),
    policies,
  );
  const source = await world.started({ services: [{ namespace: 'shop', name: 'web', port: 80 }] });
  const known = (wanted) => source.current().targetPolicies?.find(({ target }) => target === wanted);
  await world.until(() => expect(Math.min(known(WEB).readAt, known('cluster DNS').readAt)).toBeGreaterThan(0));
  const keptOut = (target) => ['host', 'pod'].filter((from) => known(target)[from]);
  return { ...world, source, known, keptOut };
}

test.each([
  ['only its clients', policy('shop', [CLIENTS]), ['host', 'pod']],
  ["another team's namespaces", policy('shop', [fromNamespaces({ team: 'shop' })]), ['host', 'pod']],
  ["pathprobe's namespace too", policy('shop', [CLIENTS, fromNamespaces({ team: 'platform' })]), ['host']],
  ['nobody, which is an outage', policy('shop', []), []],
  ['nobody to that port', policy('shop', [{ ...CLIENTS, ports: [{ port: 9090 }] }]), []],
  ['only some clients to other pods', policy('shop', [CLIENTS], { app: 'cart' }), []],
])('a policy that admits %s', async (_, object, expected) => {
  expect((await watching(object)).keptOut(WEB)).toEqual(expected);
});

test('a policy that admits only pods to DNS keeps the nodes out, and is named', async () => {
  const { known } = await watching(policy('kube-system', [fromNamespaces({})]));
  expect(known('cluster DNS').host.policies).toEqual(['kube-system/guard']);
});

test('nothing more is read until a check fails, and nothing once it has recovered', async () => {
  const { api, source, keptOut, pass, until } = await watching();
  const reads = () =>
    api.requests.filter(({ resource, namespace }) => namespace === 'shop' && /pods|polic/.test(resource));
  api.put(policy('shop', [CLIENTS]));
  await pass(70);
  expect(reads()).toHaveLength(1);
  source.want({ ...NO_QUESTIONS, failingTargets: [{ target: WEB, since: Date.now() }] });
  await until(() => expect(keptOut(WEB)).toEqual(['host', 'pod']), 2);
  api.remove(policy('shop', []));
  source.want(NO_QUESTIONS);
  await until(() => expect(keptOut(WEB)).toEqual([]), 35);
  const count = reads().length;
  await pass(70);
  expect(reads()).toHaveLength(count);
});

test('a withdrawn right is known and is no problem, until it is granted', async () => {
  const { api, source, known, logs, until } = await watching();
  api.intercept = ({ resource, namespace }) => resource === 'networkpolicies' && namespace === 'shop' && 403;
  source.want({ ...NO_QUESTIONS, failingTargets: [{ target: WEB, since: Date.now() }] });
  await until(() => expect(known(WEB).forbidden).toBe(true), 10);
  expect(source.freshness().problems).toEqual([]);
  expect(logs.filter(({ event }) => event === 'discovery_problem')).toEqual([]);
  api.intercept = () => false;
  source.want(NO_QUESTIONS);
  await until(() => expect(known(WEB).forbidden).toBeUndefined(), 305);
});

test('many Services that keep failing cost no more reads than one', async () => {
  const { api, source, until, pass } = await watching();
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  api.put(names.map((name, index) => service('shop', name, [`127.3.1.${index + 1}`], [{ port: 80 }])));
  source.changeSettings({ services: names.map((name) => ({ namespace: 'shop', name, port: 80 })) });
  await until(() => expect(source.current().targetPolicies).toHaveLength(names.length + 1));
  const failingTargets = names.map((name) => ({ target: `shop/${name}:80`, since: Date.now() }));
  source.want({ ...NO_QUESTIONS, failingTargets });
  await pass(10);
  const reads = () =>
    api.requests.filter(({ resource, namespace }) => resource === 'networkpolicies' && namespace === 'shop').length;
  const before = reads();
  await pass(190);
  expect(reads() - before).toBe(names.length);
});

test("a plugin's own kinds of policy are looked for once, and are known of a Service", async () => {
  const { api, started, until } = await cluster();
  const groupVersion = 'cilium.io/v2';
  const bodies = {
    apis: { groups: [{ name: 'cilium.io', versions: [{ groupVersion }] }] },
    [`apis/${groupVersion}`]: { resources: [{ kind: 'CiliumNetworkPolicy' }] },
  };
  api.intercept = ({ resource }) => bodies[resource] && { body: bodies[resource] };
  const names = ['a', 'b'];
  api.put(names.map((name, index) => service('shop', name, [`127.3.1.${index + 1}`], [{ port: 80 }])));
  const source = await started({ services: names.map((name) => ({ namespace: 'shop', name, port: 80 })) });
  const marked = () => source.current().targetPolicies.filter(({ hasOtherKinds }) => hasOtherKinds);
  await until(() => expect(marked().map(({ target }) => target)).toEqual(['shop/a:80', 'shop/b:80']));
  expect(api.requests.filter(({ resource }) => resource === 'apis')).toHaveLength(1);
});
