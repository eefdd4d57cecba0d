import { expect, test } from 'vitest';
import { cellsOf, PATIENT, PHONE, photograph, PREFIX, visit } from './browser.ts';
import { cluster, finding, outageCluster, slowDnsCluster } from './samples.ts';

const withCluster = (whole) => ({
  cluster: async () => whole,
  nodeNames: () => new Set(whole.nodes.map(({ node }) => node)),
});

/** Has every mark that a map can have. */
function everything(size) {
  const whole = slowDnsCluster({
    size,
    name: (n) => `ip-10-0-${n}-17.eu-west-1.compute.internal`,
    ratio: (source, target) => (target === 4 ? 0 : source === 1 && target === 2 ? 0.5 : 1),
  });
  const { nodes } = whole;
  for (const node of nodes) node.zone = `eu-west-1${node.zone}`;
  Object.assign(nodes[4], { status: 'silent', links: [], shared: undefined });
  [nodes[0].status, nodes[2].status] = ['failing', 'warning'];
  const loss = finding({ cause: 'packet_loss', subject: nodes[1].node, severity: 'warning' });
  return { ...whole, status: 'failing', findings: [finding({ subject: nodes[4].node }), loss] };
}

test.each([5, 50, 256])(
  'a map of %i nodes fills its card, names its zones and has every mark in its key',
  async (size) => {
    for (const show of ['success', 'latency']) {
      const { page, complaints } = await visit(`/cluster?show=${show}`, withCluster(everything(size)));
      const looks = (selector) =>
        page.locator(selector).evaluateAll((all) => [...new Set(all.map((shape) => shape.classList.value))]);
      expect(await looks('.key path')).toEqual(expect.arrayContaining(await looks('.map path:not(.gap, .seams)')));
      expect(await page.locator('.rows .zone').allTextContents()).toEqual(
        [...'abc'].map((zone) => `zone eu-west-1${zone}`),
      );
      const [cells, card] = [await page.locator('.cells').boundingBox(), await page.locator('#map').boundingBox()];
      expect(cells.x + cells.width).toBeCloseTo(card.x + card.width, -1);
      await photograph(page, `map-${size}-${show}`);
      await page.setViewportSize(PHONE.viewport);
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(PHONE.viewport.width);
      await photograph(page, `map-${size}-${show}-phone`);
      expect(complaints).toEqual([]);
    }
  },
);

test("hovering shows a cell's details, and a refresh renews them", async () => {
  let whole = outageCluster();
  const { page, complaints } = await visit('/cluster', { cluster: async () => whole });
  await page.hover('.cell[aria-label^="cp1 to DNS"]');
  expect(await page.innerText('#tip')).toMatch(/^cp1 to DNS\nAll probes passed\nSlowest median 0.8 ms: dns from/);
  whole = { ...whole, nodes: whole.nodes.with(0, slowDnsCluster().nodes[0]) };
  await expect.poll(() => page.innerText('#tip'), PATIENT).toContain('Slow, up to 600 ms');
  await page.mouse.move(0, 0);
  expect(await page.isVisible('#tip')).toBe(false);
  expect(complaints).toEqual([]);
});

test('on a phone the map follows its buttons, and a tap shows details that lead to the node', async () => {
  const { page, complaints } = await visit(`${PREFIX}/cluster?show=latency`, {}, { ...PHONE, hasTouch: true });
  const [choices, map] = [await page.locator('#choices').boundingBox(), await page.locator('#map').boundingBox()];
  expect(map.y - choices.y - choices.height).toBeLessThan(30);
  await page.tap('.cell[aria-label^="w1 to w2"]');
  expect(await page.innerText('#tip')).toMatch(/^w1 to w2\n0% passed/);
  const tip = await page.locator('#tip').boundingBox();
  expect(tip.x + tip.width).toBeLessThan(PHONE.viewport.width);
  await photograph(page, 'map-tap');
  await page.tap('#tip a');
  await expect.poll(() => page.url(), PATIENT).toContain(`${PREFIX}/node?name=w1`);
  expect(complaints).toEqual([]);
});

test('a second choice, made before the first has loaded, keeps the first', async () => {
  let gate = Promise.resolve();
  const { page } = await visit('/cluster', { cluster: () => gate.then(() => cluster()) });
  let release;
  gate = new Promise((resolve) => (release = resolve));
  for (const name of ['mtu', 'latency']) await page.getByRole('link', { name, exact: true }).click();
  release();
  await expect.poll(() => cellsOf(page, 'up'), PATIENT).toBe(0);
  expect(await page.locator('#choices [aria-current]').allTextContents()).toEqual(['mtu', 'any', 'latency']);
});
