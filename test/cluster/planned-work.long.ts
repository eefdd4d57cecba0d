import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from 'vitest';
import {
  agentPods,
  clusterVerdict,
  curlOn,
  eventually,
  fault,
  inLab,
  kubectl,
  NODES,
  scrapeAll,
  where,
} from './lab.ts';
import { staysQuiet } from './quiet.ts';
import { diagnosed, healthy, raisedSince } from './replay.ts';
import { withLab } from './with-lab.ts';

withLab();
beforeAll(() => healthy());

describe('no reason to wake anyone', () => {
  test('an agent paused for 10 s while one API server restarts cleanly', async () => {
    const since = new Date().toISOString();
    const faults = ['api-server-stopped', 'agent-paused'];
    for (const name of faults) await fault(name, 'on');
    await sleep(10_000);
    for (const name of faults) await fault(name, 'off');
    await eventually(() =>
      inLab('kubectl', '--server=https://10.240.0.13', '--tls-server-name=kubernetes', 'get', '--raw', '/readyz'),
    );
    await healthy();
    const expected = ({ cause, subject, severity }) =>
      severity === 'warning' &&
      (cause === 'agent_unresponsive' ? subject === 'w2' : cause.startsWith('api_server_') && subject === 'cp3');
    expect((await raisedSince(since)).filter((finding) => !expected(finding))).toEqual([]);
    const paused = (await agentPods()).find(({ node, variant }) => node === 'w2' && variant === 'pod');
    const { findings } = JSON.parse(await curlOn('w2', `http://${paused.address}:9473/v1/history`));
    expect(findings.filter((finding) => finding.start >= since && !expected(finding))).toEqual([]);
  });

  test('a node that is drained, switched off and deleted', async () => {
    const rest = NODES.filter((node) => node !== 'w2');
    await staysQuiet(() => kubectl('drain', 'w2', '--ignore-daemonsets'));
    const since = new Date().toISOString();
    await fault('kubelet-stopped', 'on');
    await fault('node-cut-off', 'on');
    await diagnosed({ cause: 'node_unreachable', severity: 'warning', subjects: ['w2'] });
    await kubectl('delete', 'node', 'w2');
    await healthy(rest);
    expect((await raisedSince(since, rest)).filter(({ severity }) => severity === 'critical')).toEqual([]);
    expect((await clusterVerdict()).total).toBe(4);
    expect(where(await scrapeAll((await agentPods()).filter(({ node }) => node !== 'w2')), { target: 'w2' })).toEqual(
      [],
    );
  });
});
