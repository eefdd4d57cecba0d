import { afterAll, beforeAll, expect, test } from 'vitest';
import { attempt, CLUSTER, eventually, kubectl, startLab, stopLab } from './lab.ts';
import { apply, CART_VIP, openShop, policy, shopPod } from './trace-shop.ts';

// The other policy tests trust the lab's enforcer, so this holds it to the API's documentation, with no agent installed.

const SERVER = ['/bin/httpd', '-f', '-p', '8080', '-h', '/etc'];
const inPod = (namespace, name) => ['exec', 'kubectl', '-n', namespace, 'exec', name, '--'];
/** The server is on w1. */
const CALLERS = {
  near: inPod('shop', 'web-w1'),
  far: inPod('shop', 'web-w2'),
  foreign: inPod('default', 'web-w2'),
  ownNode: ['node', 'w1'],
  otherNode: ['node', 'w2'],
};
const ALL = Object.keys(CALLERS);
const except = (...callers) => ALL.filter((caller) => !callers.includes(caller));

const addressesOf = async (pod) =>
  (await kubectl('-n', 'shop', 'get', 'pod', pod, '-o', 'jsonpath={.status.podIPs[*].ip}')).split(' ');

async function whoReaches(address, port = '8080') {
  const connects = (prefix) => attempt(CLUSTER, [...prefix, 'busybox', 'nc', '-w', '2', address, port]);
  const results = await Promise.all(Object.values(CALLERS).map(connects));
  return ALL.filter((_, index) => results[index].code === 0);
}

beforeAll(async () => {
  await startLab();
  await openShop();
  const server = shopPod('till', 'w1', SERVER);
  server.spec.containers[0].ports = [{ name: 'http', containerPort: 8080 }];
  const foreign = shopPod('web', 'w2');
  foreign.metadata.namespace = 'default';
  await apply(server, foreign);
  for (const namespace of ['shop', 'default'])
    await kubectl('-n', namespace, 'wait', '--for=condition=Ready', 'pods', '--all', '--timeout=180s');
});
afterAll(stopLab);

const WEB = { podSelector: { matchLabels: { app: 'web' } } };
const DEFAULT = {
  namespaceSelector: {
    matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'In', values: ['default'] }],
  },
};
const BLOCKS = [
  { ipBlock: { cidr: '10.244.0.0/16', except: ['10.244.4.0/24'] } },
  { ipBlock: { cidr: 'fd00:244::/32', except: ['fd00:244:4::/64'] } },
];
const into = (...ingress) => policy('rule', 'till', { policyTypes: ['Ingress'], ingress });
const outOf = (...egress) => policy('rule', 'web', { policyTypes: ['Egress'], egress });

// Each result differs from the one before, so that a policy which has yet to take effect cannot pass.
test.each([
  ['no rule', into(), ['ownNode']],
  ['a pod selector', into({ from: [WEB] }), ['near', 'far', 'ownNode']],
  ['both selectors in one peer', into({ from: [{ ...WEB, ...DEFAULT }] }), ['foreign', 'ownNode']],
  ['two peers', into({ from: [WEB, DEFAULT] }), except('otherNode')],
  ['blocks with exceptions', into({ from: BLOCKS }), ['far', 'foreign', 'ownNode']],
  ['a named port', into({ ports: [{ port: 'http' }] }), ALL],
  ['other ports', into({ ports: [{ port: 'htpp' }, { port: 80 }, { port: 8080, protocol: 'UDP' }] }), ['ownNode']],
  ['a range of ports', into({ ports: [{ port: 8000, endPort: 8080 }] }), ALL],
  ['egress to other pods', outOf({ to: [WEB] }), except('near', 'far')],
  ['egress to a named port', outOf({ ports: [{ port: 'http' }] }), ALL],
])('%s, in both families', async (_, rule, expected) => {
  await apply(rule);
  for (const address of await addressesOf('till-w1'))
    await eventually(async () => expect(await whoReaches(address), address).toEqual(expected), 30_000);
});

test("a rule sees a Service's backend and its port", async () => {
  const cart = [{ podSelector: { matchLabels: { app: 'cart' } } }];
  await apply(outOf({ to: cart, ports: [{ port: 80 }] }));
  await eventually(async () => expect(await whoReaches(CART_VIP, '80')).toEqual(except('near', 'far')));
  await apply(outOf({ to: cart, ports: [{ port: 8080 }] }));
  await eventually(async () => expect(await whoReaches(CART_VIP, '80')).toEqual(ALL));
});
