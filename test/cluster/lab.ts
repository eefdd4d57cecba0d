import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseAllDocuments } from 'yaml';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CLUSTER = join(ROOT, 'test/lab/cluster');
export const LAB_HOME =
  process.env.LAB_HOME ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'pathprobe-cluster');
export const NODES = ['cp1', 'cp2', 'cp3', 'w1', 'w2'];
export const CONTROL_PLANE = NODES.slice(0, 3);
const IMAGE = 'docker.io/library/pathprobe:0.3.0';

export const addressOf = (node) => `10.240.0.1${NODES.indexOf(node) + 1}`;

/** Never rejects: the exit code is part of the result. */
export const attempt = (file, args, { env = {}, input = '' } = {}) =>
  new Promise((resolve) => {
    const child = execFile(
      file,
      args,
      { cwd: ROOT, env: { ...process.env, ...env }, maxBuffer: 64 << 20 },
      (error, stdout, stderr) => resolve({ code: error ? (error.code ?? -1) : 0, stdout, stderr }),
    );
    child.stdin.on('error', () => {}).end(input);
  });

export async function run(file, args, options = {}) {
  const { code, stdout, stderr } = await attempt(file, args, options);
  if (code !== 0)
    throw new Error(`${[file, ...args].join(' ')} exited with ${code}:\n${stdout.slice(-2000)}${stderr.slice(-2000)}`);
  return stdout;
}

export const inLab = (...command) => run(CLUSTER, ['exec', ...command]);
export const kubectl = (...args) => inLab('kubectl', ...args);
export const fault = (name, state, env = {}) => run(join(ROOT, 'test/lab/fault'), [name, state], { env });

export async function whileOn(names, action) {
  for (const name of names) await fault(name, 'on');
  try {
    await action();
  } finally {
    for (const name of names.toReversed()) await fault(name, 'off');
  }
}

/** From the node's own namespace, which works however broken the network is. */
export const curlOn = (node, url) => run(CLUSTER, ['node', node, 'curl', '-sS', '-m', '10', url]);
export const getJson = async (node, route) => JSON.parse(await curlOn(node, `http://127.0.0.1:9473${route}`));
/** The checks of both agents of these nodes, as their reports have them. */
export const checksOn = async (nodes) =>
  (await Promise.all(nodes.map((node) => getJson(node, '/v1/report'))))
    .flatMap(({ agents }) => agents)
    .flatMap(({ checks }) => checks);
export const clusterVerdict = () => getJson('cp1', '/v1/cluster');

/** Polls until `check` stops throwing. */
export async function eventually(check, timeoutMs = 120_000, pauseMs = 700) {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
    await sleep(pauseMs);
  }
}

export async function startLab(env = {}) {
  if (process.getuid() !== 0) throw new Error('the lab needs root, for its namespaces');
  await run(CLUSTER, ['up'], { env });
  await run(CLUSTER, ['build', ROOT, IMAGE]);
}

export const stopLab = () => run(CLUSTER, ['down']);

export async function rolledOut() {
  for (const variant of ['host', 'pod'])
    await kubectl('-n', 'pathprobe', 'rollout', 'status', `daemonset/pathprobe-${variant}`, '--timeout=240s');
}

/** The plain manifest. `settings` take the place of its own, which saves a restart. */
export async function applyManifest(settings = undefined) {
  let input = readFileSync(join(ROOT, 'manifests/pathprobe.yaml'), 'utf8');
  if (settings) {
    const items = parseAllDocuments(input).map((document) => document.toJS());
    items.find(({ kind }) => kind === 'ConfigMap').data['settings.yaml'] = JSON.stringify(settings);
    input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  }
  await run(CLUSTER, ['exec', 'kubectl', 'apply', '-f', '-'], { input });
  await rolledOut();
}

export async function installChart(...flags) {
  await kubectl('create', 'namespace', 'pathprobe');
  await kubectl('label', 'namespace', 'pathprobe', 'pod-security.kubernetes.io/enforce=privileged');
  await inLab('helm', 'install', 'pathprobe', 'manifests/chart', '-n', 'pathprobe', '--wait', ...flags);
}

export async function upgradeChart(...flags) {
  await inLab('helm', 'upgrade', 'pathprobe', 'manifests/chart', '-n', 'pathprobe', '--reuse-values', ...flags);
  await rolledOut();
}

/** Those that run. Without a CNI, a stopped pod cannot be torn down and keeps its address. */
export async function agentPods() {
  const { items } = JSON.parse(
    await kubectl('-n', 'pathprobe', 'get', 'pods', '-l', 'app.kubernetes.io/name=pathprobe', '-o', 'json'),
  );
  return items
    .filter(({ status }) => status.podIP && status.containerStatuses?.[0].state.running)
    .map(({ metadata, spec, status }) => ({
      name: metadata.name,
      node: spec.nodeName,
      variant: metadata.labels['app.kubernetes.io/component'],
      address: status.podIP,
    }));
}

export const scrapeText = (pod) => curlOn(pod.node, `http://${pod.address}:9473/metrics`);

/** One flat object for each series: its name, its value and its labels. */
export async function scrape(pod) {
  return [...(await scrapeText(pod)).matchAll(/^(\w+)\{(.*)\} (\S+)$/gm)].map(([, name, labels, value]) => ({
    name,
    value: Number(value),
    ...Object.fromEntries([...labels.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g)].map(([, key, text]) => [key, text])),
  }));
}

export const scrapeAll = async (pods) => (await Promise.all((pods ?? (await agentPods())).map(scrape))).flat();

export const where = (series, wanted) =>
  series.filter((one) =>
    Object.entries(wanted).every(([key, value]) =>
      Array.isArray(value) ? value.includes(one[key]) : one[key] === value,
    ),
  );

/** Applications fail by themselves, so the series of their traffic say nothing of a healthy network. */
export const isOwnProbe = ({ path }) => path !== 'workloads';
