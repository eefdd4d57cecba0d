import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { clusterVerdict, eventually, fault, inLab, installChart, kubectl, NODES } from './lab.ts';
import { startLab, stopLab, whileOn } from './lab.ts';
import { enforcedOn } from './policies.ts';
import { firing, notifications, query, startPaging } from './prometheus.ts';
import { diagnosed, healthy, named, raisedSince, stays } from './replay.ts';
import { BLOG_FAULT, CONTROLLER_FAULT, OWN_FAULTS, SHARED_FAULTS } from './shop-scenarios.ts';
import { allPass, applications, breakShop, eventsOn, expectEvent, expectNamed, mendShop, namesOf } from './shop.ts';
import { reasonOf, shop, teamMember, WATCHED } from './shop.ts';

// Annotated applications, from a fault to the team's notification. The chart's own NetworkPolicy is enforced throughout.

let asMember;

beforeAll(async () => {
  await startLab();
  await shop('up');
  await installChart('--set', 'networkPolicy.enabled=true');
  await enforcedOn(NODES);
  await startPaging();
  asMember = await teamMember();
  await healthy();
  await allPass(WATCHED);
});
afterAll(stopLab);

const now = () => new Date().toISOString();
const raisedNames = async (since) => [...new Set(named(await raisedSince(since)))].sort();
const notifiedSince = async (since) =>
  (await notifications()).filter(({ receivedAt, firing }) => receivedAt >= Date.parse(since) && firing.length > 0);
const notChecked = async (subject) => (await applications())[subject]?.notChecked?.join(' ') ?? '';
const annotate = (...args) => kubectl('-n', 'shop', 'annotate', ...args);

/** Its text is on one line, since the views wrap theirs. */
async function member(...args) {
  const { code, stdout, stderr } = await asMember(...args);
  console.log(`kubectl pathprobe ${args.join(' ')}\n${stdout}${stderr}`);
  return { code, text: (stdout + stderr).replace(/\s+/g, ' ') };
}
const traceStorefront = () => member('trace', '-n', 'shop', 'deploy/web', 'ingress/storefront');

describe('no incident', () => {
  const PRIVATE = { APP: 'service/private' };
  const FOREIGN = ['foreign-pod', 'mislabelled-pod', 'foreign-node'];
  const SET_UPS = ['shop-foreign-endpoints', 'shop-lb-address-unannounced'];
  let since;

  beforeAll(async () => {
    since = now();
    await shop('add', 'service/private', 'service/brief:web');
    await allPass(['shop/service/private', 'shop/service/brief']);
    await fault('shop-policy-keeps-agents-out', 'on', PRIVATE);
    for (const name of SET_UPS) await fault(name, 'on');
  });
  afterAll(async () => {
    for (const name of SET_UPS) await fault(name, 'off');
    await kubectl('-n', 'shop', 'delete', 'service/private', 'deployment/private');
    await fault('shop-policy-keeps-agents-out', 'off', PRIVATE);
  });

  test('an annotation starts a watch within 30 s, and its removal or that of the object ends it', async () => {
    await annotate('service/storefront', 'pathprobe.io/probe=true');
    const annotatedAt = Date.now();
    await allPass(['shop/service/storefront'], 30_000);
    console.log(`it was watched after ${(Date.now() - annotatedAt) / 1000} s`);
    await annotate('service/storefront', 'pathprobe.io/probe-');
    await kubectl('-n', 'shop', 'delete', 'service/brief');
    await eventually(async () =>
      expect(Object.keys(await applications()).join()).not.toMatch(/service\/(storefront|brief)/),
    );
  });

  test('a wrong annotation is one Event on its object, and the others are watched as before', () =>
    whileOn(['shop-wrong-annotation'], async () => {
      await expectEvent('shop/ingress/storefront', /^Warning .*pathprobe\.io\/severity.*urgent/);
      await allPass(WATCHED.filter((subject) => !subject.endsWith('storefront')));
      expect(await eventsOn('shop/ingress/storefront')).toHaveLength(1);
    }));

  test("a team's member sees a healthy namespace, and traces the way in, but not in another namespace", async () => {
    await allPass(WATCHED);
    const status = await member('status', '-n', 'shop');
    expect(status).toMatchObject({ code: 0, text: expect.stringMatching(/passing shop\/ingress\/storefront/) });
    expect(status.text).not.toContain('blog');
    const trace = await traceStorefront();
    expect(trace).toMatchObject({ code: 0, text: expect.stringMatching(/10\.240\.9\.1:443/) });
    expect(await member('trace', '-n', 'blog', 'deploy/posts', 'svc/posts')).toMatchObject({ code: 2 });
  });

  test('a rollout, a scale-down and a restart of the controller are quiet', async () => {
    const backends = async () => {
      await fault('shop-rollout', 'on');
      await whileOn(['shop-scale-down'], () => sleep(15_000));
    };
    await Promise.all([backends(), fault('shop-controller-restart', 'on')]);
    await stays(20_000);
    await allPass(WATCHED);
    expect(await raisedNames(since)).toEqual([]);
  });

  test('a balancer that the cluster short-circuits, and pods that a policy keeps the agents from, are not checked', () =>
    eventually(async () => {
      expect(await notChecked('shop/service/unannounced')).toMatch(/outside to 10\.240\.9\.9:80 is not checked/);
      expect(await notChecked('shop/service/private')).toMatch(/not checked: NetworkPolicy shop\/shop-policy-keeps/);
      expect((await applications())['shop/service/private'].status).toBe('not_checked');
    }, 60_000));

  test("a hand-written EndpointSlice gets no connection sent to another namespace's pod, or to a node", async () => {
    const callers = async () =>
      (await kubectl('-n', 'blog', 'logs', 'private')) + (await inLab('cat', '/run/lab/shop-foreign-endpoints.w2.log'));
    await eventually(async () => {
      const all = await applications();
      for (const name of FOREIGN) expect(all[`shop/service/${name}`], name).toMatchObject({ status: 'not_checked' });
    }, 60_000);
    expect(await callers()).toBe('listening\nlistening\n');
    // The listeners would have told.
    for (const name of FOREIGN)
      await kubectl('-n', 'shop', 'exec', 'deployment/private', '--', 'nc', '-w', '3', name, '80');
    await eventually(async () => expect((await callers()).match(/called by/g)).toHaveLength(FOREIGN.length));
  });

  test('none of this gave a finding or a notification', async () => {
    expect(await raisedNames(since)).toEqual([]);
    expect(await notifiedSince(since)).toEqual([]);
  });
});

