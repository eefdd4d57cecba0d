// What every imitation of a real network must show. Each has a file of its own, since each file starts a lab.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  clusterVerdict,
  eventually,
  getJson,
  installChart,
  isOwnProbe,
  NODES,
  scrapeAll,
  startLab,
  stopLab,
  where,
  whileOn,
} from './lab.ts';
import { staysQuiet } from './quiet.ts';
import { diagnosed, healthy, replay } from './replay.ts';
import { scenarioOf } from './scenarios.ts';
import { noisyWorkloadsAreSeen } from './seen.ts';
import { restartAgents } from './settings.ts';

const QUIET_MS = 300_000;
/** The lab has no link to the outside. */
const NO_UPSTREAM = 'dns_upstream udp ipv4';

/** A scenario of the default lab, with what must be said on this network instead. */
export const onThisNetwork = (name, more = {}) => ({ ...scenarioOf(name), ...more });

export const notCheckedIn = ({ notChecked }) =>
  [...new Set(notChecked.map(({ path, protocol, family }) => `${path} ${protocol} ${family}`))].sort();

/** `unfitting` matches advice that belongs to another kind of network. */
export function profileSuite({ env, platform, notChecked = [], unfitting, scenarios }) {
  beforeAll(async () => {
    await startLab(env);
    await installChart();
  });
  afterAll(stopLab);

  test('every ratio is 1 and nothing is found for five minutes, with applications running, through a rollout', async () => {
    await healthy();
    await staysQuiet(() =>
      whileOn(['healthy-noisy-workloads'], async () => {
        await Promise.all([sleep(QUIET_MS), sleep(QUIET_MS / 3).then(restartAgents)]);
        await noisyWorkloadsAreSeen();
      }),
    );
    const series = await scrapeAll();
    const ratios = where(series, { name: ['pathprobe_success_ratio', 'pathprobe_target_success_ratio'] });
    expect(ratios.filter(isOwnProbe).filter(({ value }) => value !== 1)).toEqual([]);
    for (const path of ['service_vip', 'api_endpoint', 'node_ip', 'pod', 'dns', 'dns_endpoint', 'mtu'])
      expect(where(ratios, { name: 'pathprobe_success_ratio', family: 'ipv4', path }), path).toHaveLength(10);
  });

  test('every node knows its platform, and the verdict says what is not checked', () =>
    eventually(async () => {
      for (const node of NODES) expect((await getJson(node, '/v1/report')).platform).toEqual(platform);
      expect(notCheckedIn(await clusterVerdict())).toEqual([NO_UPSTREAM, ...notChecked]);
    }));

  test.each(scenarios)('$fault is named $cause, with advice that fits', (scenario) =>
    replay(scenario, async () => {
      const findings = await diagnosed({ ...scenario, subjects: await scenario.subjects() });
      expect(JSON.stringify(findings.map(({ summary, next }) => [summary, next]))).not.toMatch(unfitting);
    }),
  );
}
