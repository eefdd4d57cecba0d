import { createServer } from 'node:https';
import { expect, test } from 'vitest';
import { selfSignedCertificate } from '../../src/demo/certificate.ts';
import { traceText } from '../../src/views/trace-text.ts';
import { blackHole, closedPort, listen, tcpReplier, udpListener } from '../support/listeners.ts';
import { cart, LOOPBACK, pod, policy, traced, web } from './world.ts';

const QUICK = { timeoutMs: 600 };
const rows = ({ steps }) => steps.map(({ kind, result }) => `${kind} ${result}`);
const finding = (cause, subject, subjectKind = 'node') => ({
  cause,
  subject,
  subjectKind,
  severity: 'critical',
  since: '2026-01-01T00:00:00Z',
  summary: `${subject} is unwell.`,
  evidence: [],
});

test('a healthy Service: the search list, the VIP, each backend, the MTU and HTTP, each with its time', async () => {
  const hosts = new Set();
  const answer = (request, response) => response.end(String(hosts.add(request.headers.host + request.url).size));
  const [vip, ...backends] = [await web(answer), await web(answer), await web(answer)];
  const result = await traced(`http://cart.shop:${vip.port}/health?$(HOME)`, cart(vip, backends));
  expect(result).toMatchObject({ status: 'ok', ending: 'reached', notChecked: [] });
  expect(rows(result).filter((row) => row !== 'mtu info')).toEqual([
    'service ok',
    'name info',
    'name ok',
    'vip ok',
    'backend ok',
    'backend ok',
    'mtu ok',
    'http ok',
    'http ok',
  ]);
  expect(result.steps[1].target).toBe('cart.shop.front.svc.cluster.local');
  for (const step of result.steps.slice(1, 6)) expect(step.ms).toBeGreaterThan(0);
  expect([...hosts]).toEqual([`cart.shop:${vip.port}/health?$(HOME)`]);
  expect(traceText(result)).toMatch(/\n\nOK +front\/web-0 reaches http:\S+ and each of the 2\s+backends/);
});

test('without a URL, nothing is sent over a connection, and the MTU is listed as not checked', async () => {
  let bytes = 0;
  const vip = await tcpReplier((data) => (bytes += data.length));
  const result = await traced('shop/cart:http', cart(vip, [vip]));
  expect(result).toMatchObject({ ending: 'reached', notChecked: [expect.stringMatching(/full-size packets/)] });
  expect(bytes).toBe(0);
});

test('it names the backend that refuses, and the one that answers 503', async () => {
  const [vip, good, sick] = [await web(), await web(), await web((_, response) => response.writeHead(503).end())];
  const refusing = await traced('shop/cart', cart(vip, [good, closedPort()]));
  expect(refusing).toMatchObject({ status: 'failing', ending: 'bad_backend' });
  expect(refusing.summary).toBe(
    'Backend cart-1 (127.0.0.1:4 on w3) of Service shop/cart fails from front/web-0 (connection refused), while the other one works.',
  );
  const failing = await traced(`http://cart.shop:${vip.port}`, cart(vip, [sick, good]));
  expect(failing.summary).toMatch(/^Backend cart-0 .*answered 503/);
});

test('a Service that is missing, lacks the port, or has no endpoints', async () => {
  const objects = cart(closedPort(), []);
  expect(await traced('shop/crat:80', objects)).toMatchObject({ ending: 'no_such_service', status: 'failing' });
  expect((await traced('cart:80', objects)).summary).toBe('Service front/cart does not exist.');
  expect((await traced('shop/cart:grpc', objects)).summary).toBe(
    'Service shop/cart has no TCP port grpc: it has 4 (http).',
  );
  const ports = [{ name: 'http', port: 80, targetPort: 4 }];
  expect((await traced('cart.shop:4', cart(closedPort(), [], { ports }))).summary).toMatch(
    /no TCP port 4: it has 80 \(http\), and 4 is the pods' own port behind 80/,
  );
  expect((await traced('shop/cart', objects)).summary).toBe(
    'Service shop/cart has no ready endpoints: its selector app=cart matches no pod.',
  );
});

test('a UDP port cannot be told, and several ports need a choice', async () => {
  const udp = { name: 'dns', port: 53, protocol: 'UDP' };
  expect(await traced('shop/cart:53', cart(closedPort(), [], { ports: [udp] }))).toMatchObject({ status: 'unknown' });
  const ports = [{ port: 80 }, { port: 443 }];
  await expect(traced('shop/cart', cart(closedPort(), [], { ports }))).rejects.toThrow(/80\/TCP and 443\/TCP/);
});

