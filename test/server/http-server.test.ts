import { expect, onTestFinished, test } from 'vitest';
import { OperatorError } from '../../src/util/errors.ts';
import { ROUTES } from '../../src/server/http-routes.ts';
import { HOSTILE, report } from '../views/samples.ts';
import { ask, serve } from './http-support.ts';

async function start(api, options) {
  const { port, close } = await serve(api, options);
  onTestFinished(close);
  return port;
}

const BROWSER = 'text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8';

test.each([
  ['/', '*/*', 'text/plain', 'FAILING   node cp1'],
  ['/?all', '*/*', 'text/plain', 'udp v6'],
  ['/', BROWSER, 'text/html', '<!doctype html>'],
  ['/', 'application/json, text/plain, */*', 'application/json', '"node": "cp1"'],
  ['/', 'text/html;q=0.1, application/json;q=0.5', 'application/json', '"agents"'],
  ['/', 'text/html;q=0', 'text/plain', 'FAILURES'],
  ['/cluster', '*/*', 'text/plain', 'WHO REACHES WHOM'],
  ['/cluster/', BROWSER, 'text/html', 'Who reaches whom'],
  ['/cluster', 'application/json', 'application/json', '"asked":5'],
  ['/node?name=w1', '*/*', 'text/plain', 'FAILING   node w1'],
  ['/node?name=w1', BROWSER, 'text/html', 'node w1 in zone a'],
  ['/node?name=w1', 'application/json', 'application/json', '"node": "w1"'],
  ['/history', '*/*', 'text/plain', 'OUTAGES'],
  ['/history', BROWSER, 'text/html', 'Timeline'],
  ['/history', 'application/json', 'application/json', '"outages"'],
  ['/cluster/history', '*/*', 'text/plain', 'History of the cluster'],
  ['/cluster/history', BROWSER, 'text/html', 'Timeline'],
  ['/cluster/history', 'application/json', 'application/json', '"outagesSince"'],
  ['/v1/cluster/history', BROWSER, 'application/json', '"outagesSince"'],
  ['/v1/report', BROWSER, 'application/json', '"findings"'],
  ['/v1/cluster', '*/*', 'application/json', '"complete":true'],
  ['/v1/history', '*/*', 'application/json', '"outages"'],
  ['/v1/summary', '*/*', 'application/json', '{"node":"cp1"}'],
  ['/v1/snapshot', '*/*', 'application/json', '{"snapshot":1}'],
  ['/v1/inventory', '*/*', 'application/json', '{"inventory":1}'],
  ['/v1/incidents', '*/*', 'application/json', '{"which":"all"}'],
  ['/v1/incidents?recent', '*/*', 'application/json', '{"which":"recent"}'],
  ['/v1/incidents?recent=own', '*/*', 'application/json', '{"which":"own"}'],
  ['/metrics', 'application/openmetrics-text', 'text/plain; version=0.0.4', 'pathprobe_success_ratio{'],
])('%s, accepting %s, is %s', async (path, accept, type, words) => {
  const { status, headers, body } = await ask(await start(), path, { headers: { accept } });
  expect(status).toBe(200);
  expect(headers['content-type']).toContain(type);
  expect(body).toContain(words);
});

test.each([
  ['ok', 200],
  ['warning', 200],
  ['failing', 503],
  ['unknown', 503],
])('/verdict for %s is %i', async (status, code) => {
  const answer = await ask(await start({ report: async () => report({ status }) }), '/verdict');
  expect(answer).toMatchObject({ status: code, body: expect.stringMatching(new RegExp(`^${status}: .*\n$`)) });
});

test.each([
  [{ outcome: 'not_in_inventory' }, 404, 'has no node of that name'],
  [{ outcome: 'busy' }, 429, 'is waiting for several'],
  [{ outcome: 'silent', why: 'HTTP 401', askedBy: 'cp1', findings: [] }, 502, 'to cp1 (HTTP 401)'],
])('/node says why it has no report: %j', async (answer, status, words) => {
  const port = await start({ node: async () => answer });
  for (const accept of ['*/*', BROWSER, 'application/json']) {
    const got = await ask(port, `/node?name=${encodeURIComponent(HOSTILE)}`, { headers: { accept } });
    expect(got.status).toBe(status);
    expect(got.body.replace(/\s+/g, ' ')).toContain(words);
    expect(got.body).not.toContain(accept === BROWSER ? '<img' : '\x1b');
  }
});

test('health does not depend on the reports', async () => {
  const port = await start({ report: () => Promise.reject(new Error('broken')), ready: () => false });
  const statuses = await Promise.all(['/', '/healthz', '/readyz'].map(async (path) => (await ask(port, path)).status));
  expect(statuses).toEqual([500, 200, 503]);
});

test('only GET and HEAD, and only known routes', async () => {
  const port = await start();
  expect(await ask(port, '/healthz', { method: 'HEAD' })).toMatchObject({
    status: 200,
    body: '',
    headers: { 'content-length': '3' },
  });
  expect(await ask(port, '/', { method: 'POST' })).toMatchObject({ status: 405, headers: { allow: 'GET, HEAD' } });
  for (const path of ['/nothing', '/%', '/constructor', '/healthz/../v1/inventory'])
    expect((await ask(port, path)).status).toBe(404);
});

test('a token guards all but the health routes, and may rotate', async () => {
  let token = 's3cret';
  const port = await start({}, { token: () => token });
  const statusWith = async (headers, path = '/metrics') => (await ask(port, path, { headers })).status;
  for (const path of ROUTES.keys()) expect(await statusWith({}, path), path).toBe(/z$/.test(path) ? 200 : 401);
  expect(await statusWith({ authorization: 'Bearer s3cret' })).toBe(200);
  expect(await statusWith({ authorization: 'Bearer other', 'x-pathprobe-token': 's3cret' })).toBe(200);
  expect(await statusWith({ authorization: `Basic ${btoa('anyone:s3cret')}` })).toBe(200);
  for (const authorization of ['Bearer s3cre', 'Bearer s3cret1', 's3cret', 'Bearer '])
    expect(await statusWith({ authorization })).toBe(401);
  token = '';
  for (const offered of ['s3cret', '']) expect(await statusWith({ 'x-pathprobe-token': offered })).toBe(401);
});

test('it binds the given addresses alone, and skips one that is not here', async () => {
  const port = await start({}, { addresses: ['192.0.2.1', '127.0.0.1', '127.0.0.1'] });
  expect((await ask(port, '/healthz')).status).toBe(200);
  await expect(ask(port, '/healthz', { host: '127.0.0.2', timeout: 5000 })).rejects.toThrow();
  await expect(serve({}, { addresses: ['192.0.2.1'] })).rejects.toThrow(/none of the addresses 192.0.2.1/);
});

test('a busy port says what to do', async () => {
  const port = await start();
  const error = await serve({}, { port }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(OperatorError);
  expect(error.message).toMatch(new RegExp(`127.0.0.1:${port}.*in use.*httpPort`));
});

test('closing does not wait for an answer that never comes', async () => {
  let asked = false;
  const { port, close } = await serve({ report: () => new Promise(() => (asked = true)) });
  const outcome = ask(port, '/').catch((error) => error.code);
  await expect.poll(() => asked, { timeout: 20_000 }).toBe(true);
  await close();
  expect(await outcome).toBe('ECONNRESET');
});
