// Wall and CPU time of each command and route, on small and large inputs. All traffic stays on loopback.
//   npm run bench:commands
// It needs Linux and kubectl. A command's CPU includes its kubectl processes; the agent's is all that n1's host
// agent did meanwhile, its probes (at an interval of 1 s) included.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { stringify } from 'yaml';
import { MOST_CHECKS } from '../../src/config/custom-checks.ts';
import { MOST } from '../../src/recording/format.ts';
import { writeCluster } from '../../src/recording/write.ts';
import { inRepo } from '../manifests/helm.ts';
import type { Agent } from '../process/support/agent.ts';
import { listenAt } from '../process/support/stand-ins.ts';
import { World } from '../process/support/world.ts';
import { service, slice } from '../support/fake-api-objects.ts';
import { startFront } from './commands/front.ts';
import { range, type Scene, stage } from './commands/scene.ts';
import { cpuSeconds, memoryOf } from './world/processes.ts';

/** An agent gives the same answer about the cluster for two seconds. */
const CACHE_MS = 2100;
const HTML = { accept: 'text/html' };

const printRow = (...cells: (string | number)[]): void =>
  console.log(`| ${cells.map((cell) => (typeof cell === 'number' ? Math.round(cell) : cell)).join(' | ')} |`);

/** Of the children that have ended, and theirs. /proc counts in hundredths of a second. */
function childrenCpuMs(): number {
  const fields = readFileSync('/proc/self/stat', 'utf8').split(') ')[1]!.split(' ');
  return 10 * (Number(fields[13]) + Number(fields[14]));
}

/** Times one thing after another on one input. */
function stopwatch(world: World, input: string, agent?: Agent, env: Record<string, string> = {}) {
  const agentCpuMs = (): number => (agent ? 1000 * cpuSeconds(agent) : 0);
  async function time(name: string, run: () => Promise<string>): Promise<string> {
    const [at, ownCpu, agentCpu] = [performance.now(), childrenCpuMs(), agentCpuMs()];
    const output = await run();
    const [wall, own] = [performance.now() - at, childrenCpuMs() - ownCpu];
    const ofAgent = agent ? [agentCpuMs() - agentCpu, memoryOf(agent).peak] : ['', ''];
    printRow(name, input, wall, own || '', ...ofAgent);
    return output;
  }
  return {
    route: (path: string, headers = {}) =>
      time(`GET ${path}${headers === HTML ? ', the page' : ''}`, () => agent!.text(path, headers)),
    /** It must end with `code`, or a refusal would pass for speed. */
    command: (name: string, args: string[], code = 0, more = {}) =>
      time(name, async () => {
        const child = spawn(process.execPath, [world.bundle, ...args], {
          env: { PATH: process.env.PATH, HOME: world.folder, ...env, ...more },
          timeout: 90_000,
        });
        const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
        assert.equal(child.exitCode, code, `${name}: ${stdout.slice(0, 1000)}${stderr}`);
        return stdout;
      }),
  };
}

const many = <T>(count: number, make: (index: number) => T): T[] => range(count).map(make);

async function offline(world: World): Promise<void> {
  const on = (input: string) => stopwatch(world, input);
  await on('none').command('--version', ['--version']);
  for (const [checks, nodes] of [
    [3, 3],
    [MOST_CHECKS, 5000],
  ] as const) {
    const custom = many(checks, (index) => ({ name: `web-${index}`, type: 'http', url: `http://127.0.0.1/${index}` }));
    const place = (index: number, network: number) => `127.${network}.${index >> 8}.${index & 255}`;
    const listed = many(nodes, (index) => ({ name: `n${index}`, host: place(index, 1), pod: place(index, 2) }));
    const settings = world.write('settings.yaml', stringify({ custom }));
    const inventory = world.write('inventory.yaml', stringify({ version: 1, nodes: listed }));
    await on(`${checks} checks`).command('validate', ['validate', '--config', settings]);
    await on(`${nodes} nodes`).command('validate', ['validate', '--inventory', inventory]);
  }
  await on('a small recording').command('replay', ['replay', inRepo('test/recordings/vxlan-checksum.json.gz')], 1);
  const packed = readFileSync(inRepo('test/recordings/false-packet-loss.json.gz'));
  const [largest] = JSON.parse(gunzipSync(packed).toString()).recordings;
  const recordings = many(MOST.nodes, (index) => ({ ...largest, node: `n${index}` }));
  const file = world.write('large.json', writeCluster(recordings, []));
  await on(`${MOST.nodes} nodes of ${largest.frames.length} frames`).command('replay', ['replay', file], 1);
}