test("a fault of the platform covers the applications' failures", async () => {
  await healthy();
  await allPass(WATCHED);
  const since = now();
  const forwardingOff = { cause: 'forwarding_off', subjects: ['w1'] };
  await whileOn(['forwarding-off'], async () => {
    await diagnosed(forwardingOff);
    await stays(45_000, forwardingOff);
    expect((await applications())['shop/ingress/storefront'].status).toBe('failing');
  });
  await healthy();
  await allPass(WATCHED);
  expect(await raisedNames(since)).toEqual(['forwarding_off w1']);
  expect(new Set((await notifiedSince(since)).map(({ receiver, cause }) => `${receiver} ${cause}`))).toEqual(
    new Set(['pager forwarding_off']),
  );
});

describe('the way in', () => {
  test.each(SHARED_FAULTS)("$fault is $cause, and one alert for the platform's team", async (scenario) => {
    await healthy();
    await allPass(WATCHED);
    const since = now();
    const brokenAt = await breakShop(scenario);
    try {
      await expectNamed(scenario, brokenAt);
      for (const subject of scenario.subjects) await expectEvent(subject, `^Warning ${reasonOf(scenario.cause)}:`);
      if (scenario === CONTROLLER_FAULT)
        expect
          .soft(await traceStorefront())
          .toMatchObject({ code: 1, text: expect.stringMatching(/through the controller pod controller-\S+ on w2/) });
      await eventually(async () =>
        expect((await firing()).filter(({ labels }) => labels.cause === scenario.cause)).toMatchObject([
          { labels: { alertname: 'PathprobeFinding', namespace: 'pathprobe', subject: 'ingress/controller' } },
        ]),
      );
    } finally {
      await mendShop(scenario);
    }
    await healthy();
    expect(await raisedNames(since)).toEqual(namesOf(scenario));
    expect((await notifiedSince(since)).filter(({ receiver }) => receiver !== 'pager')).toEqual([]);
  });
});

