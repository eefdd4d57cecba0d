import { describe, expect, test } from 'vitest';
import { answers, applicationOf, failed, OK, REFUSED, serviceOf, Shop, SILENT, useFakeTimeAndChance } from './shop.ts';

useFakeTimeAndChance();

const NAME = 'web.shop.svc.cluster.local';
const SERVFAIL = failed('dns_rcode', 'the nameservers failed');
const atPort = (port) => ({ targetPort: port, backends: serviceOf('web').backends.map((one) => ({ ...one, port })) });
const web = (more = {}) => [applicationOf('Service', 'web', more)];
const nodes = (count) => Array.from({ length: count }, (_, index) => `n${index}`);

async function working(applications = undefined, prepare = undefined) {
  const shop = new Shop();
  if (applications) shop.applications = applications;
  prepare?.(shop);
  expect((await shop.run(30)).flat()).toEqual([]);
  return shop;
}

describe.each([
  [
    'an Ingress',
    undefined,
    [
      [
        (shop) => (shop.stuck = ['10.4.2.9']),
        'ingress_controller_failing critical Half of the requests to shop.example fail, all of them through the controller pod nginx-2 on n2 (answered 504).',
      ],
      [
        (shop) => (shop.broken['10.4.1.8'] = answers(500)),
        'ingress_failing critical Half of the requests to shop.example fail, all of them through the pod web-1 on n1 of Service shop/web (answered 500).',
      ],
      [
        (shop) => (shop.broken['10.9.9.9'] = SILENT),
        'load_balancer_failing critical All of the requests to shop.example fail: the balancer at 10.9.9.9:80 fails (no answer to the connect within 900 ms), while the pods behind it answer.',
      ],
      [
        (shop) => (shop.broken['10.1.0.2:30080'] = SILENT),
        /^load_balancer_failing critical \w+ of the requests to shop.example fail: NodePort 30080 on n2 fails .* while the controller pod there answers/,
      ],
      [
        (shop) => (shop.broken['10.1.0.2:30999'] = answers(503)),
        /^load_balancer_failing warning On the way to shop.example, the health port 30999 on n2 fails \(answered 503\)/,
      ],
      [
        (shop) => shop.change(atPort(9090)),
        'ingress_failing critical All of the requests to shop.example fail: Service shop/web has a wrong targetPort: its pods refuse connections on port 9090, and declare 8080 (http).',
      ],
      [
        (shop) => shop.change({ problem: 'no_such_service', backends: [], clusterIps: [] }),
        'ingress_failing critical All of the requests to shop.example fail: Service shop/web does not exist.',
      ],
      [
        (shop) => shop.change({ problem: 'no_such_port', port: 81, backends: [], clusterIps: [] }),
        /Service shop\/web has no TCP port 81: it has 80 \(http\)\.$/,
      ],
      [
        (shop) => {
          shop.stuck = ['10.4.1.9', '10.4.2.9'];
          shop.change({ deniesController: ['shop/typo'] });
        },
        /^ingress_failing critical All .* NetworkPolicy shop\/typo keeps the controller from the pods of Service shop\/web\.$/,
      ],
      [
        (shop) => (shop.stuck = ['10.4.1.9', '10.4.2.9']),
        /^ingress_controller_failing warning .* gets no good answer from its backend \(answered 504\), while the pods of Service shop\/web answer directly\. No other watched/,
      ],
      [
        (shop) => (shop.certificate = { expiry: Date.now() - 1, fitsHost: true }),
        /^ingress_failing critical The certificate of shop.example expired on 2030-01-01\.$/,
      ],
      [
        (shop) => (shop.certificate = { ...shop.certificate, fitsHost: false }),
        /^ingress_failing critical .*is not valid for that name\.$/,
      ],
      [
        (shop) => (shop.certificate = { expiry: Date.parse('2030-01-06T12:00:00Z'), fitsHost: true }),
        'certificate_expiring warning The certificate of shop.example expires on 2030-01-06.',
      ],
    ],
  ],
  [
    'a Service',
    web(),
    [
      [
        (shop) => (shop.broken['10.4.2.8'] = REFUSED),
        'service_failing critical Half of the connections fail, all of them through the pod web-2 on n2 of Service shop/web (connection refused).',
      ],
      [
        (shop) => shop.change({ backends: [], notReady: 2 }),
        'service_failing critical Service shop/web has no ready endpoints: none of its 2 pods is Ready.',
      ],
      [
        (shop) => shop.change({ backends: [], notReady: 2, targetPort: 'web' }),
        'service_failing critical Service shop/web has a wrong targetPort: no pod has a port named web, and they declare 8080 (http).',
      ],
      [
        (shop) => (shop.broken[NAME] = SERVFAIL),
        `service_failing critical The name ${NAME} does not resolve to Service shop/web (the nameservers failed).`,
      ],
      [
        (shop) => (shop.broken['10.3.0.80'] = SILENT),
        /The ClusterIP of Service shop\/web fails from n0 .* its pods answer/,
      ],
    ],
  ],
  [
    'a Service with a path',
    web({ path: '/healthz', severity: 'warning' }),
    [[(shop) => (shop.errorShare = 0.5), /^service_failing warning The pods of Service shop\/web fail now and then/]],
  ],
])('%s', (_, applications, cases) => {
  test.each(cases.map(([stage, words]) => [String(words), stage, words]))('%s', async (_, stage, words) => {
    const shop = await working(applications);
    const healthy = { certificate: shop.certificate, stuck: [], broken: {}, errorShare: 0 };
    stage(shop);
    const seen = await shop.run(400);
    const lasting = seen.slice(seen.findIndex((faults) => faults.length > 0));
    expect(lasting.length).toBeGreaterThan(280);
    // One finding all the while, under one name.
    expect(new Set(lasting.map((faults) => faults.map(({ cause, severity }) => cause + severity).join())).size).toBe(1);
    const [{ cause, severity, summary }] = lasting[0];
    expect(`${cause} ${severity} ${summary}`).toMatch(words);

    Object.assign(shop, healthy);
    shop.change({ ...serviceOf('web'), problem: undefined, deniesController: undefined });
    expect((await shop.run(60)).at(-1)).toEqual([]);
    expect(shop.monitors[0].reports()[0].status).toBe('passing');
  });
});

