import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { isFree } from '../../src/demo/sockets.ts';
import { PATHS_IN_REPORTS } from '../../src/paths/index.ts';
import { serve } from '../server/http-support.ts';
import { expectHealthy, PATIENT, startDemo } from './demo-support.ts';

const BUNDLE = fileURLToPath(new URL('../../dist/pathprobe.cjs', import.meta.url));

/** `left` gives the files and the agents' ports that are still there. */
async function start(env = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'demo-'));
  const demo = await startDemo(process.execPath, [BUNDLE], { env: { ...process.env, TMPDIR: folder, ...env } });
  onTestFinished(() => demo.stop().then(() => rmSync(folder, { recursive: true })));
  await expectHealthy(demo);
  const { nodes } = JSON.parse(readFileSync(join(folder, readdirSync(folder)[0], 'cp1-host.json'), 'utf8'));
  const ports = nodes.flatMap(({ host, pod }) => [host.httpPort, pod.httpPort]);
  const left = async () => [
    ...readdirSync(folder),
    ...(await Promise.all(ports.map(async (port) => ((await isFree(port)) ? [] : [port])))).flat(),
  ];
  return { ...demo, left };
}

test(
  'it starts healthy, has the agents find a fault and its recovery, and cleans up',
  { timeout: 480_000 },
  async () => {
    const demo = await start({ PATHPROBE_PEERS: 'a setting that is not for the demo' });
    expect(demo.output()).toMatch(new RegExp(`stand-ins.*curl 127.0.0.1:${demo.port}/cluster`, 's'));
    for (const route of ['/v1/report', '/v1/cluster']) {
      const { paths, notChecked } = await demo.get(route);
      const blind = ['service', 'service_hairpin', 'dns_fresh', 'kubelet', 'webhook', 'aggregated_api', 'new_pods'];
      expect(paths.map(({ path }) => path)).toEqual(PATHS_IN_REPORTS);
      expect(paths.filter(({ status }) => status === 'not_checked').map(({ path }) => path)).toEqual(blind);
      expect(notChecked.map(({ path }) => path)).toEqual(expect.arrayContaining(blind));
    }
    expect(demo.output()).toContain('No packet is captured');
    await expect
      .poll(() => demo.get('/v1/cluster'), PATIENT)
      .toMatchObject({
        findings: [{ cause: 'service_proxy_broken', subject: 'cp1', summary: expect.stringContaining('default/shop') }],
      });
    await expect.poll(demo.output, PATIENT).toMatch(/Fault: .*service_proxy_broken.*Mended.*verdict is ok/s);
    await expect
      .poll(() => demo.get('/v1/cluster'), PATIENT)
      .toMatchObject({ status: 'warning', total: 3, findings: [{ cause: 'dns_slow', subject: 'cluster' }] });
    await expect.poll(demo.output, PATIENT).toMatch(/Fault: .*verdict is warning: dns_slow.*Mended.*verdict is ok/s);
    expect(await demo.left()).toHaveLength(7);
    expect(await demo.stop('SIGINT')).toBe(0);
    expect(await demo.left()).toEqual([]);
  },
);

test('killed outright, it leaves nothing behind', { timeout: 200_000 }, async () => {
  const demo = await start();
  await demo.stop('SIGKILL');
  await expect.poll(demo.left, PATIENT).toEqual([]);
});

test('a busy port says how to choose another', async () => {
  const { port, close } = await serve();
  onTestFinished(close);
  const { status, stderr } = spawnSync(process.execPath, [BUNDLE, 'demo', '--port', String(port)], {
    encoding: 'utf8',
    timeout: 30_000,
  });
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringMatching(/in use.*--port/) });
});
