import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ask, serve } from '../server/http-support.ts';
import { closedUdp, cluster, finding, HOSTILE, outageCluster, outageReport, report, tainted } from './samples.ts';

const PREFIX = '/api/v1/namespaces/pathprobe/pods/agent:9473/proxy';
const PATIENT = { timeout: 40_000 };

let browser;
beforeAll(async () => {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find((file) => existsSync(file));
  if (!executablePath) throw new Error('chromium is not on the PATH');
  const args = [
    '--disable-gpu',
    '--disable-quic',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  ];
  browser = await chromium.launch({ executablePath, args });
});
afterAll(() => browser?.close());

/** Like the API server's pod proxy: the agent lives under a prefix, and nothing else exists. */
async function behindPrefix(port) {
  const proxy = createServer(async ({ url, headers }, response) => {
    if (!url.startsWith(PREFIX)) return response.writeHead(404).end();
    const answer = await ask(port, url.slice(PREFIX.length).replace(/^\/?/, '/'), { headers });
    response.writeHead(answer.status, answer.headers).end(answer.body);
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());
  return proxy.address().port;
}

/** `complaints` gets script errors, breaches of the content policy and requests that leave the agent. */
async function visit(path, api = {}, { token, ...options } = {}) {
  const server = await serve(api, { token: () => token });
  const page = await browser.newPage({ viewport: { width: 1240, height: 800 }, ...options });
  onTestFinished(() => page.close().then(server.close));
  const origin = `http://127.0.0.1:${path.startsWith(PREFIX) ? await behindPrefix(server.port) : server.port}`;
  const complaints = [];
  page
    .on('pageerror', (error) => complaints.push(error.message))
    .on('console', (message) => message.type() === 'error' && complaints.push(message.text()))
    .on('request', (request) => request.url().startsWith(origin) || complaints.push(request.url()));
  await page.goto(origin + path);
  return { page, complaints };
}

/** Set SCREENSHOTS to a folder to get pictures. */
const photograph = (page, name) =>
  process.env.SCREENSHOTS && page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
const cellsOf = async (page, state) =>
  (await page.locator(`.map .${state}`).count()) &&
  (await page.getAttribute(`.map .${state}`, 'd')).split('M').length - 1;

test("a node shows its findings above each check's history, light and dark", async () => {
  const { page, complaints } = await visit('/');
  expect(await page.innerText('main')).toMatch(
    /node_unreachable: node w2.*kubectl describe node w2.*Failures.*within 900 ms.*Passing/s,
  );
  expect(await page.locator('.strip').count()).toBe(outageReport().agents.flatMap(({ checks }) => checks).length);
  expect(await page.textContent('.strip title')).toBe('14 of the last 60 probes failed');
  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  const light = await background();
  await photograph(page, 'node');
  await page.emulateMedia({ colorScheme: 'dark' });
  await photograph(page, 'node-dark');
  expect(await background()).not.toBe(light);
  expect(complaints).toEqual([]);
});

test('a node shows what is not checked above its checks, and its platform', async () => {
  const { page, complaints } = await visit('/', { report: async () => report(closedUdp()) });
  expect(await page.innerText('main')).toMatch(/Not checked 2.*UDP port 9474 has never.*Passing.*Platform: eks/s);
  await photograph(page, 'not-checked');
  expect(complaints).toEqual([]);
});

test('the map tells passing, patchy, failing, silent and unsampled apart, and switches by path and variant', async () => {
  const ratio = (source, target, { path, variant }) =>
    target === 4 ? 0 : source === 0 && target === 1 && path === 'mtu' && variant === 'pod' ? 0.5 : 1;
  const { page, complaints } = await visit('/cluster', {
    cluster: async () => ({ ...outageCluster(), nodes: cluster({ ratio, silent: [4] }).nodes }),
  });
  const counts = () => Promise.all(['up', 'patchy', 'down', 'silent'].map((state) => cellsOf(page, state)));
  await photograph(page, 'cluster');
  expect(await counts()).toEqual([11, 1, 4, 1]);
  expect((await page.locator('.map text.end title').allTextContents()).join()).toBe('cp1,w1,cp2,w2,cp3');
  for (const [choice, patchy] of [
    ['node_ip', 0],
    ['mtu', 1],
    ['host', 0],
  ]) {
    await page.getByRole('link', { name: choice, exact: true }).click();
    await expect.poll(counts, PATIENT).toEqual([12 - patchy, patchy, 4, 1]);
  }
  expect(await page.locator('#choices [aria-current]').allTextContents()).toEqual(['mtu', 'host']);
  expect(complaints).toEqual([]);
});

test('at 200 nodes the map fits the window and names the broken node', async () => {
  const name = (n) => `ip-10-0-${n}-17.eu-west-1.compute.internal`;
  const large = cluster({
    size: 200,
    name,
    silent: [77],
    status: 'failing',
    findings: [finding({ subject: name(77) })],
    ratio: (source, target) => (target === 77 ? 0 : source === 150 ? 0.8 : 1),
  });
  const { page } = await visit(
    '/cluster',
    { cluster: async () => large },
    { viewport: { width: 1240, height: 1700 }, colorScheme: 'dark' },
  );
  await photograph(page, 'cluster-200');
  expect(await page.locator('.map .suspect title').allTextContents()).toEqual([name(150), name(77)]);
  expect(await page.locator('.scroll').evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
  expect(await page.locator('*').count()).toBeLessThan(1000);
});

test('a refresh keeps the selection, and says so when it fails', async () => {
  let answer = async () => outageCluster();
  const { page } = await visit(
    '/cluster?via=pod&from=host',
    { cluster: () => answer() },
    { token: 'word', httpCredentials: { username: 'me', password: 'word' } },
  );
  await page.click('.finding summary');
  answer = () => Promise.reject(new Error('broken'));
  await expect.poll(() => page.textContent('#trouble'), PATIENT).toMatch(/refresh failed \(HTTP 500\)/);
  expect(await page.innerText('h1')).toContain('5 nodes');
  answer = async () => ({ ...outageCluster(), total: 6 });
  await expect.poll(() => page.innerText('h1'), PATIENT).toContain('6 nodes');
  expect(await page.isVisible('#trouble')).toBe(false);
  expect(await page.locator('#choices [aria-current]').allTextContents()).toEqual(['pod', 'host']);
  expect(await page.getAttribute('.finding', 'open')).toBeNull();
});

test.each(['', '/', '/cluster', '/cluster/'])('links work behind a proxy, starting from "%s"', async (path) => {
  const { page, complaints } = await visit(PREFIX + path);
  const targets = await page.locator('body > nav a').evaluateAll((links) => links.map((link) => link.pathname));
  expect(targets).toEqual([`${PREFIX}/`, `${PREFIX}/cluster`, `${PREFIX}/history`]);
  expect(complaints).toEqual([]);
});

test('foreign text stays text, also after a refresh behind a proxy', async () => {
  const { report: hostile, clusters } = tainted(HOSTILE);
  let current = report();
  const node = await visit(PREFIX, { report: async () => current });
  current = hostile;
  const all = await visit('/cluster', { cluster: async () => clusters[1] });
  for (const { page, complaints } of [node, all]) {
    await expect.poll(() => page.innerText('main'), PATIENT).toContain('<img src=x onerror="window.owned=1">');
    expect(await page.locator('img, main script').count()).toBe(0);
    expect(complaints).toEqual([]);
  }
});