describe("applications' own faults, all at once", () => {
  const ALL = OWN_FAULTS.flatMap(namesOf).sort();
  const CRITICAL = OWN_FAULTS.filter(({ severity }) => severity === 'critical');
  const ANNOTATED = OWN_FAULTS.filter(({ cause }) => cause !== 'policy_blocks_traffic');
  const required = (names) =>
    names.filter((name) => !OWN_FAULTS.some(({ mayAlsoGive }) => mayAlsoGive === name)).sort();
  const brokenAt = new Map();
  let since;

  beforeAll(async () => {
    const apps = OWN_FAULTS.flatMap(({ app }) => app ?? []);
    await shop('add', ...apps);
    await allPass(apps.map((app) => `shop/${app.split(':')[0]}`));
    await healthy();
    since = now();
    await Promise.all(OWN_FAULTS.map(async (scenario) => brokenAt.set(scenario, await breakShop(scenario))));
  });

  test.each(OWN_FAULTS)('$fault of $subjects is $cause', (scenario) => expectNamed(scenario, brokenAt.get(scenario)));

  test('each has an Event on its own object', async () => {
    for (const { subjects, cause } of ANNOTATED) await expectEvent(subjects[0], `^Warning ${reasonOf(cause)}:`);
  });

  test("each is one alert with its team's namespace and labels", () =>
    eventually(async () => {
      for (const { subjects, cause, severity, labels } of OWN_FAULTS)
        expect(await query(`ALERTS{subject="${subjects[0]}"}`), subjects[0]).toMatchObject([
          { metric: { alertname: 'PathprobeApplication', cause, severity, ...labels } },
        ]);
    }, 60_000));

  test("a team's member sees that namespace's findings, and traces one to its cause", async () => {
    const inShop = OWN_FAULTS.filter((scenario) => scenario !== BLOG_FAULT).flatMap(namesOf);
    const status = await asMember('status', '-n', 'shop', '--json');
    expect([status.code, required(named(JSON.parse(status.stdout).findings))]).toEqual([1, inShop.sort()]);
    const blog = await member('status', '-n', 'blog');
    expect(blog).toMatchObject({ code: 1, text: expect.stringMatching(/blog\/posts has a wrong targetPort/) });
    expect(blog.text).not.toContain('shop');
    expect(await member('trace', '-n', 'shop', 'deploy/web', 'ingress/name')).toMatchObject({
      code: 1,
      text: expect.stringMatching(/wrong targetPort/),
    });
  });

  test('each critical one is a notification of its own, and none goes to the platform', async () => {
    const outline = async () =>
      (await notifiedSince(since))
        .filter(({ commonLabels }) => commonLabels.severity !== 'warning')
        .map(({ receiver, firing, commonLabels: { namespace, team } }) => `${receiver} ${namespace} ${team} ${firing}`);
    const expected = CRITICAL.map(({ labels, subjects }) => `teams ${labels.namespace} ${labels.team} ${subjects}`);
    await eventually(async () => expect((await outline()).sort()).toEqual(expected.sort()), 60_000);
    const all = await notifiedSince(since);
    for (const scenario of CRITICAL) {
      const { receivedAt } = all.find(({ firing }) => firing.includes(scenario.subjects[0]));
      console.log(`${scenario.subjects} was notified after ${(receivedAt - brokenAt.get(scenario)) / 1000} s`);
    }
  });

  test('nothing else is found, and the healthy applications pass', async () => {
    expect(required(named((await clusterVerdict()).findings))).toEqual(ALL);
    await allPass(WATCHED.filter((subject) => !BLOG_FAULT.subjects.includes(subject)));
  });

  test('each clears once it is mended, and stays in the history of its namespace', async () => {
    await Promise.all(OWN_FAULTS.map(mendShop));
    const mendedAt = Date.now();
    await healthy();
    console.log(`all had cleared ${(Date.now() - mendedAt) / 1000} s after the last mend`);
    expect(required(await raisedNames(since))).toEqual(ALL);
    for (const { subjects, cause } of ANNOTATED) await expectEvent(subjects[0], `^Normal ${reasonOf(cause)}Ended:`);
    const { code, text } = await member('history', '-n', 'shop', '--since', '2h');
    expect(code).toBe(0);
    for (const { subjects } of OWN_FAULTS)
      expect(text.includes(subjects[0]), subjects[0]).toBe(/^shop/.test(subjects[0]));
    expect((await member('history', '-n', 'shop', '--since', '1s')).text).not.toContain('shop/ingress/storefront');
  });
});
