// Where a failure may be meant, or may be another's, nobody is paged on a guess.
import { describe, expect, test } from 'vitest';
import { claimedFaults } from '../../src/agent/applications.ts';
import { mergeFindings } from '../../src/engine/track/merge.ts';
import { nameCode } from '../../src/peers/note.ts';
import { REGISTRY } from '../../src/registry.ts';
import { answers, applicationOf, serviceOf, Shop, SILENT, useFakeTimeAndChance } from './shop.ts';

useFakeTimeAndChance();

const HOUR = 3_600_000;
const STOREFRONT = applicationOf('Ingress', 'storefront');
const WEB = applicationOf('Service', 'web');
const BLOG = applicationOf('Ingress', 'posts', { subject: 'blog/ingress/posts', namespace: 'blog' });

async function working(...applications) {
  const shop = Object.assign(new Shop(), { applications });
  expect((await shop.run(30)).flat()).toEqual([]);
  return shop;
}

/** Each alarm that was ever on in that time. */
async function alarms(shop, seconds = 200) {
  const all = (await shop.run(seconds)).flat();
  return [...new Set(all.map(({ cause, severity, owner }) => `${cause} ${severity} ${owner.controller ?? 'team'}`))];
}

test.each([
  [24, 8, []],
  [24, 3, ['certificate_expiring warning team']],
  [6 * 24, 48, []],
  [365 * 24, 15 * 24, []],
  [365 * 24, 13 * 24, ['certificate_expiring warning team']],
])('a certificate for %i hours with %i left gives %j', async (lifetime, left, expected) => {
  const shop = await working(STOREFRONT);
  const expiry = Date.now() + left * HOUR;
  shop.certificate = { expiry, issuedAt: expiry - lifetime * HOUR, fitsHost: true };
  expect(await alarms(shop)).toEqual(expected);
});

describe('a Service with no pods', () => {
  const NO_PODS = { backends: [], hasNoPods: true };

  test('may be scaled to zero, and pages neither then nor while its pods start again', async () => {
    const shop = await working(WEB);
    shop.change(NO_PODS);
    expect(await alarms(shop)).toEqual(['service_failing warning team']);
    expect(shop.faults[0].summary).toContain('cannot tell whether it was scaled to zero');
    shop.change({ hasNoPods: undefined, notReady: 2 });
    expect(await alarms(shop, 25)).toEqual(['service_failing warning team']);
    expect(await alarms(shop, 60)).toContain('service_failing critical team');
  });

  test('pages if it lost them to a new selector, also after a restart', async () => {
    const shop = await working(WEB);
    shop.change({ ...NO_PODS, selector: 'app=wbe' });
    expect(await alarms(shop)).toEqual(['service_failing critical team']);
    const { service, faults: inherited } = shop;
    expect(inherited[0].summary).toContain('app=wbe matches no ready pod, since it was changed from app=web.');
    const next = Object.assign(new Shop(), { applications: [WEB], service, inherited });
    expect(await alarms(next)).toEqual(['service_failing critical team']);
  });

  test('hides no fault of another way', async () => {
    const shop = await working(STOREFRONT);
    shop.waysOf(STOREFRONT).ways.unshift({ balancers: [], services: [serviceOf('batch', NO_PODS)] });
    shop.broken['10.4.1.8'] = shop.broken['10.4.2.8'] = answers(500);
    await shop.run(100);
    expect(shop.faults).toMatchObject([{ severity: 'critical', summary: expect.stringContaining('shop/web') }]);
  });
});

describe('every controller pod times out', () => {
  test.each([
    ['for two namespaces', [STOREFRONT, BLOG], 'ingress_controller_failing critical ingress/nginx'],
    ['for one application, and not for another', [STOREFRONT], 'ingress_failing critical team'],
  ])('%s', async (_, stuck, alarm) => {
    const shop = await working(STOREFRONT, BLOG);
    shop.stuckFor = stuck.map(({ subject }) => subject);
    expect(await alarms(shop)).toEqual([alarm]);
  });

  test("after an earlier agent had found it to be the controller's", async () => {
    const inherited = [{ cause: 'ingress_controller_failing', subject: STOREFRONT.subject, summary: '' }];
    const shop = Object.assign(new Shop(), { inherited, stuckFor: [STOREFRONT.subject] });
    expect(await alarms(shop)).toEqual(['ingress_controller_failing critical ingress/nginx']);
  });

  test('for the only namespace that uses it', async () => {
    const shop = await working(STOREFRONT);
    [shop.unwatched, shop.stuckFor] = [[], [STOREFRONT.subject]];
    expect(await alarms(shop)).toEqual(['ingress_failing critical team']);
  });
});

test("a controller that no other namespace uses is not the platform's to be paged for", async () => {
  const shop = await working(STOREFRONT);
  shop.unwatched = [{ kind: 'Ingress', namespace: 'ingress', name: 'dashboard' }];
  shop.stuck = ['10.4.2.9'];
  expect(await alarms(shop)).toEqual(['ingress_controller_failing critical team']);
});

describe('a prober that is new in an outage', () => {
  const PODS = { '10.3.0.80': SILENT, '10.4.1.8': SILENT, '10.4.2.8': SILENT };

  test.each([
    [WEB, PODS, 'service_failing', 'service_failing critical team'],
    [STOREFRONT, { '10.9.9.9': SILENT }, 'load_balancer_failing', 'load_balancer_failing warning ingress/nginx'],
  ])("goes by the object's Events: %#", async (application, broken, cause, alarm) => {
    const shopWith = (openIncidents) =>
      Object.assign(new Shop(), { applications: [application], broken, openIncidents });
    expect(await alarms(shopWith([]))).toEqual([]);
    const shop = shopWith([{ cause, summary: '' }]);
    expect(await alarms(shop)).toEqual([alarm]);
    shop.broken = {};
    expect((await shop.run(60)).at(-1)).toEqual([]);
  });
});

describe('what a node has found in real traffic', () => {
  test.each([
    ['n2', SILENT, []],
    ['n1', SILENT, ['service_failing critical team']],
    ['n2', answers(500), ['service_failing critical team']],
  ])('covers only the silence of its own pods: %s, %j', async (node, outcome, expected) => {
    const shop = await working({ ...WEB, path: '/' });
    shop.broken['10.4.2.8'] = outcome;
    const early = await alarms(shop, 28);
    shop.platform = claimedFaults([{ node, causeCode: nameCode('pod_routing_broken') }]);
    expect([...new Set([...early, ...(await alarms(shop))])]).toEqual(expected);
  });

  test("a policy that the application's finding names is no second finding", async () => {
    const shop = await working(STOREFRONT);
    shop.stuckFor = [STOREFRONT.subject];
    shop.change({ deniesController: ['shop/typo'] });
    await shop.run(60);
    const policies = ['shop/typo', 'shop/typ'].map((subject) => ({ cause: 'policy_blocks_traffic', subject }));
    const base = { subjectKind: 'check', severity: 'warning', since: '', summary: '', evidence: [], next: [] };
    const findings = [...shop.faults, ...policies].map((one) => ({ ...base, ...one }));
    const merged = mergeFindings([{ node: 'n0', zone: 'a', settled: true, findings }], 'a', 0, REGISTRY);
    expect(merged.map(({ subject }) => subject).sort()).toEqual([STOREFRONT.subject, 'shop/typ']);
  });
});