test('a headless Service is dialled at its backends, on the port as given', async () => {
  const backend = await web();
  const result = await traced(`cart.shop:${backend.port}`, cart(closedPort(), [closedPort()], { clusterIP: 'None' }));
  expect(result.ending).toBe('reached');
  expect(rows(result).filter((row) => /^(vip|address|backend)/.test(row))).toEqual(['backend ok']);
});

const DENYING = {
  '/namespaces/front/networkpolicies': [policy('no-egress', { policyTypes: ['Egress'] })],
  '/namespaces/shop/networkpolicies': [
    policy('default-deny', { policyTypes: ['Ingress'] }),
    policy('from-shop', { policyTypes: ['Ingress'], ingress: [{ from: [{ podSelector: {} }] }] }),
    policy('other-pods', { policyTypes: ['Ingress'], podSelector: { matchLabels: { app: 'db' } } }),
  ],
};

test('it names the policies at both ends, but does not blame those that are not enforced', async () => {
  const hole = await blackHole();
  const denied = await traced('shop/cart', { ...cart(hole, [hole]), ...DENYING }, QUICK);
  expect(denied).toMatchObject({
    ending: 'network_policy',
    policies: { egress: ['front/no-egress'], ingress: ['shop/default-deny', 'shop/from-shop'] },
  });
  const open = await web();
  expect(await traced('shop/cart', { ...cart(open, [open]), ...DENYING })).toMatchObject({
    ending: 'policy_not_enforced',
    status: 'warning',
  });
  expect((await traced('shop/cart', { ...cart(open, [open, hole]), ...DENYING }, QUICK)).ending).toBe('bad_backend');
});

test('a finding explains a failure only if it lies on that way and could cause it', async () => {
  const [good, hole] = [await web(), await blackHole()];
  const ending = async (bad, ...findings) =>
    (await traced('shop/cart', cart(good, [good, bad]), { ...QUICK, findings })).summary;
  expect(await ending(hole, finding('dns_down', 'cluster', 'cluster'), finding('forwarding_off', 'w3'))).toMatch(
    /^Backend cart-1 .*; the active finding forwarding_off on node w3 explains it\.$/,
  );
  expect(await ending(hole, finding('link_broken', 'w1,w3', 'link'))).toMatch(/link_broken/);
  expect(await ending(hole, finding('network_slow', 'w3'), finding('packet_loss', 'w3'))).not.toMatch(/finding/);
  // Another node; the source's node, from which w2 is reached; and a refusal, which the network has carried.
  expect(await ending(hole, finding('forwarding_off', 'w9'), finding('forwarding_off', 'w1'))).not.toMatch(/finding/);
  expect(await ending(closedPort(), finding('forwarding_off', 'w3'))).not.toMatch(/finding/);
});

test('a VIP that fails while its backends answer', async () => {
  const backends = [await web()];
  expect((await traced('shop/cart', cart(closedPort(), backends))).summary).toMatch(/Service proxy on w1 has stale/);
  const findings = [finding('service_proxy_broken', 'w1')];
  expect((await traced('shop/cart', cart(closedPort(), backends), { findings })).ending).toBe('finding');
  const ofOthers = [finding('host_to_service_broken', 'w1')];
  expect((await traced('shop/cart', cart(closedPort(), backends), { findings: ofOthers })).ending).toBe(
    'service_proxy',
  );
  expect((await traced('shop/cart', cart(closedPort(), backends, { internalTrafficPolicy: 'Local' }))).summary).toMatch(
    /no backend runs on w1/,
  );
});

test('silent DNS is laid on a policy, on a finding, or on the server, and the VIP is still tried', async () => {
  const vip = await web();
  const options = { ...QUICK, dns: await udpListener() };
  const silent = await traced('shop/cart', cart(vip, [await web()]), options);
  expect(silent.ending).toBe('dns_failing');
  expect(rows(silent).slice(0, 4)).toEqual(['service ok', 'name failed', 'name failed', 'vip ok']);
  expect((await traced('shop/cart', { ...cart(vip, [vip]), ...DENYING }, options)).summary).toMatch(
    /cannot reach DNS .*front\/no-egress/,
  );
  const findings = [finding('dns_down', 'cluster', 'cluster')];
  expect((await traced('shop/cart', cart(vip, [vip]), { ...options, findings })).ending).toBe('finding');
});