test("a finding is its team's, and says whose the controller is", async () => {
  const shop = await working();
  shop.stuck = ['10.4.2.9'];
  await shop.run(60);
  expect(shop.faults[0]).toMatchObject({
    owner: {
      namespace: 'shop',
      object: { kind: 'Ingress', name: 'storefront' },
      labels: { team: 'payments' },
      controller: 'ingress/nginx',
    },
    commands: expect.arrayContaining([['-n', 'ingress', 'logs', '--tail', '50', 'nginx-2']]),
  });
});

test('a backend that is missing while the requests pass is a warning', async () => {
  const shop = await working();
  shop.change({ problem: 'no_such_service', backends: [], clusterIps: [] });
  shop.broken = { '10.4.1.9': OK, '10.4.2.9': OK };
  expect((await shop.run(60)).at(-1)).toMatchObject([{ severity: 'warning' }]);
});

test('one walk that points elsewhere does not change what a finding says', async () => {
  const shop = await working();
  shop.broken = { '10.1.0.1:30999': SILENT, '10.1.0.2:30999': SILENT };
  await shop.run(60);
  shop.broken = { '10.9.9.9': answers(503) };
  const during = await shop.run(14);
  shop.broken = {};
  const all = [...during, ...(await shop.run(60))].flat();
  expect(all.length).toBeGreaterThan(14);
  expect(all.filter(({ summary }) => !summary.includes('health port'))).toEqual([]);
});

test('one pod of six fails, and a run of luck does not make that a warning', async () => {
  const backends = [1, 2, 3, 4, 5, 6].map((n) => ({ address: `10.4.${n}.8`, port: 8080 }));
  const shop = await working(undefined, (shop) => shop.change({ backends }));
  shop.broken['10.4.6.8'] = REFUSED;
  await shop.run(200);
  const severities = (await shop.run(1200)).map((faults) => faults[0]?.severity);
  expect(new Set(severities)).toEqual(new Set(['critical']));
});

