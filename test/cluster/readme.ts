import { expect } from 'vitest';
import { readmeCommands } from '../support/readme.ts';
import { installPlugin } from './gates.ts';
import { addressOf, agentPods, attempt, CLUSTER, rolledOut } from './lab.ts';
import { healthy } from './replay.ts';

/** Runs the README's commands on a healthy lab that has the plain manifest, with its names in capitals filled in. */
export async function runReadmeCommands() {
  await installPlugin();
  const commands = readmeCommands('the lab');
  expect(commands.length).toBeGreaterThan(8);
  // The suites that install the chart make its namespace, and run `helm install` and `helm test`.
  for (const command of commands.filter((text) => !/^(helm|kubectl (create|label) namespace) /.test(text))) {
    const { name: pod } = (await agentPods()).find(({ variant }) => variant === 'pod');
    const filled = command
      .replace('NODE_IP', addressOf('w1'))
      .replace('NAMESPACE', 'pathprobe')
      .replace(/\bPOD\b/, pod)
      .replace('TARGET', 'kubernetes.default:443')
      .replace('FILE', 'pathprobe-*');
    // `check` looks from a pod. Files are written to the lab's own /run.
    const line = filled.startsWith('pathprobe check') ? `kubectl -n pathprobe exec ${pod} -- ${filled}` : filled;
    const folder = command.includes('manifests/') ? '.' : '/run/lab/readme';
    const script = `mkdir -p ${folder}; cd ${folder}; export PATH=/run/lab/bin:$PATH REGISTRY=docker.io/library; ${line}`;
    const { code, stdout, stderr } = await attempt(CLUSTER, ['exec', 'bash', '-o', 'pipefail', '-c', script]);
    expect(code, `${command}\n${stdout}${stderr}`).toBe(0);
    expect(stdout + stderr, command).not.toMatch(/^not found|^$/i);
    if (command.includes('kubectl apply')) await rolledOut().then(() => healthy());
  }
}
