import { join } from 'node:path';
import { agentPods, attempt, CLUSTER, inLab, ROOT } from './lab.ts';

/** Puts the bundle in the lab's /run/lab/bin, under both of its names. */
export const installPlugin = () =>
  inLab(
    'sh',
    '-c',
    'mkdir -p /run/lab/bin && ln -sf "$0" /run/lab/bin/kubectl-pathprobe && ln -sf "$0" /run/lab/bin/pathprobe',
    join(ROOT, 'dist/pathprobe.cjs'),
  );

/** `kubectl pathprobe ...`, with no KUBECONFIG to fall back on. */
export const plugin = (...args) => pluginWith('/run/lab/kubeconfig', ...args, '--namespace', 'pathprobe');

export async function pluginWith(kubeconfig, ...args) {
  await installPlugin();
  return attempt(CLUSTER, [
    'exec',
    'sh',
    '-c',
    'unset KUBECONFIG; PATH=/run/lab/bin:$PATH exec kubectl pathprobe "$@"',
    'sh',
    ...args,
    '--kubeconfig',
    kubeconfig,
    '--context',
    'lab',
  ]);
}

/** `pathprobe check`, in the pod agent's container on a node. */
export async function checkOn(node, ...args) {
  const { name } = (await agentPods()).find((pod) => pod.node === node && pod.variant === 'pod');
  return attempt(CLUSTER, ['exec', 'kubectl', '-n', 'pathprobe', 'exec', name, '--', 'pathprobe', 'check', ...args]);
}

export const helmTest = () => attempt(CLUSTER, ['exec', 'helm', 'test', 'pathprobe', '-n', 'pathprobe', '--logs']);
