// Starts the bundle in several ways, and prints how many packet sockets each agent holds.
import { spawn, type ChildProcess } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { unlessThrown } from '../../src/util/errors.ts';
import { poll } from '../bench/world/processes.ts';
import { isSealed } from '../process/support/sealed.ts';
import { shell } from './namespaces.ts';

if (!isSealed()) throw new Error('packets are captured only in a sealed namespace');
const BUNDLE = fileURLToPath(new URL('../../dist/pathprobe.cjs', import.meta.url));
shell('ip route add local 10.0.0.0/8 dev lo');
const dir = mkdtempSync(join(tmpdir(), 'pathprobe-capture-'));
const [settings, inventory] = [join(dir, 'settings.yaml'), join(dir, 'inventory.yaml')];
writeFileSync(settings, 'disable: []');
writeFileSync(inventory, 'nodes: [{ name: n1, host: 10.0.0.1 }]');
shell(`chmod -R a+rX ${dir}`);

function packetSockets({ pid }: ChildProcess): number {
  const inodes = readFileSync('/proc/net/packet', 'utf8')
    .split('\n')
    .map((line) => `socket:[${line.trim().split(/\s+/).at(-1)}]`);
  return readdirSync(`/proc/${pid}/fd`).filter((fd) =>
    inodes.includes(unlessThrown(() => readlinkSync(`/proc/${pid}/fd/${fd}`)) ?? ''),
  ).length;
}

const IN_CLUSTER = { KUBERNETES_SERVICE_HOST: '10.96.0.1' };
let started = 0;

async function run(env: Record<string, string>, ...flags: string[]): Promise<ChildProcess> {
  const port = 9000 + 2 * started++;
  const own = ['--node-name=n1', `--http-port=${port}`, `--echo-port=${port + 1}`, '--run-as=65532:65532'];
  const agent = spawn(process.execPath, [BUNDLE, 'run', ...own, ...flags], {
    env: {
      PATHPROBE_POD_IPS: '10.0.0.1',
      PATHPROBE_CONFIG: settings,
      PATHPROBE_RESOLV_CONF: '/dev/null',
      PATHPROBE_SERVICE_ACCOUNT_DIR: dir,
      ...env,
    },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  let log = '';
  agent.stdout.on('data', (chunk) => (log += chunk));
  if (!(await poll(30, () => log.includes('"started"')))) throw new Error(`the agent did not start: ${log}`);
  return agent;
}

const host = await run(IN_CLUSTER);
const counts = {
  host: packetSockets(host),
  pod: packetSockets(await run(IN_CLUSTER, '--variant=pod')),
  disabled: packetSockets(await run(IN_CLUSTER, '--disable=workloads')),
  onLoopback: packetSockets(await run({ ...IN_CLUSTER, PATHPROBE_POD_IPS: '127.0.0.1' })),
  outsideCluster: packetSockets(await run({}, `--inventory=${inventory}`)),
};
writeFileSync(settings, 'disable: [workloads]');
host.kill('SIGHUP');
await poll(20, () => packetSockets(host) === 0);
rmSync(dir, { recursive: true });
process.stdout.write(JSON.stringify({ ...counts, afterReload: packetSockets(host) }), () => process.exit());
