import { expect, test } from 'vitest';
import { cellsOf, PATIENT, PHONE, photograph, PLAIN_HOST, PREFIX, visit } from './browser.ts';
import {
  ago,
  closedUdp,
  cluster,
  clusterHistory,
  finding,
  HOSTILE,
  NODES,
  outageCluster,
  outageReport,
  report,
  tainted,
} from './samples.ts';

test("a node shows its findings above each check's history, light and dark", async () => {
  const { page, complaints } = await visit('/');
  expect(await page.innerText('main')).toMatch(
    /A node is unreachable\s+node_unreachable\s+Node w2, for 45 s.*kubectl describe node w2.*Failures.*within 900 ms.*Passing/s,
  );
  expect(await page.locator('.graph').count()).toBe(outageReport().agents.flatMap(({ checks }) => checks).length);
  expect(await page.textContent('.graph title')).toMatch(/^14 of the last 60 probes failed; about 0.4 ms/);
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
  expect(await page.innerText('main')).toMatch(/Not checked\s*2.*UDP port 9474 has never.*Passing.*Platform: eks/s);
  await photograph(page, 'not-checked');
  expect(complaints).toEqual([]);
});

test('the map tells passing, patchy, failing, silent and unsampled apart, and switches by path and variant', async () => {
  const ratio = (source, target, { path, variant }) =>
    target === 4 ? 0 : source === 0 && target === 1 && path === 'mtu' && variant === 'pod' ? 0.5 : 1;
  const { page, complaints } = await visit('/cluster', {
    cluster: async () => ({ ...outageCluster(), nodes: cluster({ ratio, silent: [4] }).nodes }),
  });
  const toShared = 4 * 3;
  const counts = () => Promise.all(['up', 'patchy', 'down', 'silent'].map((state) => cellsOf(page, state)));
  await photograph(page, 'cluster');
  expect(await counts()).toEqual([11 + toShared, 1, 4, 1]);
  expect((await page.locator('.rows .name title').allTextContents()).join()).toBe(
    'cp1,w1,cp2,w2: A node is unreachable,cp3',
  );
  for (const [choice, patchy] of [
    ['node_ip', 0],
    ['mtu', 1],
    ['host', 0],
  ]) {
    await page.getByRole('link', { name: choice, exact: true }).click();
    await expect.poll(counts, PATIENT).toEqual([12 + toShared - patchy, patchy, 4, 1]);
  }
  expect(await page.locator('#choices [aria-current]').allTextContents()).toEqual(['mtu', 'host', 'success']);
  expect(complaints).toEqual([]);
});

