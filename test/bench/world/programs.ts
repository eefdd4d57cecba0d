import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { LAB_HOME, ROOT } from '../../cluster/lab.ts';
import { nodeFlagsIn } from '../../process/support/program.ts';
import { buildBundle } from '../../support/released.ts';

export const NODE = join(LAB_HOME, 'node/bin/node');
export const ETCD = join(LAB_HOME, 'tools/bin/etcd');
export const API_SERVER = join(LAB_HOME, 'tools/bin/kube-apiserver');
export const BLACKBOX = 'prometheus-blackbox-exporter';

/** How an agent is started: what the image does, outside a container. */
export interface Image {
  command: string[];
  env: Record<string, string>;
}

const onPath = (program: string): boolean => spawnSync('sh', ['-c', `command -v ${program}`]).status === 0;

/** What is lacking, each with the command that installs it. */
export function missing(withBlackbox: boolean): string[] {
  const lacks: [boolean, string][] = [
    [process.platform !== 'linux' || process.getuid?.() !== 0, 'root on Linux, to make network namespaces'],
    [![NODE, ETCD, API_SERVER].every(existsSync), 'Node 24, etcd and kube-apiserver: test/lab/cluster install'],
    [!['ip', 'nft', 'unshare'].every(onPath), 'ip, nft and unshare: apt-get install iproute2 nftables util-linux'],
    [!['g++', 'make', 'python3'].every(onPath), 'a compiler for raw-socket: apt-get install g++ make python3'],
    [withBlackbox && !onPath(BLACKBOX), `blackbox_exporter: apt-get install ${BLACKBOX}`],
  ];
  return lacks.filter(([absent]) => absent).map(([, what]) => what);
}

/** The checkout's raw-socket is built for whichever Node ran `npm ci`. This one is built once, for the image's. */
function modulesForImage(): string {
  const home = join(LAB_HOME, 'bench');
  const modules = join(home, 'node_modules');
  for (const name of ['koffi', '@koromix'])
    cpSync(join(ROOT, 'node_modules', name), join(modules, name), { recursive: true });
  if (spawnSync(NODE, ['-e', 'require("raw-socket")'], { cwd: home }).status === 0) return modules;
  for (const name of ['raw-socket', 'nan'])
    cpSync(join(ROOT, 'node_modules', name), join(modules, name), { recursive: true });
  const gyp = join(LAB_HOME, 'node/lib/node_modules/npm/node_modules/node-gyp/bin/node-gyp.js');
  // npm's own variables would win over the flag. This Node keeps libuv's headers apart from its own.
  const env = { PATH: process.env.PATH, CPATH: join(LAB_HOME, 'node/include') };
  execFileSync(NODE, [gyp, 'rebuild', `--nodedir=${join(LAB_HOME, 'node')}`], {
    cwd: join(modules, 'raw-socket'),
    env,
    stdio: 'pipe',
  });
  execFileSync(NODE, ['-e', 'require("raw-socket")'], { cwd: home });
  return modules;
}

/** Builds the bundle of `tree` into `dir`, and takes Node's flags and variables from its Dockerfile. */
export function buildImage(tree: string, dir: string): Image {
  mkdirSync(dir, { recursive: true });
  const bundle = buildBundle(tree, join(dir, 'pathprobe.cjs'));
  symlinkSync(modulesForImage(), join(dir, 'node_modules'));
  const dockerfile = readFileSync(join(tree, 'Dockerfile'), 'utf8');
  const env = Object.fromEntries(
    [...dockerfile.matchAll(/^ENV (?!PATH=)(\w+)=(\S+)$/gm)].map(([, name, value]) => [name!, value!]),
  );
  return { command: [NODE, ...nodeFlagsIn(dockerfile), bundle], env };
}

export const versionOf = (program: string): string => {
  const { stdout, stderr } = spawnSync(program, ['--version'], { encoding: 'utf8' });
  return /\d+\.\d+\.\d+/.exec(`${stdout}${stderr}`)?.[0] ?? 'absent';
};