describe('a finding lasts as long as its fault, under its name', () => {
  const names = (seen) =>
    new Set(seen.map((faults) => faults.map(({ cause, severity }) => `${cause} ${severity}`).join()));

  test.each([
    [
      'a warning comes beside an expired certificate',
      (shop) => (shop.certificate.expiry = 1),
      (shop) => (shop.broken['10.1.0.2:30999'] = SILENT),
      'ingress_failing critical',
    ],
    [
      'a pod fails behind a dead balancer',
      (shop) => (shop.broken['10.9.9.9'] = REFUSED),
      (shop) => (shop.broken['10.4.1.8'] = REFUSED),
      'load_balancer_failing critical',
    ],
    [
      'the other controller pod follows',
      (shop) => (shop.stuck = ['10.4.1.9']),
      (shop) => shop.stuck.push('10.4.2.9'),
      'ingress_controller_failing critical',
    ],
    [
      'a dead controller withdraws its address',
      (shop) => (shop.broken = { '10.4.1.9': REFUSED, '10.4.2.9': REFUSED }),
      (shop) => {
        const [way] = shop.waysOf(shop.applications[0]).ways;
        Object.assign(way, { balancers: [], controller: undefined });
      },
      'ingress_controller_failing critical',
    ],
  ])('%s', async (_, first, second, name) => {
    const shop = await working();
    first(shop);
    await shop.run(60);
    second(shop);
    expect(names(await shop.run(200))).toEqual(new Set([name]));
  });

  test('an inherited one ends, though another hop has always been closed', async () => {
    const shop = new Shop();
    shop.closedToAgents['10.9.9.9'] = SILENT;
    shop.broken['10.4.1.8'] = REFUSED;
    shop.inherited = [{ cause: 'ingress_failing', subject: 'shop/ingress/storefront', summary: '' }];
    expect((await shop.run(60)).at(-1)).toMatchObject([{ cause: 'ingress_failing' }]);
    shop.broken = {};
    expect((await shop.run(60)).at(-1)).toEqual([]);
  });
});

test('a redirect at the front does not show that the backends work', async () => {
  const redirect = { ...OK, deflectedWith: 308 };
  const shop = await working(undefined, (shop) => (shop.broken = { '10.4.1.9': redirect, '10.4.2.9': redirect }));
  expect(shop.monitors[0].reports()[0].notChecked).toEqual([expect.stringContaining('shop.example answers 308')]);
  Object.assign(shop.broken, { '10.4.1.8': SILENT, '10.4.2.8': SILENT });
  expect((await shop.run(120)).at(-1)).toMatchObject([{ cause: 'ingress_failing', severity: 'critical' }]);
});

test('a fault that hurts no client is not walked again and again', async () => {
  const shop = await working();
  shop.broken['10.1.0.2:30999'] = SILENT;
  await shop.run(150);
  shop.sent.clear();
  expect((await shop.run(600)).every((faults) => faults.length === 1)).toBe(true);
  expect(shop.sent.get('shop/ingress/storefront') / 600).toBeLessThan(0.3);
});

test.each(['node', 'zone'])("a fault of another %s does not cover a pod's own errors", async (subjectKind) => {
  const shop = await working(web({ path: '/' }));
  shop.platform = [{ subject: 'far', subjectKind, breaks: 'node', isSuspicion: false }];
  shop.errorShare = 0.5;
  expect((await shop.run(300)).at(-1)).toHaveLength(1);
});

test("a prober beside a controller pod does not blame the other node's NodePort alone, and speaks last", async () => {
  const shop = new Shop(['n0', 'n2']);
  await shop.run(30);
  shop.broken['10.1.0.2:30080'] = SILENT;
  shop.closedToAgents['n2 10.1.0.1'] = SILENT;
  const places = (faults) => faults.map(({ summary }) => /NodePort 30080 (.*) fails/.exec(summary)[1]);
  const seen = await shop.run(150);
  expect(places(seen.find((faults) => faults.length > 0))).toEqual(['on n2']);
  expect(places(seen.at(-1))).toEqual(['on n2', 'between n2 and n1']);
});

describe('quiet', () => {
  test('a rollout whose old pods refuse before they are unlisted', async () => {
    const shop = await working(web());
    for (let step = 3; step < 12; step++) {
      const [old, kept] = shop.service.backends;
      shop.broken[old.address] = REFUSED;
      expect((await shop.run(4)).flat()).toEqual([]);
      shop.change({ backends: [kept, { ...old, address: `10.4.${step}.8` }] });
      expect((await shop.run(3)).flat()).toEqual([]);
    }
  });

  test('a short time with no pod, or with no controller', async () => {
    const shop = await working();
    shop.change({ backends: [] });
    expect((await shop.run(20)).flat()).toEqual([]);
    shop.change(serviceOf('web'));
    expect((await shop.run(30)).flat()).toEqual([]);
    shop.broken = { '10.4.1.9': REFUSED, '10.4.2.9': REFUSED };
    expect((await shop.run(8)).flat()).toEqual([]);
    shop.broken = {};
    expect((await shop.run(60)).flat()).toEqual([]);
  });

  test('an hour in which one request in twenty is an error', async () => {
    const shop = await working();
    shop.errorShare = 0.05;
    expect((await shop.run(3600)).flat()).toEqual([]);
  });

  test('the annotation is removed during a fault', async () => {
    const shop = await working(web());
    shop.change(atPort(1));
    expect((await shop.run(60)).at(-1)).toHaveLength(1);
    shop.applications = [];
    await shop.run(1);
    shop.sent.clear();
    expect((await shop.run(60)).flat()).toEqual([]);
    expect(shop.sent.size).toBe(0);
  });
});

