import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { statusCommand } from '../../src/cli/status.ts';
import {
  applicationFinding,
  cluster,
  finding,
  outageCluster,
  outageReport,
  report,
  teamsCluster,
} from '../views/samples.ts';
import { captureOutput, startApi, TOKEN } from './status-api.ts';

let folder;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'status-'));
  const script = fileURLToPath(new URL('stand-in-kubectl.js', import.meta.url));
  writeFileSync(join(folder, 'kubectl'), `#!/bin/sh\nexec '${process.execPath}' '${script}' "$@"\n`, { mode: 0o755 });
  vi.stubEnv('PATH', folder).stubEnv('STAND_IN_LOG', join(folder, 'log'));
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

async function status(args, agents, options) {
  const { port, urls } = await startApi(agents, options);
  vi.stubEnv('STAND_IN_PORT', String(port));
  const output = captureOutput();
  const code = await statusCommand(args);
  const calls = readFileSync(join(folder, 'log'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  return { code, ...output, urls, calls };
}

const saying = (node, verdict, variant = 'host') => ({ node, variant, api: { cluster: async () => verdict } });
const alone = (fields) => cluster({ silent: [1, 2, 3, 4], ...fields });

test('a healthy cluster is 0, and kubectl gets the flags', async () => {
  const result = await status(['-n=net', '--context', 'a b;c', '--kubeconfig=/k'], [saying('cp1', cluster())], {
    namespace: 'net',
  });
  expect(result).toMatchObject({ code: 0, stdout: expect.stringMatching(/^OK +cluster of 5 nodes/), stderr: '' });
  for (const { args } of result.calls) expect(args.slice(0, 2)).toEqual(['--context=a b;c', '--kubeconfig=/k']);
});

test('a critical finding is 1, also as JSON', async () => {
  const { code, stdout } = await status(['--json'], [saying('cp1', outageCluster())]);
  expect([code, JSON.parse(stdout)]).toEqual([1, outageCluster()]);
});

test('it gets past agents that are dead or hang, to the other variant', async () => {
  const agents = [
    { node: 'cp1', variant: 'host', hangs: true },
    { node: 'cp2', variant: 'host' },
    saying('cp1', cluster(), 'pod'),
  ];
  expect((await status([], agents)).code).toBe(0);
});

test('it lists a large cluster only until it has ready agents', async () => {
  const agents = Array.from({ length: 5000 }, (_, n) =>
    n === 40 ? saying('n40', cluster()) : { node: `n${n}`, variant: 'host', ready: false },
  );
  const { code, urls } = await status([], agents);
  expect(code).toBe(0);
  expect(urls.filter((url) => url.includes('limit=30'))).toHaveLength(3);
});

test.each([
  ['is cut off', alone({ status: 'failing', findings: [finding({ subject: 'cp2' })] })],
  ['knows only itself', cluster({ size: 1 })],
])('an agent that %s does not speak for the cluster', async (_, own) => {
  const { stdout } = await status(['--json'], [saying('w2', own), saying('cp1', outageCluster())]);
  expect(JSON.parse(stdout)).toEqual(outageCluster());
});

test('nor is its word enough that all is well', async () => {
  expect((await status(['--wait', '0'], [saying('w2', alone())])).code).toBe(2);
});

test.each([
  ['no agent runs', [], /no pathprobe agent is running in the namespace pathprobe.*--agent-namespace/],
  ['none answers', [{ node: 'cp1', variant: 'host' }], /host-cp1: .*no route to host/],
  ['the answer is something else', [saying('cp1', { hello: 1 })], /not a pathprobe report/],
])('it cannot tell when %s', async (_, agents, why) => {
  expect(await status([], agents)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(why) });
});

test('without kubectl it says so, and does not wait', async () => {
  rmSync(join(folder, 'kubectl'));
  const output = captureOutput();
  expect(await statusCommand(['--wait', '1h'])).toBe(2);
  expect(output.stderr).toContain('kubectl is not on the PATH');
});

test('a node gives its own report', async () => {
  const agents = [
    { node: 'w1', variant: 'host', api: { report: async () => report() } },
    { node: 'cp1', variant: 'pod', api: { report: async () => outageReport() } },
  ];
  expect(await status(['node/cp1'], agents)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^FAILING +node cp1/),
  });
});

