import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { HTTP_LIMITS } from '../../src/server/http-limits.ts';
import { ask, freePort, serve } from './http-support.ts';

const PATIENT = { timeout: 30_000 };
// Only Linux has more than one loopback address to come from.
const onLinux = test.runIf(process.platform === 'linux');

let server;
beforeEach(async () => {
  server = await serve();
});
afterEach(() => server.close());

/** `answer` is all that came back before the server hung up. */
async function open(bytes, localAddress = '127.0.0.1') {
  const socket = connect({ host: '127.0.0.1', port: server.port, localAddress }).on('error', () => {});
  let received = '';
  const answer = new Promise((resolve) =>
    socket.on('data', (chunk) => (received += chunk)).on('close', () => resolve(received)),
  );
  await Promise.race([new Promise((resolve) => socket.once('connect', resolve)), answer]);
  socket.write(bytes);
  return { socket, answer };
}

/** Rates are by the monotonic clock: with that stopped, a slow machine cannot stay under them. */
function stopTheClock() {
  const spy = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
  onTestFinished(() => spy.mockRestore());
}

test.each([
  ['garbage', '\x16\x03\x01\x02\x00\x01\x00', /^HTTP\/1.1 400/],
  ['huge headers', `GET / HTTP/1.1\r\nx: ${'a'.repeat(HTTP_LIMITS.headerBytes)}\r\n\r\n`, /^HTTP\/1.1 431/],
  ['a body', 'GET / HTTP/1.1\r\ncontent-length: 999999999\r\n\r\nabc', /^HTTP\/1.1 413/],
  ['an endless body', 'GET / HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n', /^HTTP\/1.1 413/],
  ['a tunnel', 'CONNECT 127.0.0.1:1 HTTP/1.1\r\n\r\n', /^$/],
])('%s is refused, and the server goes on', async (_, bytes, expected) => {
  expect(await (await open(bytes)).answer).toMatch(expected);
  expect((await ask(server.port, '/healthz')).status).toBe(200);
});

test('of pipelined requests only the first is answered, however it is cut up', async () => {
  const { socket, answer } = await open('GET /healthz HTTP/1.1\r\n\r');
  await ask(server.port, '/healthz');
  socket.end(`\n${'GET /healthz HTTP/1.1\r\n\r\n'.repeat(100)}`);
  expect((await answer).match(/HTTP\/1.1 \d+/g)).toEqual(['HTTP/1.1 200']);
});

test('a request that trickles in is cut off', async () => {
  const { socket, answer } = await open('GET / HTTP/1.1\r\n');
  const drip = setInterval(() => socket.write('a'), 200);
  onTestFinished(() => clearInterval(drip));
  expect(await answer).toBe('');
});

onLinux('connections held open are bounded, and keep nobody out', async () => {
  const held = [];
  const stillOpen = () => held.filter(({ socket }) => !socket.destroyed).length;
  const patient = await open('GET /healthz HTTP/1.1\r\n', '127.0.0.9');
  // With the deadlines stopped, only the limits can close anything.
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  for (let n = 0; n < HTTP_LIMITS.connectionsPerSource + 20; n++) held.push(await open('GET'));
  await Promise.all(held.slice(0, 20).map(({ answer }) => answer));
  expect(stillOpen()).toBe(HTTP_LIMITS.connectionsPerSource);
  for (let n = 0; n < HTTP_LIMITS.connections; n++) held.push(await open('GET', `127.0.0.${2 + (n % 5)}`));
  vi.useRealTimers();
  patient.socket.write('\r\n');
  expect(await patient.answer).toMatch(/^HTTP\/1.1 200/);
  expect((await ask(server.port, '/healthz')).status).toBe(200);
  expect(stillOpen()).toBeLessThanOrEqual(HTTP_LIMITS.connections);
});

onLinux('a flood of requests costs only its own source, and only those routes', async () => {
  stopTheClock();
  for (let n = 0; n < HTTP_LIMITS.requests.burst; n++) expect((await ask(server.port, '/history')).status).toBe(200);
  expect(await ask(server.port, '/')).toMatchObject({ status: 429, headers: { 'retry-after': '1' } });
  for (const path of ['/metrics', '/healthz', '/v1/summary']) expect((await ask(server.port, path)).status).toBe(200);
  expect((await ask(server.port, '/', { localAddress: '127.0.0.2' })).status).toBe(200);
});

onLinux('a source that keeps connecting is reset unread, until it has waited', async () => {
  stopTheClock();
  for (let n = 0; n < HTTP_LIMITS.connects.burst; n++) await (await open('\0')).answer;
  await expect(ask(server.port, '/healthz')).rejects.toThrow();
  expect((await ask(server.port, '/healthz', { localAddress: '127.0.0.2' })).status).toBe(200);
  vi.restoreAllMocks();
  await expect.poll(async () => (await ask(server.port, '/healthz')).status, PATIENT).toBe(200);
});

test('with no descriptors left, metrics still render, and the server recovers', async () => {
  const port = await freePort();
  const script = `
    import { closeSync, openSync } from 'node:fs';
    import { sampleApi, serve } from ${JSON.stringify(new URL('http-support.ts', import.meta.url).href)};
    await serve({}, { port: ${port} });
    const held = [];
    process.stdin.on('data', () => held.splice(0).forEach((fd) => closeSync(fd))).on('end', () => process.exit());
    const out = process.stdout;
    try { while (held.length < 1000) held.push(openSync('/dev/null')); } catch {}
    out.write(await sampleApi().metrics());`;
  const child = spawn('sh', [
    '-c',
    // tsx would hold a descriptor for each module that it writes to a cold cache.
    'export TSX_DISABLE_CACHE=1 && ulimit -n 200 && exec "$@"',
    'sh',
    process.execPath,
    '--import',
    'tsx',
    '--input-type=module',
    '-e',
    script,
  ]);
  onTestFinished(() => void child.stdin.end());
  const [scrape] = await once(child.stdout.setEncoding('utf8'), 'data');
  expect(scrape).toContain('pathprobe_success_ratio{');
  expect(scrape).not.toContain('process_open_fds{');
  await Promise.race([ask(port, '/healthz').catch(() => {}), new Promise((resolve) => setTimeout(resolve, 1000))]);
  child.stdin.write('release');
  await expect.poll(async () => (await ask(port, '/metrics')).status, PATIENT).toBe(200);
});