test('at 256 nodes the map fits the window and names the broken node', async () => {
  const name = (n) => `ip-10-0-${n}-17.eu-west-1.compute.internal`;
  const large = cluster({
    size: 256,
    name,
    silent: [77],
    status: 'failing',
    findings: [finding({ subject: name(77) })],
    ratio: (source, target) => (target === 77 ? 0 : source === 150 ? 0.8 : 1),
  });
  const { page } = await visit(
    '/cluster',
    { cluster: async () => large, nodeNames: () => new Set(large.nodes.map(({ node }) => node)) },
    { viewport: { width: 1240, height: 1700 }, colorScheme: 'dark' },
  );
  await photograph(page, 'cluster-256');
  expect(await page.locator('.map .suspect title').allTextContents()).toEqual([name(77), name(150)]);
  expect(await page.locator('.scroll').evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
  expect(await page.locator('*').count()).toBeLessThan(1000);
  expect(await page.locator('.nodes a').count()).toBe(256);

  large.nodes = cluster({ size: 256, name, ratio: () => 0.5, sharedRatio: () => 0 }).nodes;
  for (const node of large.nodes) node.status = 'failing';
  for (const show of ['success', 'latency']) {
    await page.goto(new URL(`?show=${show}`, page.url()).href);
    expect(await page.locator('*').count()).toBeLessThan(3000);
    expect((await page.content()).length).toBeLessThan(400_000);
    expect(await cellsOf(page, 'witnesses')).toBe(255);
    await photograph(page, `cluster-256-failing-${show}`);
  }
});

test('a refresh keeps the choices, and says so when it fails', async () => {
  let answer = async () => outageCluster();
  const { page } = await visit(
    '/cluster?via=pod&from=host',
    { cluster: () => answer() },
    { token: 'word', httpCredentials: { username: 'me', password: 'word' } },
  );
  await page.click('.finding summary .badge');
  answer = () => Promise.reject(new Error('broken'));
  await expect.poll(() => page.textContent('#trouble'), PATIENT).toMatch(/refresh failed \(HTTP 500\)/);
  expect(await page.textContent('h1')).toContain('5 nodes');
  answer = async () => ({ ...outageCluster(), total: 6 });
  await expect.poll(() => page.textContent('h1'), PATIENT).toContain('6 nodes');
  expect(await page.isVisible('#trouble')).toBe(false);
  expect(await page.locator('#choices [aria-current]').allTextContents()).toEqual(['pod', 'host', 'success']);
  expect(await page.getAttribute('.finding', 'open')).toBeNull();
});

test.each(['', '/', '/cluster', '/cluster/', '/node/?name=w1', '/history', '/cluster/history', '/cluster/history/'])(
  'links work behind a proxy, starting from "%s"',
  async (path) => {
    const { page, complaints } = await visit(PREFIX + path);
    const targets = await page.locator('body > nav a').evaluateAll((links) => links.map((link) => link.pathname));
    const first = path.startsWith('/node') ? '/node' : '/';
    expect(targets).toEqual([first, '/history', '/cluster', '/cluster/history'].map((route) => PREFIX + route));
    await page.locator('main a.node', { hasText: 'w2' }).first().click();
    await expect.poll(() => page.textContent('h1'), PATIENT).toContain('node w2');
    expect(complaints).toEqual([]);
  },
);

test('foreign text stays text, also after a refresh behind a proxy', async () => {
  const { report: hostile, clusters, history } = tainted(HOSTILE);
  let current = report();
  const node = await visit(PREFIX, { report: async () => current });
  current = hostile;
  const nodeNames = () => new Set(clusters[1].nodes.map((each) => each.node));
  const all = await visit('/cluster', { cluster: async () => clusters[1], nodeNames });
  const past = await visit('/history', { history: () => history });
  for (const { page, complaints } of [node, all, past]) {
    await expect.poll(() => page.innerText('main'), PATIENT).toContain('<img src=x onerror="window.owned=1">');
    expect(await page.locator('img, main script').count()).toBe(0);
    expect(complaints).toEqual([]);
  }
});

const LONG_COMMAND = `kubectl debug node/w2 -it --profile=sysadmin --image=busybox -- sh -c 'grep "a  # b" /host/etc/sysctl.conf'`;
const withCommands = (fields = {}) =>
  finding({ next: [`${LONG_COMMAND}  # CHANGES w2: starts a pod`, 'kubectl describe node w2'], ...fields });

const dnsTrouble = () => {
  const whole = cluster({
    status: 'failing',
    findings: [
      withCommands({ cause: 'dns_down', summary: 'Pods on w2 get no answer from cluster DNS.', evidence: [] }),
      finding({ cause: 'network_slow', subject: 'cp2,gone', subjectKind: 'link', severity: 'warning', next: [] }),
    ],
    brief: [2],
    sharedRatio: (source, { target, variant }) => Number(!(source === 4 && target === 'DNS' && variant === 'pod')),
  });
  whole.nodes[0].status = 'failing';
  return whole;
};

test('the map marks nodes with findings, covers the API and DNS, and shows latency', async () => {
  const { page, complaints } = await visit('/cluster', { cluster: async () => dnsTrouble() });
  expect(await page.locator('.flat .shared').allTextContents()).toEqual(['API', 'DNS', 'Services']);
  expect(await cellsOf(page, 'down')).toBe(1);
  expect(await page.locator('.map .mark').evaluateAll((marks) => marks.map((mark) => mark.classList.value))).toEqual([
    'mark critical witness',
    'mark warning',
    'mark critical',
  ]);
  expect(await page.innerText('#words')).toMatch(/w2 → DNS: 0% pass \(dns from pods\).*results came from cp3/s);
  await page.getByRole('link', { name: 'latency' }).click();
  await expect.poll(() => page.locator('.map .figure').allTextContents(), PATIENT).toContain('6.2 ms');
  // The brief summary's four cells pass, and have no time.
  expect([await cellsOf(page, 'up'), await cellsOf(page, 'down')]).toEqual([4, 1]);
  expect(complaints).toEqual([]);
});

test('a node in the map or in a finding leads to its details, if it is in the inventory', async () => {
  const { page, complaints } = await visit(`${PREFIX}/cluster`, { cluster: async () => dnsTrouble() });
  expect(await page.locator('.finding h2 a').allTextContents()).toEqual(['w2', 'cp2']);
  for (const [selector, node] of [
    ['.rows .name:has-text("cp3")', 'cp3'],
    ['.cell[aria-label^="w2 to DNS"]', 'w2'],
    ['.finding h2 a:has-text("cp2")', 'cp2'],
  ]) {
    await page.click(selector);
    await expect.poll(() => page.textContent('h1'), PATIENT).toContain(`node ${node}`);
    expect(page.url()).toContain(`${PREFIX}/node?name=${node}`);
    await page.goBack();
  }
  expect(complaints).toEqual([]);
});

test('the page of a silent node says so, and gives way to its report', async () => {
  const findings = [finding(), finding({ subject: 'w1' })];
  let answer: object = { outcome: 'silent', why: 'no answer within 2800 ms', askedBy: 'cp1', findings };
  const { page } = await visit('/node?name=w2', { node: async () => answer });
  expect(await page.innerText('main')).toMatch(
    /SILENT.*no answer within 2800 ms.*status w2.*node_unreachable\s+Node w2/s,
  );
  expect(await page.locator('.finding').count()).toBe(1);
  await photograph(page, 'silent');
  answer = { outcome: 'answered', report: report({ node: 'w2' }) };
  await expect.poll(() => page.title(), PATIENT).toMatch(/^ok: node w2/);
});

test('history has a timeline, whose bars lie at their times and lead to their entries', async () => {
  const { page, complaints } = await visit('/cluster/history');
  expect(await page.innerText('main')).toMatch(/2 h 59 min.*too short.*cp3.*reaches back to.*pathprobe_finding/s);
  const lane = page.locator('.lane', { hasText: 'A node is unreachable: w2' });
  const track = await lane.locator('.track').boundingBox();
  const bar = await lane.locator('.bar').last().boundingBox();
  // It began six of the twelve hours ago, and lasted three.
  expect((bar.x - track.x) / track.width).toBeCloseTo(0.5, 1);
  expect(bar.width / track.width).toBeCloseTo(0.25, 1);
  await page.click('.bar.outage');
  expect(await page.innerText('.entry:target')).toMatch(/cp3, from cp1 and w1.*\(4 s\)/s);
  await page.getByRole('link', { name: '1h', exact: true }).click();
  await expect.poll(() => page.locator('.entry').count(), PATIENT).toBe(1);
  expect(complaints).toEqual([]);

  const calm = clusterHistory({ findings: [], outages: [], since: ago(0) });
  const empty = await visit('/cluster/history', { clusterHistory: async () => calm });
  expect(await empty.page.innerText('main')).toContain('no finding and no outage');
});

test.each([
  ['node', '/'],
  ['cluster', '/cluster'],
  ['latency', '/cluster?show=latency'],
  ['history', '/history'],
  ['cluster-history', '/cluster/history'],
])('at 390 px nothing on the %s page needs sideways scrolling', async (name, path) => {
  const api = {
    report: async () => ({ ...outageReport(), findings: [withCommands({ seenBy: NODES })] }),
    cluster: async () => dnsTrouble(),
  };
  const { page } = await visit(path, api, PHONE);
  const stickingOut = await page
    .locator('main *')
    .evaluateAll((all) =>
      all.filter((element) => element.getBoundingClientRect().right > 390).map((element) => element.outerHTML),
    );
  expect(stickingOut).toEqual([]);
  for (const width of [390, 1100]) {
    await page.setViewportSize({ width, height: 1650 });
    for (const colorScheme of ['light', 'dark']) {
      await page.emulateMedia({ colorScheme });
      await photograph(page, `${name}-${width}-${colorScheme}`);
    }
  }
});

const topOf = async (locator) => (await locator.boundingBox()).y;

test('neither a filter nor a refresh that adds findings above moves the page', async () => {
  let current = dnsTrouble();
  const { page } = await visit('/cluster', { cluster: async () => current }, PHONE);
  await page.evaluate(`document.getElementById('choices').scrollIntoView(); scrollBy(0, -60)`);
  const choices = page.locator('#choices');
  const before = await topOf(choices);
  await page.getByRole('link', { name: 'mtu', exact: true }).click();
  await expect.poll(() => page.locator('#choices [aria-current]').first().textContent(), PATIENT).toBe('mtu');
  expect(page.url()).toContain('via=mtu');
  expect(Math.abs((await topOf(choices)) - before)).toBeLessThan(1.5);

  current = { ...current, findings: [finding({ subject: 'cp1' }), ...current.findings] };
  await expect.poll(() => page.locator('.finding').count(), PATIENT).toBe(3);
  expect(Math.abs((await topOf(choices)) - before)).toBeLessThan(1.5);
});

test('at the top of the page, a new finding does not put another command under the pointer', async () => {
  let current = report({ status: 'failing', findings: [withCommands()] });
  const { page } = await visit('/', { report: async () => current });
  const button = page.locator('.command', { hasText: 'kubectl debug' }).getByRole('button');
  await button.hover();
  const before = await topOf(button);
  current = { ...current, findings: [finding({ subject: 'cp2' }), ...current.findings] };
  await expect.poll(() => page.locator('.finding').count(), PATIENT).toBe(2);
  expect(Math.abs((await topOf(button)) - before)).toBeLessThan(1.5);
});

test('on plain http the button copies a command, without its comment', async () => {
  const api = { report: async () => report({ status: 'failing', findings: [withCommands()] }) };
  const { page, complaints } = await visit('/', api, { host: PLAIN_HOST });
  expect(await page.evaluate('navigator.clipboard')).toBeUndefined();
  expect(await page.innerText('.command .changes')).toBe('# CHANGES w2: starts a pod');
  await page.locator('.command button').first().click();
  expect(await page.locator('.command button').first().textContent()).toBe('Copied');
  await page.evaluate(`document.body.appendChild(document.createElement('textarea')).focus()`);
  await page.keyboard.press('ControlOrMeta+V');
  expect(await page.inputValue('textarea')).toBe(LONG_COMMAND);
  expect(complaints).toEqual([]);
});

test('a drag that outlasts two refreshes selects the line that it began on', async () => {
  let current = report({ status: 'warning', findings: [withCommands({ severity: 'warning' })] });
  let asked = 0;
  const { page } = await visit('/', { report: async () => (asked++, current) });
  const line = page.locator('.command code').last();
  const box = await line.boundingBox();
  await page.mouse.move(box.x + 1, box.y + box.height / 2);
  await page.mouse.down();
  current = report({ status: 'failing', findings: [finding({ subject: 'cp2' }), ...current.findings] });
  const askedBefore = asked;
  await expect.poll(() => asked, PATIENT).toBeGreaterThan(askedBefore);
  await page.mouse.move(box.x + box.width / 2, box.y + box.height / 2);
  await expect.poll(() => page.innerText('#trouble'), PATIENT).toMatch(/text is selected. The status is now failing/);
  expect(await line.boundingBox()).toEqual(box);
  await page.mouse.move(box.x + box.width, box.y + box.height / 2);
  await page.mouse.up();
  expect(await page.evaluate('String(getSelection())')).toBe('kubectl describe node w2');

  await page.mouse.click(5, 300);
  await expect.poll(() => page.title(), PATIENT).toMatch(/^failing/);
  expect(await page.locator('.finding').count()).toBe(2);
});

test('when the agent hangs, the page loses its badge and title within two refreshes, and says its age', async () => {
  let answer = async () => report();
  const { page } = await visit('/', { report: () => answer() }, { ...PHONE, timezoneId: 'Asia/Kolkata' });
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(3_600_000);
  await page.reload();
  const badge = page.locator('h1 .badge');
  const colour = () => page.evaluate(`getComputedStyle(document.querySelector('h1 .badge')).backgroundColor`);
  const [green, box] = [await colour(), await badge.boundingBox()];
  answer = () => new Promise(() => {});

  await page.clock.runFor(9000);
  expect(await page.title()).toMatch(/^ok/);
  await page.clock.runFor(1000);
  expect(await page.title()).toBe('stale for 10 s: node cp1 in zone a - pathprobe');
  expect(await badge.textContent()).toBe('stale');
  expect(await colour()).not.toBe(green);
  expect(await badge.boundingBox()).toEqual(box);
  expect(await page.innerText('#trouble')).toMatch(/has not answered.*10 s old, from 01:00:00 UTC/);
  await photograph(page, 'stale');

  answer = async () => report();
  await page.clock.resume();
  await expect.poll(() => page.title(), PATIENT).toMatch(/^ok/);
  expect(await colour()).toBe(green);
});