describe('not checked', () => {
  test.each([
    [{ '10.9.9.9': SILENT }, /^Balancer 10.9.9.9:80 is not checked: it has never answered/],
    [{ '10.1.0.1': SILENT }, /^NodePort 30080 on n1 is not checked/],
    [{ '10.3.0.80': SILENT, '10.4.1.8': SILENT, '10.4.2.8': SILENT }, /^The pods of Service shop\/web are not checked/],
  ])('what has never answered the agent: %j', async (closed, line) => {
    const shop = await working(undefined, (shop) => (shop.closedToAgents = closed));
    expect((await shop.run(700)).flat()).toEqual([]);
    expect(shop.monitors[0].reports()[0]).toMatchObject({
      status: 'passing',
      notChecked: expect.arrayContaining([expect.stringMatching(line)]),
    });
    // The rest of the way still is.
    shop.stuck = ['10.4.2.9'];
    expect((await shop.run(90)).at(-1)).toMatchObject([{ cause: 'ingress_controller_failing' }]);
  });

  test('a new policy that keeps the agents out', async () => {
    const shop = await working(web());
    shop.closedToAgents = { '10.3.0.80': REFUSED, '10.4.1.8': REFUSED, '10.4.2.8': REFUSED };
    shop.change({ deniesProber: ['shop/clients-only'] });
    expect((await shop.run(120)).flat()).toEqual([]);
    expect(shop.monitors[0].reports()).toMatchObject([
      { status: 'not_checked', notChecked: [expect.stringContaining('NetworkPolicy shop/clients-only')] },
    ]);
    shop.change({ backends: [] });
    expect((await shop.run(60)).at(-1)).toMatchObject([{ summary: expect.stringContaining('no ready endpoints') }]);
  });

  test('an address that the cluster short-circuits', async () => {
    const shop = await working(undefined, (shop) => (shop.balancers[0].isShortCircuited = true));
    expect(shop.monitors[0].reports()[0].notChecked).toEqual([expect.stringContaining('from outside to 10.9.9.9:80')]);
  });
});

describe("silent pods, where a plugin's own policy may keep out the prober", () => {
  const ALL = { '10.3.0.80': SILENT, '10.4.1.8': SILENT, '10.4.2.8': SILENT };
  const severities = async (shop) => [...new Set((await shop.run(90)).flat().map(({ severity }) => severity))];
  const withKinds = (applications) => working(applications, (shop) => (shop.hasOtherKinds = true));

  test('they page only with proof, and then for as long as they last', async () => {
    const shop = await withKinds(web());
    shop.closedToAgents = ALL;
    expect(await severities(shop)).toEqual(['warning']);
    expect(shop.faults[0].summary).toContain('may keep out only the agents');
    shop.harm = 'clients_fail';
    await shop.run(20);
    shop.harm = undefined;
    expect(await severities(shop)).toEqual(['critical']);
  });

  test('a change that the API cannot be asked about is no proof', async () => {
    const shop = await withKinds(web());
    shop.closedToAgents = ALL;
    await shop.run(90);
    shop.isApiDown = true;
    shop.change({});
    expect(await severities(shop)).toEqual(['warning']);
  });

  test.each([
    ['one pod of two', web(), { '10.4.2.8': SILENT }],
    ['those behind a controller', undefined, ALL],
  ])('%s needs no proof', async (_, applications, broken) => {
    const shop = await withKinds(applications);
    shop.broken = broken;
    expect(await severities(shop)).toEqual(['critical']);
  });
});

