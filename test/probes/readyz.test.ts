import type { RequestListener } from 'node:http';
import { createServer } from 'node:https';
import { createSecureContext, type TLSSocket } from 'node:tls';
import { expect, onTestFinished, test, vi } from 'vitest';
import { selfSignedCertificate } from '../../src/demo/certificate.ts';
import type { Endpoint } from '../../src/model/address.ts';
import { blackHole, closedPort, isLinux, listen, LOOPBACKS, tcpListener, tcpReplier } from '../support/listeners.ts';
import { IMPATIENT, probe, targetAt } from './probing.ts';

const serverName = 'kubernetes.default.svc';
const notAfter = new Date('2060-01-02T03:04:05Z');
const good = selfSignedCertificate({ names: [serverName], notAfter });
const expired = selfSignedCertificate({ names: [serverName], notAfter: new Date(Date.now() - 60_000) });
const misnamed = selfSignedCertificate({ names: ['other'], addresses: ['127.0.0.1'] });
const untrusted = selfSignedCertificate({ names: [serverName] });
const secureContext = createSecureContext({ ca: [good.cert, expired.cert, misnamed.cert] });

const api = (serve: RequestListener, keys = good, address?: string) => listen(createServer(keys, serve), address);
const readyz = (server: Endpoint, changes = {}, token = () => 'secret') =>
  probe(targetAt(server, 'https', { kind: 'readyz' }), {
    credentials: { serverName, secureContext: () => secureContext, token },
    ...changes,
  });

test.each(LOOPBACKS)('asks %s with the token, on a new session each time', async (address) => {
  const seen: unknown[] = [];
  const server = await api(
    ({ url, headers, socket }, response) => {
      seen.push([url, headers.authorization, headers.connection, (socket as TLSSocket).isSessionReused()]);
      response.end('ok');
    },
    good,
    address,
  );
  for (let i = 0; i < 2; i++)
    expect(await readyz(server)).toMatchObject({ ok: true, certificateExpiry: notAfter.getTime() });
  expect(seen).toEqual(Array(2).fill(['/readyz', 'Bearer secret', 'close', false]));
});

test.each([[['ok']], [['o', 'k']]])('ends with a reset, so that no TIME_WAIT is left (%j)', async (parts) => {
  const errors: unknown[] = [];
  const server = await api(({ socket }, response) => {
    // Else Node's server would close first, and never learn how the probe does.
    socket.destroySoon = () => {};
    socket.on('error', ({ code }: NodeJS.ErrnoException) => errors.push(code));
    for (const part of parts.slice(0, -1)) response.write(part);
    response.end(parts.at(-1));
  });
  expect(await readyz(server)).toMatchObject({ ok: true });
  await vi.waitFor(() => expect(errors).toEqual(['ECONNRESET']));
});

test('names the checks that failed', async () => {
  const body =
    '[+]ping ok\n[-]etcd failed: reason withheld\n[+]log ok\n[-]poststarthook/rbac/bootstrap-roles failed: reason withheld\nreadyz check failed\n';
  expect(await readyz(await api((_, response) => response.writeHead(500).end(body)))).toMatchObject({
    reason: 'not_ready',
    details: { failedChecks: ['etcd', 'poststarthook/rbac/bootstrap-roles'] },
  });
});

test('/healthz names etcd too', async () => {
  const server = await api(({ url }, response) =>
    url === '/healthz' ? response.writeHead(500).end('[-]etcd failed: reason withheld\n') : response.end('ok'),
  );
  const credentials = { serverName, secureContext: () => secureContext, token: () => 'secret' };
  expect(await probe(targetAt(server, 'https', { kind: 'readyz', path: '/healthz' }), { credentials })).toMatchObject({
    details: { failedChecks: ['etcd'] },
  });
});

test.each([302, 401, 403, 429, 500])('a bare %i is http_status', async (status) => {
  expect(await readyz(await api((_, response) => response.writeHead(status).end('no')))).toMatchObject({
    reason: 'http_status',
    details: { status },
  });
});

test.each([
  ['has expired', expired],
  ['not valid for kubernetes.default.svc', misnamed],
  ['self-signed', untrusted],
])('no token goes to a server whose certificate: %s', async (words, keys) => {
  vi.stubEnv('NODE_TLS_REJECT_UNAUTHORIZED', '0');
  const quiet = vi.spyOn(process, 'emitWarning').mockReturnValue();
  onTestFinished(() => void (vi.unstubAllEnvs(), quiet.mockRestore()));
  const [serve, token] = [vi.fn(), vi.fn(() => 'secret')];
  expect(await readyz(await api(serve, keys), {}, token)).toMatchObject({
    reason: 'tls',
    message: expect.stringContaining(words),
  });
  expect([serve.mock.calls, token.mock.calls]).toEqual([[], []]);
});

test('what is not TLS is a tls failure, in words', async () => {
  const outcome = await readyz(await tcpReplier((_, socket) => socket.write('HTTP/1.1 400 Bad Request\r\n\r\n')));
  expect(outcome).toMatchObject({ reason: 'tls', message: expect.stringMatching(/^TLS failed: [a-z ]+$/) });
});

test('a refusal, and a close before or after the handshake', async () => {
  expect(await readyz(closedPort())).toMatchObject({ reason: 'refused' });
  expect(await readyz(await tcpReplier((_, socket) => socket.end()))).toMatchObject({ reason: 'reset' });
  expect(await readyz(await api(({ socket }) => socket.destroy()))).toMatchObject({ reason: 'reset' });
});

test('silence after the connect is no_reply, at any stage', async () => {
  const servers = [await tcpListener(), await api(() => undefined), await api((_, response) => response.write('o'))];
  for (const server of servers) expect(await readyz(server, IMPATIENT)).toMatchObject({ reason: 'no_reply' });
});

test.runIf(isLinux)('only the TCP connect has the short deadline', async () => {
  expect(await readyz(await blackHole(), { connectTimeout: 100 })).toMatchObject({ reason: 'timeout' });
  const slow = await api((_, response) => setTimeout(() => response.end('ok'), 600));
  expect(await readyz(slow, { connectTimeout: 300, replyTimeout: 300 })).toMatchObject({ ok: true });
});

test('a token that cannot be sent is not quoted', async () => {
  const outcome = await readyz(await api((_, response) => response.end()), {}, () => 'sec\nret');
  expect(outcome).toMatchObject({ reason: 'other', message: expect.not.stringContaining('sec') });
});
