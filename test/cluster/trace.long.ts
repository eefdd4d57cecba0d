import { beforeAll, expect, test } from 'vitest';
import { plugin } from './gates.ts';
import { agentPods, attempt, CLUSTER, eventually, fault, kubectl, run } from './lab.ts';
import { enforcedOn } from './policies.ts';
import { diagnosed, healthy } from './replay.ts';
import { addressOfPod, apply, CART_VIP, openShop, policy, shopPod } from './trace-shop.ts';
import { undoLater, withLab } from './with-lab.ts';

withLab();

async function trace(pod, ...args) {
  const { code, stdout, stderr } = await plugin('trace', pod, ...args, '--json');
  const result = JSON.parse(stdout || JSON.stringify({ error: stderr }));
  console.log(`trace ${pod} ${args.join(' ')}: ${result.summary ?? result.error}`);
  return { code, ...result };
}

beforeAll(async () => {
  await openShop();
  await healthy();
  // The proxies learn of the Service a moment after its pods are Ready.
  for (const pod of ['web-w1', 'web-w2'])
    await eventually(() =>
      kubectl('-n', 'shop', 'exec', pod, '--', 'timeout', '5', 'wget', '-qO-', 'http://cart/hosts'),
    );
});

/** Until the next test. */
async function drop(node, match) {
  const nft = (input) => run(CLUSTER, ['node', node, 'nft', '-f', '-'], { input });
  await nft(`table inet trace-test {\n chain c {\n type filter hook forward priority -10\n ${match} drop\n }\n}\n`);
  undoLater(() => nft('delete table inet trace-test\n'));
}

const agentOn = async (node, variant) =>
  (await agentPods()).find((pod) => pod.node === node && pod.variant === variant).name;

test('a healthy Service is reached, step by step, by a container that the restricted standard admits', async () => {
  const { code, stdout, stderr } = await plugin('trace', 'shop/web-w1', 'http://cart.shop/hosts');
  console.log(stdout);
  expect(code, stdout + stderr).toBe(0);
  for (const row of [
    /^name +cart\.shop\.shop\.svc\.cluster\.local +- .*no such name/m,
    /^name +cart\.shop\.svc\.cluster\.local +ok +[\d.]+ m?s +10\.96\.80\.80/m,
    /^vip +10\.96\.80\.80:80 +ok/m,
    /^backend .* ok .*cart-w1 on w1/m,
    /^backend .* ok .*cart-w2 on w2/m,
    /^mtu .*up to 1500/m,
    /^mtu .* ok /m,
    /^http +10\.96\.80\.80:80 +ok .*answered 200, \d+ of \d+ times/m,
    /^OK +shop\/web-w1 reaches/m,
  ])
    expect(stdout).toMatch(row);
  const { spec, status } = JSON.parse(await kubectl('-n', 'shop', 'get', 'pod', 'web-w1', '-o', 'json'));
  expect(spec.ephemeralContainers[0].image).toMatch(/pathprobe:/);
  expect(status.ephemeralContainerStatuses[0].state.terminated.exitCode).toBe(0);
});

test('which backend is bad', async () => {
  await drop('w2', `ip daddr ${await addressOfPod('cart-w2')}`);
  expect(await trace('shop/web-w1', 'svc/cart')).toMatchObject({
    code: 1,
    ending: 'bad_backend',
    summary: expect.stringMatching(/^Backend cart-w2 \(.* on w2\) .*the other one works/),
  });
});

test('the Service has no such port', async () => {
  expect(await trace('shop/web-w1', 'cart:8080')).toMatchObject({
    code: 1,
    ending: 'no_such_port',
    summary: expect.stringMatching(/no TCP port 8080: it has 80 \(http\), and 8080 is the pods. own port/),
  });
});

test('the Service has no endpoints', async () => {
  expect(await trace('shop/web-w1', 'shop/orders:http')).toMatchObject({
    code: 1,
    ending: 'no_endpoints',
    summary: expect.stringMatching(/selector app=oders matches no pod/),
  });
});

test('there is no such Service', async () => {
  expect(await trace('shop/web-w1', 'svc/crat:80')).toMatchObject({ code: 1, ending: 'no_such_service' });
});

