import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { expect, onTestFinished, test, vi } from 'vitest';
import { selfSignedCertificate } from '../../src/demo/certificate.ts';
import * as tcp from '../../src/net/tcp.ts';
import { hopProbe } from '../../src/paths/applications/probe.ts';
import { serviceOf } from '../applications/shop.ts';
import { closedPort, listen } from '../support/listeners.ts';
import { contextWith, unstalled } from './probing.ts';

const nameSettings = () => ({ nameservers: [closedPort()], search: [], ndots: 1, hosts: '127.0.0.1 balancer.test.' });
const probe = hopProbe({ families: ['ipv4'] }, contextWith({ nameSettings }));
const wayOf = (request) => ({
  request: { host: 'shop.example', path: '/cart', tls: false, isStrict: false, ...request },
  balancers: [],
  services: [serviceOf('web')],
});
const ask = (server, request = {}, connectOnly = false) =>
  unstalled(() => probe({ kind: 'balancer', ...server }, wayOf(request), connectOnly));

test.each([
  [302, true, true],
  [404, false, true],
  [404, true, false],
  [503, false, false],
])('status %i, with a path of its own: %s, passes: %s', async (status, isStrict, ok) => {
  const asked = new Set();
  const server = createServer(({ method, headers, url }, response) => {
    asked.add(`${method} ${headers.host}${url}`);
    response.writeHead(status, { location: '/elsewhere' }).end();
  });
  expect((await ask(await listen(server), { isStrict })).ok).toBe(ok);
  expect([...asked]).toEqual(['GET shop.example/cart']);
});

test.each([
  ['shop.example', '2049-01-01', true],
  ['*.example', '2001-01-01', false],
  ['other.example', '2049-01-01', false],
])('the certificate for %s until %s is read, though no known CA has signed it', async (name, until, fitsHost) => {
  const keys = selfSignedCertificate({ names: [name], notAfter: new Date(until) });
  const server = await listen(createSecureServer(keys, (_, response) => response.end()));
  expect(await ask(server, { tls: true })).toMatchObject({
    ok: true,
    certificate: { expiry: Date.parse(until), issuedAt: expect.any(Number), fitsHost },
  });
});

test('a NodePort under the Local policy is open if one of several connects passes', async () => {
  const way = { ...wayOf({}), controller: serviceOf('nginx', { externalLocal: true }) };
  const hop = { kind: 'node_port', address: '127.0.0.1', port: 30080 };
  const lost = { ok: false, reason: 'timeout', message: 'lost' };
  const connect = vi.spyOn(tcp, 'probeConnect').mockResolvedValue(lost);
  onTestFinished(() => connect.mockRestore());
  expect(await probe(hop, way, false)).toEqual(lost);
  expect(connect).toHaveBeenCalledTimes(11);
  for (const ok of [false, false, false, true]) connect.mockResolvedValueOnce({ ...lost, ok });
  expect((await probe(hop, way, false)).ok).toBe(true);
});

test("a balancer's name must not lead to a local address", async () => {
  let connections = 0;
  const { port } = await listen(createServer().on('connection', () => connections++));
  const outcome = await probe({ kind: 'balancer', address: 'balancer.test', port }, wayOf({}), true);
  expect(outcome).toMatchObject({ ok: false, message: 'its name leads to a local address' });
  expect(connections).toBe(0);
});
