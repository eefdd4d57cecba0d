import { kubectl, rolledOut } from './lab.ts';

/** Checks, Services and names take effect when the kubelets pass them on, and the rest at the next restart. */
export const putSettings = (settings) =>
  kubectl(
    '-n',
    'pathprobe',
    'patch',
    'configmap',
    'pathprobe',
    '-p',
    JSON.stringify({ data: { 'settings.yaml': JSON.stringify(settings) } }),
  );

export async function restartAgents() {
  await kubectl('-n', 'pathprobe', 'rollout', 'restart', 'daemonset');
  await rolledOut();
}

/** Restarts the agents with these settings, unless they have them. */
export async function useSettings(settings) {
  const { data } = JSON.parse(await kubectl('-n', 'pathprobe', 'get', 'configmap', 'pathprobe', '-o', 'json'));
  if (data['settings.yaml'] === JSON.stringify(settings)) return;
  await putSettings(settings);
  await restartAgents();
}