test('of a dead node, it tells what the others say', async () => {
  const result = await status(['w2'], [saying('cp1', outageCluster()), { node: 'w2', variant: 'host', ready: false }]);
  expect(result).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/node_unreachable: node w2.*did not answer/s),
  });
});

// The stand-in kubectl has no deadline, so waiting for the node would outlast the test.
test('it stops waiting for a silent node once the others say that it is down', { timeout: 45_000 }, async () => {
  const result = await status(['w2'], [saying('cp1', outageCluster()), { node: 'w2', variant: 'host', hangs: true }]);
  expect(result).toMatchObject({ code: 1, stdout: expect.stringContaining('did not answer') });
  await allEnded(result.calls);
});

test('but it keeps what one of its agents has said', { timeout: 45_000 }, async () => {
  const own = { ...report(), node: 'w2', missing: [{ variant: 'pod', why: 'it hangs' }] };
  const agents = [
    saying('cp1', outageCluster()),
    { node: 'w2', variant: 'host', api: { report: async () => own } },
    { node: 'w2', variant: 'pod', hangs: true },
  ];
  expect(JSON.parse((await status(['w2', '--json'], agents)).stdout).missing).toEqual(own.missing);
});

test('kubectl first runs alone, so that a credential plugin asks for one login', async () => {
  const log = join(folder, 'log');
  writeFileSync(
    join(folder, 'kubectl'),
    `#!/bin/sh\necho start >>'${log}'; /bin/sleep 0.3; echo end >>'${log}'; echo {}`,
  );
  captureOutput();
  await statusCommand(['--agent-namespace=net']);
  expect(readFileSync(log, 'utf8')).toBe('start\nend\nstart\nend\n');
});

test('a node that does not exist is 2', async () => {
  expect(await status(['w9'], [saying('cp1', outageCluster())])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('a node named w9'),
  });
});

test("the token comes from the pod's Secret, shows nowhere, and leaves no proxy behind", async () => {
  const result = await status([], [saying('cp1', cluster())], { guarded: true });
  expect(result.code).toBe(0);
  expect(JSON.stringify(result)).not.toContain(TOKEN);
  const proxy = result.calls.find(({ args }) => args.includes('proxy'));
  expect(existsSync(dirname(proxy.args[1].split('=')[1]))).toBe(false);
  await vi.waitFor(() => expect(() => process.kill(proxy.pid, 0)).toThrow(), 20_000);
});

test('who may not read the Secret is told of --token-file, which works', async () => {
  const options = { guarded: true, secretReadable: false };
  expect(await status([], [saying('cp1', cluster())], options)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/Secret guard.*--token-file/),
  });
  writeFileSync(join(folder, 'token'), `${TOKEN}\r\n`);
  expect((await status(['--token-file', join(folder, 'token')], [saying('cp1', cluster())], options)).code).toBe(0);
});

const forwards = (calls) => calls.filter(({ args }) => args.includes('port-forward'));
const allEnded = (calls) =>
  vi.waitFor(() => {
    for (const { pid } of calls) expect(() => process.kill(pid, 0)).toThrow();
  }, 20_000);

test.each([false, true])('a proxy that hangs gives way to port-forward (token: %s)', async (guarded) => {
  const options = { proxy: 'hangs', guarded, namespace: 'net' };
  const start = performance.now();
  const result = await status(['-n=net', '--context=mine'], [saying('cp1', outageCluster())], options);
  expect(result.code).toBe(1);
  // The proxy's own timeout.
  expect(performance.now() - start).toBeLessThan(10_000);
  expect(forwards(result.calls).map(({ args }) => args)).toEqual([
    ['--context=mine', 'port-forward', '--namespace=net', '--address=127.0.0.1', 'pod/host-cp1', ':9999'],
  ]);
  expect(JSON.stringify(result)).not.toContain(TOKEN);
  await allEnded(result.calls);
});

