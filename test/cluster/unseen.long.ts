import { afterAll, beforeAll, expect, test } from 'vitest';
import { applyManifest, clusterVerdict, curlOn, eventually, fault, kubectl, startLab, stopLab } from './lab.ts';
import { healthy } from './replay.ts';
import { UNSEEN } from './scenarios.ts';
import { restartAgents } from './settings.ts';
import { replayUnseen } from './unseen.ts';

// Faults that small, fresh flows between the agents do not meet, on the default lab.

beforeAll(async () => {
  await startLab();
  for (const name of ['with-outside-server', 'with-node-port']) await fault(name, 'on');
  await applyManifest({
    custom: [{ name: 'outside', type: 'tcp', host: '10.242.0.1', port: 8080 }],
    services: ['default/shop:80'],
  });
});
afterAll(stopLab);

const alsoDuring = {
  async 'node-stalls'() {
    expect(await curlOn('w1', 'http://127.0.0.1:9473/')).toMatch(
      /^SLOW .*\n(.+\n)*node_ip +w2 .*\n +\w+: \d+ of \d+ recent probes took up to/m,
    );
  },
};

test.each(UNSEEN)('$fault is named $cause', (scenario) => replayUnseen(scenario, alsoDuring[scenario.fault]), 900_000);

test('with a narrower role, what it cannot read is not checked, and that is no finding', async () => {
  const { rules } = JSON.parse(await kubectl('get', 'clusterrole', 'pathprobe', '-o', 'json'));
  const narrower = rules
    .filter(({ resources }) => ['nodes', 'endpointslices', 'services', 'daemonsets'].includes(resources[0]))
    .map((rule) => (rule.resources[0] === 'services' ? { ...rule, verbs: ['get'] } : rule));
  await kubectl('patch', 'clusterrole', 'pathprobe', '--type=merge', '-p', JSON.stringify({ rules: narrower }));
  await restartAgents();
  await eventually(async () => {
    const forbidden = (await clusterVerdict()).notChecked.filter(({ reason }) => reason === 'forbidden');
    const paths = [...new Set(forbidden.map(({ path }) => path))];
    expect(paths.sort()).toEqual(['aggregated_api', 'application', 'dns_fresh', 'new_pods', 'webhook']);
    expect(new Set(forbidden.map(({ path, message }) => `${path} ${message}`)).size).toBe(forbidden.length);
  });
  await healthy();
});
