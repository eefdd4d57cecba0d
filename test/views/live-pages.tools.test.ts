// Real Chromium against real agents, behind a prefix like the API server's.
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { ask } from '../server/http-support.ts';
import { cellsOf, open, PHONE, photograph, PREFIX } from './browser.ts';
import { liveCluster } from './live-cluster.ts';

vi.setConfig({ testTimeout: 300_000, hookTimeout: 120_000 });
const SLOWLY = { timeout: 120_000, interval: 1000 };

const undoing = [];
let live;
beforeAll(async () => {
  live = await liveCluster((undo) => undoing.push(undo));
});
afterAll(async () => {
  for (const undo of undoing.reverse()) await undo();
});

async function portraits(name, ...paths) {
  if (!process.env.SCREENSHOTS) return;
  for (const path of paths) {
    for (const [size, options] of Object.entries({ wide: {}, phone: { ...PHONE, colorScheme: 'dark' } })) {
      const { page } = await open(live.port, path, options);
      await photograph(page, `live-${name}${path.replace(/\W+/g, '-')}-${size}`);
      await page.close();
    }
  }
}

test("a healthy node leads with the five paths, and another node's history is that node's", async () => {
  const { page, complaints } = await open(live.port, `${PREFIX}/`);
  await expect.poll(() => page.locator('#paths .green .took[d*=L]').count(), SLOWLY).toBe(5);
  expect(await page.innerText('#paths')).toMatch(/Service VIP.*answer on its ClusterIP\?.*\d ms.*Hairpin.*DNS.*Pods/s);
  expect(await page.innerText('#summary')).toMatch(/^\d+ checks sent \d+ probes in the last/);
  expect(await page.locator('.checks:not([open]) h2').allInnerTexts()).toContainEqual(
    expect.stringMatching(/^Passing/),
  );
  await portraits('healthy', '/', '/cluster');

  await page.goto(new URL('node?name=w2', page.url()).href);
  await page.getByRole('link', { name: 'Node history' }).click();
  await page.getByRole('link', { name: '1h', exact: true }).click();
  await expect.poll(() => page.innerText('#observed'), SLOWLY).toContain('not observed');
  expect(await page.title()).toMatch(/^history: node w2 /);
  await page.getByRole('link', { name: 'Node', exact: true }).click();
  await expect.poll(() => page.title(), SLOWLY).toMatch(/: node w2 /);
  expect(complaints).toEqual([]);
});

test('a critical fault of one node leads the line by the map', async () => {
  const mend = await live.stage(/redirect port/);
  const { page, complaints } = await open(live.port, `${PREFIX}/cluster`);
  await expect.poll(() => page.innerText('main'), SLOWLY).toMatch(/its own API port\s+hairpin_redirect_missing/);
  expect(await page.innerText('#reach-summary')).toMatch(/^1 node had failures to the API/);
  expect(await cellsOf(page, 'down')).toBe(1);
  // The manual's picture.
  const { y, height } = await page.locator('section:has(#map)').boundingBox();
  await photograph(page, 'cluster-page', { clip: { x: 0, y: 0, width: 1225, height: y + height + 11 } });
  await portraits('critical', '/', '/cluster');
  await mend();
  expect(complaints).toEqual([]);
});

test('slow DNS shows on every DNS check, in the map and in the text', async () => {
  await live.stage(/takes 600 ms/);
  const dnsChecks = async () =>
    JSON.parse((await ask(live.port, '/v1/report')).body)
      .agents.flatMap(({ checks }) => checks)
      .filter(({ path }) => path.startsWith('dns'));
  await expect.poll(async () => (await dnsChecks()).filter(({ slow }) => !slow), SLOWLY).toEqual([]);
  expect((await dnsChecks()).map(({ path, protocol }) => `${path} ${protocol}`)).toEqual(
    expect.arrayContaining(['dns tcp', 'dns_endpoint tcp', 'dns_pair udp']),
  );
  expect((await ask(live.port, '/')).body).not.toMatch(/^PASSING[^]*^dns/m);

  const { page, complaints } = await open(live.port, `${PREFIX}/cluster`);
  await expect.poll(() => page.innerText('main'), SLOWLY).toMatch(/DNS is slow\s+dns_slow/);
  await expect.poll(() => cellsOf(page, 'slow'), SLOWLY).toBeGreaterThanOrEqual(3);
  expect((await ask(live.port, '/cluster')).body).toMatch(/^SLOW\n[^]*cp1, w1 and w2 -> DNS: up to/m);
  await portraits('slow', '/', '/cluster?show=latency', '/cluster/history?period=1h');
  expect(complaints).toEqual([]);
});
