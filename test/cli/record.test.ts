import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { recordCommand } from '../../src/cli/record.ts';
import { openRecording } from '../../src/recording/open.ts';
import { calmDocument } from '../recording/samples.ts';
import { ask, serve } from '../server/http-support.ts';
import { cluster, finding } from '../views/samples.ts';
import { captureOutput, startApi, TOKEN } from './status-api.ts';

let folder, file;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'record-'));
  file = join(folder, 'out.json.gz');
  const script = fileURLToPath(new URL('stand-in-kubectl.js', import.meta.url));
  writeFileSync(join(folder, 'kubectl'), `#!/bin/sh\nexec '${process.execPath}' '${script}' "$@"\n`, { mode: 0o755 });
  vi.stubEnv('PATH', folder).stubEnv('STAND_IN_LOG', join(folder, 'log'));
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

async function record(args, agents, options) {
  const { port } = await startApi(agents, options);
  vi.stubEnv('STAND_IN_PORT', String(port));
  const output = captureOutput();
  return { code: await recordCommand(args), ...output };
}

function agent(node, variant = 'host', verdict = cluster()) {
  const recording = () => Buffer.from(JSON.stringify({ ...calmDocument(), node, variant }));
  return { node, variant, api: { recording, cluster: async () => verdict } };
}

test('it takes one agent of each node, the host first, and keeps who did not answer', async () => {
  const dead = (node) => ({ node, variant: 'host' });
  const agents = [agent('w1'), agent('w1', 'pod'), dead('w2'), agent('w2', 'pod'), dead('w3')];
  const { code, stderr } = await record(['-o', file], agents);
  expect(code).toBe(0);
  expect(stderr).toMatch(/w3 gave no recording: .*no route to host\nRecorded 2 nodes/);
  expect(await openRecording(file)).toMatchObject({
    recordings: [
      { node: 'w1', variant: 'host' },
      { node: 'w2', variant: 'pod' },
    ],
    missing: [{ node: 'w3' }],
  });
});

test('in a large cluster it takes the nodes of findings first', async () => {
  const findings = [finding({ subject: 'n38,n39', subjectKind: 'link', seenBy: ['n37'] })];
  const verdict = { ...cluster({ status: 'failing', findings }), total: 40 };
  const agents = Array.from({ length: 40 }, (_, n) => agent(`n${n}`, 'host', verdict));
  const { stdout, stderr } = await record(['-o', '-'], agents, { guarded: true });
  const nodes = JSON.parse(stdout).recordings.map(({ node }) => node);
  expect([nodes.slice(0, 4), nodes.length]).toEqual([['n38', 'n39', 'n37', 'n0'], 12]);
  expect(stderr).toContain('Taking 12 of 40 nodes');
  const log = readFileSync(join(folder, 'log'), 'utf8');
  expect(stdout + log).not.toContain(TOKEN);
  expect('/pods/a:1/proxy/v1/recording').toMatch(new RegExp(/--accept-paths=([^"]+)/.exec(log)[1]));
});

test('it takes only the nodes that are named', async () => {
  const { stdout } = await record(['node/w2', 'w9', '-o=-'], [agent('w1'), agent('w2')]);
  expect(JSON.parse(stdout)).toMatchObject({ recordings: [{ node: 'w2' }], missing: [{ node: 'w9' }] });
});

test('it writes nothing if no node answers, and overwrites nothing', async () => {
  await expect(record(['w1', '-o', file], [{ node: 'w1', variant: 'host' }])).rejects.toThrow('nothing was written');
  expect(existsSync(file)).toBe(false);
  writeFileSync(file, 'mine');
  await expect(recordCommand(['-o', file])).rejects.toThrow('exists already');
});

test('the route needs the token', async () => {
  const { port, close } = await serve(agent('w1').api, { token: () => TOKEN });
  expect((await ask(port, '/v1/recording')).status).toBe(401);
  await close();
});

test('where the pod proxy hangs, it records through port-forward', async () => {
  const { code, stderr } = await record(['-o', file], [agent('w1'), agent('w2')], { proxy: 'hangs' });
  expect([code, stderr]).toEqual([0, expect.stringContaining('Recorded 2 nodes')]);
});

test('it waits for the agents of all nodes that findings name together', async () => {
  const dead = Array.from({ length: 7 }, (_, n) =>
    ['host', 'pod'].map((variant) => ({ node: `d${n}`, variant, hangs: true })),
  ).flat();
  const findings = dead.map(({ node }) => finding({ subject: node }));
  const verdict = { ...cluster({ status: 'failing', findings }), total: 8 };
  const { port, urls, hangUp } = await startApi([agent('w1', 'host', verdict), ...dead]);
  vi.stubEnv('STAND_IN_PORT', String(port));
  const asked = () => new Set(urls.flatMap((url) => /\/pods\/(\w+-d\d):/.exec(url)?.[1] ?? []));
  const output = captureOutput();
  const ended = recordCommand(['-o', file]);
  // The stand-in kubectl has no deadline, so none of these requests ends by itself.
  await expect.poll(() => asked().size, { timeout: 40_000 }).toBe(dead.length);
  hangUp();
  expect(await ended).toBe(0);
  expect(output.stderr.match(/gave no recording/g)).toHaveLength(7);
});