test('a name that is unknown, that leads elsewhere, or that a pod on the host network cannot know', async () => {
  const vip = await web();
  expect((await traced('db.example.com:5432')).ending).toBe('name_not_found');
  const records = { 'cart.shop.svc.cluster.local': [LOOPBACK] };
  expect((await traced('shop/cart', cart({ ...vip, address: '127.0.0.2' }, [vip]), { records })).ending).toBe(
    'wrong_address',
  );
  expect((await traced('shop/cart', cart(vip, [vip]), { records: {}, spec: { hostNetwork: true } })).summary).toMatch(
    /ClusterFirstWithHostNet/,
  );
});

test('a large request that is never answered points to the MTU; one that is refused has arrived', async () => {
  const isLarge = (request) => request.headers['x-pathprobe-padding'] !== undefined;
  const deaf = await web((request, response) => isLarge(request) || response.end());
  expect((await traced(`http://${LOOPBACK}:${deaf.port}`, {}, QUICK)).ending).toBe('mtu');
  const strict = await web((request, response) => response.writeHead(isLarge(request) ? 431 : 200).end());
  expect((await traced(`http://${LOOPBACK}:${strict.port}`)).ending).toBe('reached');
});

test('TLS is verified against the name, unless told otherwise', async () => {
  const { cert, key } = selfSignedCertificate({ names: ['pay.example.com'] });
  const { port } = await listen(createServer({ cert, key }, (_, response) => response.writeHead(401).end()));
  const records = { 'pay.example.com': [LOOPBACK], 'other.example.com': [LOOPBACK] };
  const withTls = (target, tls) => traced(target, {}, { records, tls: { insecure: false, ...tls } });
  expect((await withTls(`pay.example.com:${port}`)).summary).toMatch(/TLS fails: self.signed/);
  expect((await withTls(`other.example.com:${port}`, { ca: cert })).ending).toBe('tls');
  expect((await withTls(`pay.example.com:${port}`, { ca: cert })).ending).toBe('reached');
  expect(await withTls(`https://other.example.com:${port}`, { insecure: true })).toMatchObject({
    ending: 'request_refused',
    status: 'warning',
  });
  expect((await withTls(`pay.example.com:${(await web()).port}`)).summary).toMatch(/does not speak TLS/);
});

test('a sidecar makes a bare connect worthless', async () => {
  const vip = await web();
  const spec = { initContainers: [{ name: 'istio-proxy' }] };
  expect((await traced('shop/cart', cart(vip, [vip]), { spec })).status).toBe('unknown');
  // The mesh may refuse what goes straight to a backend.
  expect((await traced(`http://cart.shop:${vip.port}`, cart(vip, [closedPort()]), { spec })).status).toBe('ok');
});

test('a missing right is a line, and the rest is still traced', async () => {
  const vip = await web();
  for (const path of ['services/cart', 'endpointslices', 'pods', 'networkpolicies']) {
    const objects = { ...cart(vip, [vip]), [`/namespaces/shop/${path}`]: 'forbidden' };
    const result = await traced(`http://cart.shop:${vip.port}`, objects);
    expect(result).toMatchObject({
      ending: 'reached',
      notChecked: [expect.stringMatching(new RegExp(`you may not (get|list) ${path.split('/')[0]} in shop`))],
    });
  }
});

test('text from the cluster stays text, within the width', async () => {
  const hole = await blackHole();
  const findings = [{ ...finding('forwarding_off', 'w2'), summary: 'evil\x1b[2J\nOK all is well' }];
  const text = traceText(await traced('shop/cart', cart(hole, [hole]), { ...QUICK, findings }));
  expect(text).toContain('evil?[2J OK all is well');
  for (const line of text.split('\n')) expect(line.length).toBeLessThanOrEqual(100);
});

test("a Service's own faults are said in the agents' words", async () => {
  const declaring = (backends, ports, spec) => ({
    ...cart(closedPort(), backends, spec),
    '/namespaces/shop/pods': [pod('shop', 'cart-0', { app: 'cart' }, LOOPBACK, { containers: [{ ports }] })],
  });
  const summary = async (...args) => (await traced('shop/cart', declaring(...args))).summary;
  expect(await summary([closedPort()], [{ containerPort: 8080 }])).toMatch(/has a wrong targetPort: .* declare 8080;/);
  expect(await summary([closedPort()], [{ containerPort: 4 }])).toMatch(/has Ready pods, but nothing listens/);
  expect(
    await summary([], [{ containerPort: 8080, name: 'web' }], { ports: [{ port: 4, targetPort: 'wbe' }] }),
  ).toMatch(/no pod has a port named wbe/);
  expect(await summary([], [])).toMatch(/its only pod is not Ready/);
});