describe("the platform's faults", () => {
  const onNode = (subject) => [{ subject, subjectKind: 'node', breaks: 'pod-network', isSuspicion: false }];

  test.each([
    ["the pod's node", 'n2', 0],
    ["the prober's node", 'n0', 0],
    ['another node', 'n1', 1],
  ])('a silent pod, and a fault on %s', async (_, node, findings) => {
    const shop = await working(web());
    [shop.platform, shop.broken['10.4.2.8']] = [onNode(node), SILENT];
    expect((await shop.run(120)).at(-1)).toHaveLength(findings);
  });

  test('they end no finding that came first, and cover no wrong targetPort', async () => {
    const shop = await working(web());
    shop.broken['10.4.2.8'] = SILENT;
    expect((await shop.run(60)).at(-1)[0].evidence.join()).not.toContain('the same one');
    shop.platform = onNode('n2');
    const later = await shop.run(120);
    expect(later.every((faults) => faults.length === 1)).toBe(true);
    expect(later.at(-1)[0].evidence[0]).toContain('the same one');

    const other = await working(web());
    other.platform = [{ subject: 'cluster', subjectKind: 'cluster', breaks: 'node', isSuspicion: false }];
    other.change(atPort(1));
    expect((await other.run(60)).at(-1)).toHaveLength(1);
  });

  test('a fault is named while the API is away', async () => {
    const shop = await working(web());
    [shop.isApiDown, shop.broken['10.4.2.8']] = [true, REFUSED];
    expect((await shop.run(60)).at(-1)).toHaveLength(1);
  });
});

test('a new agent goes on with a finding about what it has never seen work', async () => {
  const shop = new Shop();
  [shop.inherited, shop.broken['10.9.9.9']] = [
    [{ cause: 'load_balancer_failing', subject: 'shop/ingress/storefront', summary: '' }],
    SILENT,
  ];
  expect((await shop.run(20)).at(-1)).toMatchObject([{ cause: 'load_balancer_failing' }]);
});

test('a Service of the settings gets a finding here only for what connects cannot see', async () => {
  const shop = await working(web({ subject: 'shop/web:80', isInSettings: true }));
  shop.broken['10.4.2.8'] = REFUSED;
  expect((await shop.run(200)).flat()).toEqual([]);
  shop.broken = { [NAME]: SERVFAIL };
  expect((await shop.run(200)).at(-1)).toMatchObject([{ cause: 'custom_check_failing', isAccountOnly: false }]);
  shop.broken = {};
  shop.change(atPort(1));
  expect((await shop.run(200)).at(-1)).toMatchObject([{ isAccountOnly: true }]);
});

describe('a few probers', () => {
  const services = (count) => Array.from({ length: count }, (_, index) => applicationOf('Service', `s${index}`));

  test.each([1, 100])('200 nodes send each of %i Services at most 2 requests a second', async (count) => {
    const shop = new Shop(nodes(200), 200);
    shop.applications = services(count);
    await shop.run(20);
    shop.sent.clear();
    await shop.run(300);
    const rates = [...shop.sent.values()].map((sent) => sent / 300);
    expect(rates).toHaveLength(count);
    expect(Math.min(...rates)).toBeGreaterThan(1);
    expect(Math.max(...rates)).toBeLessThanOrEqual(2);
    expect(shop.monitors.flatMap((monitor) => monitor.counters())).toHaveLength(6 * count);
  });

  test("an agent's rate stays flat, and each of 1,000 Services on five nodes has a prober", async () => {
    const shop = new Shop(nodes(5), 5);
    shop.applications = services(1000);
    await shop.run(120);
    shop.sent.clear();
    await shop.run(300);
    expect(shop.sent.size).toBe(1000);
    expect([...shop.sent.values()].reduce((a, b) => a + b) / 300 / 5).toBeLessThan(6.5);
  });

  test('more nodes join in while it fails, and not all', async () => {
    const shop = new Shop(nodes(40), 40);
    shop.applications = web();
    await shop.run(30);
    shop.change(atPort(1));
    expect((await shop.run(600)).at(-1)).toHaveLength(12);
  });

  test('a visitor finds what fails from its node alone', async () => {
    const shop = new Shop(nodes(20), 20);
    shop.applications = web();
    await shop.run(5);
    const node = `n${shop.monitors.findIndex((monitor) => monitor.reports().length === 0)}`;
    shop.closedToAgents[`${node} 10.3.0.80`] = REFUSED;
    expect((await shop.run(200)).at(-1)).toMatchObject([{ summary: expect.stringContaining(`fails from ${node}`) }]);
  });
});