/** Service shop/cart, whose address and backends all answer. Gives their port. */
async function startShop(world: World, backends: number): Promise<number> {
  const port = world.ports.echoPort;
  const [vip, ...addresses] = many(backends + 1, (index) => world.address('other', index + 1));
  const serve = () => createServer((_, response) => response.end('ok'));
  for (const address of [vip!, ...addresses]) world.keep(await listenAt(serve(), { address, port }));
  const ports = [{ name: 'http', port, protocol: 'TCP' }];
  const endpoints = addresses.map((address, index) => ({ address, pod: `cart-${index}`, node: `n${index + 1}` }));
  world.api.put(
    { kind: 'Namespace', metadata: { name: 'shop' } },
    service('shop', 'cart', [vip], ports),
    slice('shop', 'cart-1', { service: 'cart', ports, endpoints }),
  );
  return port;
}

async function cluster(scene: Scene, KUBECONFIG: string, isOutage: boolean): Promise<void> {
  await scene.enter(isOutage);
  const { world, size, agent } = scene;
  const input = `${size} nodes${isOutage ? `, ${scene.dead.size} dead` : ''}`;
  const { route, command } = stopwatch(world, input, agent, { KUBECONFIG });
  const code = Number(isOutage);

  await route('/');
  await route('/', HTML);
  await route('/metrics');
  await route('/history', HTML);
  await sleep(CACHE_MS);
  const { asked, findings } = JSON.parse(await route('/v1/cluster'));
  // These two, and the history's page, only show the answer before them again.
  await route('/cluster');
  await route('/cluster', HTML);
  await route('/v1/cluster/history');
  await route('/cluster/history', HTML);
  await sleep(CACHE_MS);
  await command('status', ['status'], code);
  await command('history', ['history']);
  await command('status NODE', ['status', isOutage ? findings[0].subject : 'n1'], code);
  await sleep(CACHE_MS);
  await command('record', ['record', '-o', join(world.folder, `${input}.json.gz`)]);
  if (!isOutage) {
    const job = { ...world.seats[1]!, pod: 'job', addresses: [world.address('other', 200)] };
    await command('check', ['check', ...world.flagsFor(job)], 0, world.env);
    const backends = Math.min(size, 100);
    const port = await startShop(world, backends);
    await command(`trace, ${backends} backends`, ['trace', `shop/cart:${port}`]);
    if (size < 100) await command('trace URL', ['trace', `http://${world.address('other', 1)}:${port}/`]);
  }
  notes.push(`With ${input}, /cluster asked ${asked}.`);
}

const notes: string[] = [];
printRow('What', 'Input', 'Wall, ms', "Command's CPU, ms", "Agent's CPU, ms", "Agent's peak RSS so far, MiB");
console.log('|---|---|--:|--:|--:|--:|');
await World.run({}, async (world) => {
  // A new agent of a large cluster has no verdict for half a minute, which the small inputs fill.
  const large = await stage(world, 500);
  await offline(world);
  await World.run({}, async (other) => {
    const small = await stage(other, 4);
    await cluster(small, await startFront(small), false);
  });
  const kubeconfig = await startFront(large);
  for (const isOutage of [false, true]) await cluster(large, kubeconfig, isOutage);
});
console.log(['', ...notes, `Node ${process.version}, ${Math.round(process.uptime())} s in all.`].join('\n'));
