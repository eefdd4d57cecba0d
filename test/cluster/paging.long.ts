import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, test } from 'vitest';
import { alertAbout } from '../manifests/alertmanager.ts';
import { CLUSTER, CONTROL_PLANE, eventually, fault, run } from './lab.ts';
import { firing, notifications, startPaging } from './prometheus.ts';
import { healthy } from './replay.ts';
import { CUSTOM_CHECKS } from './scenarios.ts';
import { undoLater, withLab } from './with-lab.ts';

// From a fault to a webhook, through the documented scrape config, rules and route.

/** Longer than the route's `group_interval`, so a further notification would have come. */
const QUIET_MS = 30_000;

withLab({ custom: CUSTOM_CHECKS.map((check) => ({ ...check, labels: { team: 'payments' } })) });
beforeAll(async () => {
  await startPaging();
  await healthy();
});

const forwarding = (node, value) => run(CLUSTER, ['node', node, 'sysctl', '-qw', `net.ipv4.ip_forward=${value}`]);

/** In the node's own words, or a peer's. */
const saysOff = (node) => new RegExp(`IP forwarding is off on ${node}|${node} reports that IP forwarding is off`);

/**
 * Prometheus repeats a resolved alert for 15 minutes, and Alertmanager passes that on if the group fires again. Such a
 * notification has the same firing subjects as the one before, and only resolutions that were delivered already.
 */
function repeatsResolution(page, index, pages) {
  const earlier = pages.slice(0, index).filter(({ groupKey }) => groupKey === page.groupKey);
  const resolutions = ({ alerts }) =>
    alerts.filter(({ status }) => status === 'resolved').map(({ fingerprint, endsAt }) => `${fingerprint} ${endsAt}`);
  const delivered = earlier.flatMap(resolutions);
  return (
    page.resolved.length > 0 &&
    page.firing.join() === earlier.at(-1)?.firing.join() &&
    resolutions(page).every((resolution) => delivered.includes(resolution))
  );
}

const pagesSince = async (time) =>
  (await notifications())
    .filter((page, index, pages) => !repeatsResolution(page, index, pages))
    .filter(({ receiver, receivedAt }) => receiver === 'pager' && receivedAt >= time);

const outline = (pages) => pages.map(({ cause, firing, resolved }) => ({ cause, firing, resolved }));

const pageSince = (time, matches) =>
  eventually(async () => {
    const pages = await pagesSince(time);
    return pages.find(matches) ?? expect.fail(`no such page among ${JSON.stringify(outline(pages))}`);
  }, 180_000);

/** Breaks something, and waits for the page that names `subject`. */
async function pagedFor(subject, withinS, breakIt) {
  const brokenAt = Date.now();
  await breakIt();
  const page = await pageSince(brokenAt, ({ firing }) => firing.includes(subject));
  const seconds = (page.receivedAt - brokenAt) / 1000;
  console.log(`${page.cause} ${page.firing.join(', ')} was notified ${seconds.toFixed(1)} s after the fault`);
  expect.soft(seconds).toBeLessThanOrEqual(withinS);
  return page;
}

async function allResolved() {
  await healthy();
  await eventually(async () => expect(await firing()).toEqual([]), 180_000);
  await sleep(QUIET_MS);
}

/** Also after a failure, the next test starts with nothing firing. */
const undoBy = (undo) =>
  undoLater(async () => {
    await undo();
    await allResolved();
  });

test('forwarding off on w1 and then on cp3 is a page for each, and a resolved notice for each', async () => {
  const since = Date.now();
  undoBy(() => Promise.all([forwarding('w1', 1), forwarding('cp3', 1)]));
  const first = await pagedFor('w1', 45, () => forwarding('w1', 0));
  expect(alertAbout(first, 'w1')).toMatchObject({
    labels: { alertname: 'PathprobeFinding', cause: 'forwarding_off', severity: 'critical', node: 'w1' },
    annotations: { summary: expect.stringMatching(saysOff('w1')) },
  });
  await pagedFor('cp3', 60, () => forwarding('cp3', 0));
  await sleep(QUIET_MS);
  expect(outline(await pagesSince(since))).toEqual([
    { cause: 'forwarding_off', firing: ['w1'], resolved: [] },
    { cause: 'forwarding_off', firing: ['cp3', 'w1'], resolved: [] },
  ]);

  for (const node of ['w1', 'cp3']) await forwarding(node, 1);
  for (const node of ['w1', 'cp3']) {
    const notice = await pageSince(since, ({ resolved }) => resolved.includes(node));
    expect(alertAbout(notice, node).annotations.summary).toMatch(saysOff(node));
  }
});

test('a second incident on the same node, just after the first has resolved, is delivered too', async () => {
  const since = Date.now();
  undoBy(() => forwarding('w1', 1));
  await pagedFor('w1', 45, () => forwarding('w1', 0));
  await forwarding('w1', 1);
  await pageSince(since, ({ resolved }) => resolved.includes('w1'));
  await pagedFor('w1', 45, () => forwarding('w1', 0));
  expect((await pagesSince(since)).map(({ status }) => status)).toEqual(['firing', 'resolved', 'firing']);
});

test("a user's check pages once, with its labels and in its own words", async () => {
  const since = Date.now();
  undoBy(() => fault('database-blocked', 'off'));
  const page = await pagedFor('database', 45, () => fault('database-blocked', 'on'));
  expect(page.alerts).toMatchObject([
    { labels: { team: 'payments' }, annotations: { summary: expect.stringMatching(/^Check database fails/) } },
  ]);
  await sleep(QUIET_MS);
  expect(await pagesSince(since)).toHaveLength(1);
});

test('three nodes with one cause are one notification', async () => {
  const since = Date.now();
  const onAll = (value) => Promise.all(CONTROL_PLANE.map((node) => forwarding(node, value)));
  undoBy(() => onAll(1));
  await pagedFor('cp1', 45, () => onAll(0));
  await sleep(QUIET_MS);
  expect(outline(await pagesSince(since))).toEqual([{ cause: 'forwarding_off', firing: CONTROL_PLANE, resolved: [] }]);
});
