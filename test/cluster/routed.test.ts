import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { checkOn, plugin } from './gates.ts';
import {
  addressOf,
  agentPods,
  attempt,
  checksOn,
  curlOn,
  eventually,
  fault,
  getJson,
  inLab,
  kubectl,
  NODES,
  scrapeAll,
  scrapeText,
  where,
  whileOn,
} from './lab.ts';
import { expectPagesThrough, throughPodProxy, throughPortForward } from './pages.ts';
import { dashboardQueries, firing, query, startPrometheus } from './prometheus.ts';
import { staysQuiet } from './quiet.ts';
import { runReadmeCommands } from './readme.ts';
import { healthy, named, raisedSince, replay } from './replay.ts';
import { CUSTOM_CHECKS, INCIDENTS, SAMPLE, scenarioOf, unseenOf } from './scenarios.ts';
import { allRatiosAreOne, noisyWorkloadsAreSeen, SEEN } from './seen.ts';
import { putSettings, restartAgents, useSettings } from './settings.ts';
import { BLOG_FAULT, CONTROLLER_FAULT } from './shop-scenarios.ts';
import { allPass, breakShop, expectEvent, expectNamed, mendShop, namesOf, shop, WATCHED } from './shop.ts';
import { withLab } from './with-lab.ts';
import { workloadFault } from './workload-scenarios.ts';
import { REGISTRY } from '../../src/registry.ts';

// One lab. Each test sets up what it needs, which costs nothing when an earlier one has done so.

// With a short window and one speed, ratios follow a fault and its mend sooner.
const PROMPT_RATIOS = { interval: '5s', window: '15s', custom: CUSTOM_CHECKS };
// Diagnosis does not use the window.
const SETTINGS = { window: '15s', custom: CUSTOM_CHECKS };

/** Makes sure that Prometheus has seen a finding and paged for it. */
async function havePaged() {
  const pages = () => query('count_over_time(ALERTS{alertname="PathprobeFinding", alertstate="firing"}[1h])');
  if ((await pages()).length > 0) return;
  await replay(INCIDENTS[0], () => eventually(async () => expect(await pages()).not.toEqual([])));
}

withLab();
beforeAll(async () => {
  await startPrometheus();
  await healthy();
});

describe('healthy', () => {
  test('every ratio is 1 on all ten agents, in both families, with ICMP and no hairpin series', async () => {
    const series = await eventually(allRatiosAreOne);
    for (const { node, variant } of await agentPods()) {
      const own = where(series, { source_node: node, variant });
      expect(
        where(own, { name: 'pathprobe_success_ratio', family: 'ipv4' })
          .map(({ path }) => path)
          .filter((path) => !REGISTRY.path(path).secondary)
          .sort(),
      ).toEqual([
        'api_endpoint',
        'dns',
        'dns_endpoint',
        'mtu',
        'node_ip',
        'pod',
        variant === 'host' ? 'service' : 'service_hairpin',
        'service_vip',
      ]);
    }
    await eventually(async () =>
      expect(where(await checksOn(NODES), { protocol: 'icmp', path: 'node_ip', ratio: 1 })).toHaveLength(100),
    );
    expect(where(series, { name: 'pathprobe_target_success_ratio' }).filter(({ value }) => value !== 1)).toEqual([]);
    expect(where(series, { path: 'hairpin' })).toEqual([]);
  });

  test('every agent counts its probes of both zones', () =>
    eventually(async () => {
      const series = await scrapeAll();
      for (const destination_zone of ['a', 'b']) {
        const wanted = { name: 'pathprobe_zone_probes_total', path: 'pod', family: 'ipv4', destination_zone };
        expect(where(series, wanted)).toHaveLength(10);
      }
    }));

  test('the secondary paths pass wherever they apply', () =>
    eventually(async () => {
      const passing = where(await scrapeAll(), { name: 'pathprobe_success_ratio', value: 1 });
      const agentsOn = (path) =>
        new Set(where(passing, { path }).map(({ source_node, variant }) => `${source_node} ${variant}`)).size;
      expect(['bulk', 'idle', 'dns_pair', 'dns_search', 'kubelet', 'dns_fresh'].map(agentsOn)).toEqual([
        10, 10, 5, 5, 3, 3,
      ]);
    }));

  test('a live scrape passes promtool, and curl shows both variants within 100 columns', async () => {
    const [pod] = await agentPods();
    expect(await attempt('promtool', ['check', 'metrics'], { input: await scrapeText(pod) })).toMatchObject({
      code: 0,
      stderr: '',
    });
    const text = await inLab('curl', '-sS', '10.240.0.14:9473');
    expect(text).toMatch(/^OK .*w1[^]*HOST .*POD/);
    expect(text.split('\n').filter((line) => line.length > 100)).toEqual([]);
  });

  test('the agents have given up root and every capability, and listen on their own addresses', async () => {
    const statuses = await inLab(
      'sh',
      '-c',
      'for pid in $(pgrep -f "^node .*pathprobe.cjs run"); do grep -E "^(Uid|CapEff|CapPrm)" /proc/$pid/status | xargs; done',
    );
    expect(statuses.trim().split('\n')).toEqual(
      Array(10).fill('Uid: 65532 65532 65532 65532 CapPrm: 0000000000000000 CapEff: 0000000000000000'),
    );
    const listeners = await inLab('nsenter', '--net=/run/netns/w1', 'ss', '-Hltn', 'sport = :9473');
    expect(listeners.match(/\S+(?=:9473)/g).sort()).toEqual(['10.240.0.14', '127.0.0.1', '[::1]', '[fd00:240::14]']);
  });

  test('the pages come through the pod proxy and through port-forward', async () => {
    for (const fetchPage of [throughPodProxy, throughPortForward]) await expectPagesThrough(fetchPage);
  });

  test("the README's commands run as they are written", runReadmeCommands);

  test('the gates pass', async () => {
    const [status, node, check] = await Promise.all([
      plugin('status', '--json'),
      plugin('status', 'w2'),
      checkOn('w1', '--wait', '1m'),
    ]);
    expect([status.code, JSON.parse(status.stdout).total]).toEqual([0, 5]);
    expect(node).toMatchObject({ code: 0, stdout: expect.stringMatching(/^OK .*w2/) });
    expect(check).toMatchObject({ code: 0, stdout: expect.stringMatching(/^OK .*w1/) });
  });
});