test('which NetworkPolicies select the two ends and do not allow this', async () => {
  const both = [
    policy('web-only-dns', 'web', { policyTypes: ['Egress'], egress: [{ ports: [{ port: 53, protocol: 'UDP' }] }] }),
    policy('cart-from-checkout', 'cart', {
      ingress: [{ from: [{ podSelector: { matchLabels: { app: 'checkout' } } }] }],
    }),
  ];
  await apply(...both.map((one) => ({ ...one, metadata: { ...one.metadata, labels: { 'lab/enforced': 'false' } } })));
  undoLater(async () => {
    await kubectl('-n', 'shop', 'delete', 'networkpolicies', '--all');
    await enforcedOn([]);
  });
  const policies = { egress: ['shop/web-only-dns'], ingress: ['shop/cart-from-checkout'] };
  expect(await trace('shop/web-w1', 'cart:80')).toMatchObject({ code: 0, ending: 'policy_not_enforced', policies });
  await apply(...both);
  await enforcedOn(['w1', 'w2']);
  expect(await trace('shop/web-w1', 'cart:80')).toMatchObject({ code: 1, ending: 'network_policy', policies });
});

test('large packets are lost', async () => {
  await drop('w2', `ip daddr ${await addressOfPod('cart-w2')} meta length > 1400`);
  expect(await trace('shop/web-w1', 'http://cart/hosts')).toMatchObject({
    code: 1,
    ending: 'mtu',
    summary: expect.stringMatching(/cart-w2/),
  });
});

test('the VIP fails while its backends answer', async () => {
  const rule = ['PREROUTING', '-d', CART_VIP, '-j', 'DNAT', '--to-destination', '10.244.5.250'];
  const iptables = (action) => run(CLUSTER, ['node', 'w1', 'iptables', '-w', '-t', 'nat', action, ...rule]);
  await iptables('-I');
  undoLater(() => iptables('-D'));
  expect(await trace('shop/web-w1', 'svc/cart')).toMatchObject({ code: 1, ending: 'service_proxy' });
});

test('TLS fails for a CA that is not trusted, and passes with it', async () => {
  const url = 'https://kubernetes.default.svc/readyz';
  expect(await trace('shop/web-w1', url)).toMatchObject({ code: 1, ending: 'tls' });
  expect(await trace('shop/web-w1', url, '--ca-file=/run/lab/ca.crt')).toMatchObject({ code: 0, ending: 'reached' });
});

test("from a pod on its node's network", async () => {
  const pod = `pathprobe/${await agentOn('w1', 'host')}`;
  expect(await trace(pod, `${CART_VIP}:80`)).toMatchObject({ code: 0, ending: 'reached' });
});

test('`pathprobe trace TARGET` does the same from where it runs', async () => {
  const exec = ['exec', 'kubectl', '-n', 'pathprobe', 'exec', await agentOn('w1', 'pod'), '--'];
  const { code, stdout, stderr } = await attempt(CLUSTER, [...exec, 'pathprobe', 'trace', 'shop/cart:80']);
  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/^backend .* ok .*cart-w2/m);
});

test('which active finding explains it', async () => {
  await fault('forwarding-off', 'on');
  undoLater(() => fault('forwarding-off', 'off'));
  await diagnosed({ cause: 'forwarding_off', subjects: ['w1'] });
  // By address, since one of the DNS replicas is on w1 too.
  expect(await trace('shop/web-w2', `${CART_VIP}:80`)).toMatchObject({
    code: 1,
    ending: 'finding',
    finding: { cause: 'forwarding_off', subject: 'w1' },
    summary: expect.stringMatching(/^Backend cart-w1 /),
  });
});

test('a pod whose memory limit has no room gets no container, unless it is forced', async () => {
  const small = shopPod('small', 'w1');
  small.spec.containers[0].resources = { limits: { memory: '96Mi' } };
  await apply(small);
  await kubectl('-n', 'shop', 'wait', '--for=condition=Ready', 'pod/small-w1', '--timeout=120s');
  const target = `${await addressOfPod('cart-w1')}:8080`;
  expect(await trace('shop/small-w1', target)).toMatchObject({
    code: 2,
    error: expect.stringMatching(/memory limit of 96 MiB/),
  });
  const { spec } = JSON.parse(await kubectl('-n', 'shop', 'get', 'pod', 'small-w1', '-o', 'json'));
  expect(spec.ephemeralContainers).toBeUndefined();
  expect(await trace('shop/small-w1', target, '--force')).toMatchObject({ code: 0, ending: 'reached' });
});

// Last, since the kubelet goes on trying to pull it. Nothing listens at that address in the node's namespace.
test('an image that cannot be pulled is 2, and says so', async () => {
  expect(await trace('shop/web-w2', 'svc/cart', '--image=127.0.0.1:4/none:1')).toMatchObject({
    code: 2,
    error: expect.stringMatching(/cannot start \((ErrImagePull|ImagePullBackOff)/),
  });
});
