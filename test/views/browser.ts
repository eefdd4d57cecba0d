import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { ask, serve } from '../server/http-support.ts';

export const PREFIX = '/api/v1/namespaces/pathprobe/pods/agent:9473/proxy';
export const PATIENT = { timeout: 40_000 };

/** Chromium trusts 127.0.0.1 as it does https. This name leads there too, and is plain http to it. */
export const PLAIN_HOST = 'agent.test';
export const PHONE = { viewport: { width: 390, height: 800 } };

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
    '--no-proxy-server',
    `--host-resolver-rules=MAP ${PLAIN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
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

/** Opens a page of a stand-in for the agent, which answers with the samples unless `api` says otherwise. */
export async function visit(path, api = {}, { token, ...options } = {}) {
  const server = await serve(api, { token: () => token });
  onTestFinished(() => server.close());
  return open(server.port, path, options);
}

/** `complaints` gets script errors, breaches of the content policy and requests that leave the agent. */
export async function open(port, path, { host = '127.0.0.1', ...options } = {}) {
  const origin = `http://${host}:${path.startsWith(PREFIX) ? await behindPrefix(port) : port}`;
  const page = await browser.newPage({ viewport: { width: 1240, height: 800 }, ...options });
  onTestFinished(() => page.close());
  const complaints = [];
  page
    .on('pageerror', (error) => complaints.push(error.message))
    .on('console', (message) => message.type() === 'error' && complaints.push(message.text()))
    .on('request', (request) => request.url().startsWith(origin) || complaints.push(request.url()));
  await page.goto(origin + path);
  return { page, complaints };
}

/** Set SCREENSHOTS to a folder to get pictures. */
export const photograph = (page, name, options = {}) =>
  process.env.SCREENSHOTS &&
  page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true, ...options });

/** All the map's cells of one look are one path. */
export const cellsOf = async (page, state) =>
  (await page.locator(`.map .${state}`).count()) &&
  (await page.getAttribute(`.map .${state}`, 'd')).split('M').length - 1;