describe('no incident', () => {
  test('a rolling restart of both DaemonSets and of CoreDNS leaves no failure, no alert and no stale series', async () => {
    await putSettings(PROMPT_RATIOS);
    await staysQuiet(async () => {
      await kubectl('-n', 'kube-system', 'rollout', 'restart', 'deployment/coredns');
      await restartAgents();
      await kubectl('-n', 'kube-system', 'rollout', 'status', 'deployment/coredns');
    });
    const replicas = (
      await kubectl(
        '-n',
        'kube-system',
        'get',
        'pods',
        '-l',
        'k8s-app=kube-dns',
        '-o',
        'jsonpath={.items[*].metadata.name}',
      )
    ).split(' ');
    const series = await eventually(allRatiosAreOne);
    const targets = (path) =>
      [...new Set(where(series, { name: 'pathprobe_target_success_ratio', path }).map(({ target }) => target))].sort();
    expect(replicas).toEqual(expect.arrayContaining(targets('dns_endpoint')));
    expect(targets('pod')).toEqual(NODES);
    expect(
      await query(
        'count_over_time(ALERTS{alertname="PathprobeFinding"}[1h]) or count_over_time(ALERTS{alertstate="firing"}[1h])',
      ),
    ).toEqual([]);
  });

  test('blocked ICMP, and bridge netfilter off where nothing needs it', async () => {
    const faults = ['icmp-blocked', 'bridge-netfilter-off-unused'];
    await staysQuiet(async () => {
      for (const name of faults) await fault(name, 'on');
      await eventually(async () =>
        expect((await getJson('w1', '/v1/report')).agents[0].checks).toContainEqual(
          expect.objectContaining({ protocol: 'icmp', ratio: 0 }),
        ),
      );
      for (const name of faults) await fault(name, 'off');
    });
  });
});