test('once port-forward has worked, a wait goes on with it', async () => {
  const verdicts = [outageCluster(), cluster()];
  const agent = { node: 'cp1', variant: 'host', api: { cluster: async () => verdicts.shift() ?? cluster() } };
  const { code, urls } = await status(['--wait', '50s'], [agent], { proxy: 'refused' });
  expect(code).toBe(0);
  const ways = urls.flatMap((url) => /proxy|portforward/.exec(url) ?? []);
  expect(ways.slice(0, 3)).toEqual(['proxy', 'portforward', 'portforward']);
});

test.each([
  ['refused', /host-cp1: pod proxy: .*i\/o timeout; port-forward: .*cannot create resource pods\/portforward/],
  ['hangs', /host-cp1: pod proxy: .*i\/o timeout; port-forward: no answer within 10 s/],
])('when port-forward fails too (%s), it gives both reasons', async (forward, why) => {
  const result = await status([], [saying('cp1', cluster())], { proxy: 'refused', forward });
  expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(why) });
  await allEnded(result.calls);
});

test("an agent's own refusal is given as it is", async () => {
  writeFileSync(join(folder, 'token'), 'wrong');
  const args = ['--token-file', join(folder, 'token')];
  const { code, stderr } = await status(args, [saying('cp1', cluster())], { guarded: true, proxy: 'refused' });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/host-cp1: HTTP 401/)]);
});

test.each([
  [['--wait', '5'], /--wait is "5".*5m/],
  [['--jsno'], /--jsno.*--help/],
  [['a', 'b'], /one NODE/],
  [['w1,x=y'], /Kubernetes name/],
  [['-n', '../x'], /Kubernetes name/],
  [['--token-file', '/nonexistent'], /cannot read/],
])('%j is refused', async (args, message) => {
  await expect(statusCommand(args)).rejects.toThrow(message);
});

test('--help gives the exit codes', async () => {
  const output = captureOutput();
  expect(await statusCommand(['--help'])).toBe(0);
  expect(output.stdout).toContain('2 cannot tell');
});

test.each([
  ['may read the ServiceAccount', { forward: 'refused' }, true],
  ['may forward a port', { accountReadable: false }, true],
  ['may only use the pod proxy', { accountReadable: false, forward: 'refused' }, false],
])("a user who %s is shown a check's address, or told how to see it", async (_, rights, seesAll) => {
  const line = 'custom orders (db.example.com), tcp from pod: the last 3 failed';
  const verdict = cluster({ status: 'failing', findings: [finding({ evidence: [line], restricted: [line] })] });
  const { code, stdout, urls } = await status([], [saying('cp1', verdict)], rights);
  expect([code, stdout.includes('db.example.com'), /left out/.test(stdout)]).toEqual([1, seesAll, !seesAll]);
  expect(urls.join()).not.toContain('the-uid');
});

const sampleOf = (nodes, fields) =>
  teamsCluster({ complete: false, size: 2, total: 6, name: (n) => nodes[n], ...fields });

test("a namespace's finding that the first sample lacks is found in another", async () => {
  const findings = [applicationFinding('shop/service/web')];
  const agents = [saying('a', sampleOf('ab')), saying('c', sampleOf('cd')), saying('e', sampleOf('ef', { findings }))];
  expect(await status(['-nshop'], agents)).toMatchObject({ code: 1, stdout: expect.stringContaining('no ready') });
});

test('while samples may lack one, it says so at once', async () => {
  const { code, stderr } = await status(['-nshop'], [saying('a', sampleOf('ab')), saying('c', sampleOf('cd'))]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^pathprobe: cannot tell: .*may have findings/)]);
});