describe('the five incidents', () => {
  beforeAll(() => useSettings(PROMPT_RATIOS));

  const alsoDuring = {
    async 'pods-cannot-reach-api'() {
      const [status, check] = await Promise.all([plugin('status'), checkOn('w1', '--json')]);
      expect(status).toMatchObject({ code: 1, stdout: expect.stringContaining('api_unreachable_from_pods') });
      expect([check.code, named(JSON.parse(check.stdout).findings)]).toEqual([1, ['api_unreachable_from_pods w1']]);

      const isIt = ({ node, variant }) => node === 'w1' && variant === 'pod';
      await kubectl('-n', 'pathprobe', 'delete', 'pod', (await agentPods()).find(isIt).name);
      await eventually(async () => {
        const report = JSON.parse(
          await curlOn('w1', `http://${(await agentPods()).find(isIt).address}:9473/v1/report`),
        );
        expect(named(report.findings), 'from an agent that started during the fault').toEqual([
          'api_unreachable_from_pods w1',
        ]);
      });
    },
  };

  test.each(INCIDENTS)(
    '$fault: the ratios show it, it is named $cause, and each subject is one alert',
    async (scenario) => {
      const paging = new Set((await firing()).map(({ labels }) => labels.cause));
      await replay(scenario, async () => {
        await eventually(async () => SEEN[scenario.fault](await scrapeAll()));
        const subjects = await scenario.subjects();
        await eventually(async () => {
          const alerts = (await firing()).filter(({ labels }) => !paging.has(labels.cause));
          expect(alerts.toSorted((a, b) => a.labels.subject.localeCompare(b.labels.subject))).toMatchObject(
            subjects.map((subject) => ({
              labels: { alertname: 'PathprobeFinding', cause: scenario.cause, subject },
              annotations: {
                summary: expect.stringContaining(subject === 'cluster' ? 'any other node' : subject),
                runbook_url: `docs/runbook.md#${scenario.cause}`,
              },
            })),
          );
          for (const { labels } of alerts)
            expect(labels.node).toBe(labels.subject === 'cluster' ? undefined : labels.subject);
        });
        await alsoDuring[scenario.fault]?.();
        // The whole mend, which `auto` must go on counting, before the redirect is taken away.
        if (scenario.fault !== 'redirect-4443') return;
        await fault('redirect-4443-output', 'on');
        await eventually(allRatiosAreOne);
        await fault('redirect-4443-output', 'off');
      });
      // With the redirect gone, `auto` counts the hairpin for another minute; the next incident's wait covers that.
      if (scenario.fault !== 'redirect-4443') await eventually(allRatiosAreOne);
    },
  );

  test('every query of the dashboard has data', async () => {
    await havePaged();
    const queries = dashboardQueries();
    expect(queries.length).toBeGreaterThan(10);
    for (const expression of queries)
      await eventually(async () => expect(await query(expression), expression).not.toEqual([]));
  });
});

describe('more faults', () => {
  beforeAll(() => useSettings(SETTINGS));

  test.each([...SAMPLE, unseenOf('node-stalls')])('$fault is named $cause', (scenario) => replay(scenario));

  test('four unrelated faults at once are four findings, lowest layer first', () =>
    replay(['api-certificate-foreign', 'all-dns-replicas-mute', 'database-blocked', 'agent-paused'].map(scenarioOf)));

  test("healthy-noisy-workloads is no finding, and shows in the workloads' ratio", async () => {
    await healthy();
    await staysQuiet(() =>
      whileOn(['healthy-noisy-workloads'], () => Promise.all([sleep(35_000), noisyWorkloadsAreSeen()])),
    );
  });

  test('secondary-nic-rules-lost is named, and only a caller who may read recordings learns which pod is hurt', () =>
    replay(workloadFault('secondary-nic-rules-lost'), async () => {
      const address = await kubectl('get', 'pod', 'buyer-w1', '-o', 'jsonpath={.status.podIP}');
      expect(JSON.stringify((await getJson('w1', '/v1/report')).findings)).toContain('buyer-w1');
      for (const node of ['w1', 'cp1']) {
        const asStranger = (route) => inLab('curl', '-sS', `${addressOf(node)}:9473${route}`);
        expect(await asStranger('/v1/cluster')).toContain('pod_routing_broken');
        for (const route of ['/', '/cluster', '/v1/report', '/v1/cluster', '/v1/history', '/v1/traffic', '/metrics']) {
          const text = await asStranger(route);
          for (const secret of ['buyer-w1', address]) expect(text, `${route} of ${node}`).not.toContain(secret);
        }
      }
    }));

  // Last, so that the minute for which a page lingers has passed.
  test('the pages of the five incidents have resolved', async () => {
    await havePaged();
    const stillFiring = async () =>
      (await firing()).filter(({ labels }) => INCIDENTS.some(({ cause }) => cause === labels.cause));
    await eventually(async () => expect(await stillFiring()).toEqual([]));
  });
});

// A sample of applications.long.ts.
describe('applications', () => {
  afterAll(() => shop('down'));

  test("a controller's pod that cannot connect is the platform's alert, and a wrong targetPort its team's", async () => {
    await shop('up');
    await allPass(WATCHED);
    await healthy();
    const since = new Date().toISOString();
    const scenarios = [CONTROLLER_FAULT, BLOG_FAULT];
    await Promise.all(scenarios.map(async (scenario) => expectNamed(scenario, await breakShop(scenario))));
    await expectEvent('blog/service/posts', /^Warning ServiceFailing: .*wrong targetPort/);
    await eventually(async () => {
      const alerts = (await firing()).map(({ labels }) => labels);
      expect(where(alerts, { cause: BLOG_FAULT.cause })).toMatchObject([
        { alertname: 'PathprobeApplication', ...BLOG_FAULT.labels },
      ]);
      expect(where(alerts, { cause: CONTROLLER_FAULT.cause })).toMatchObject([
        { alertname: 'PathprobeFinding', subject: 'ingress/controller' },
      ]);
    });
    await Promise.all(scenarios.map(mendShop));
    await healthy();
    expect(new Set(named(await raisedSince(since)))).toEqual(new Set(scenarios.flatMap(namesOf)));
  });
});
