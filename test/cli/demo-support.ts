import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect } from 'vitest';
import { portFinder } from '../../src/demo/sockets.ts';
import { ask } from '../server/http-support.ts';

export const PATIENT = { timeout: 90_000, interval: 250 };

/** The caller must `stop` it. */
export async function startDemo(command, args, options = {}) {
  const port = await portFinder(0)();
  const child = spawn(command, [...args, 'demo', '--port', String(port)], options);
  const exited = once(child, 'exit');
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (chunk) => (output += chunk));
  return {
    port,
    child,
    output: () => output,
    get: async (path) => JSON.parse((await ask(port, path)).body),
    async stop(signal = 'SIGTERM') {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}

export async function expectHealthy(demo) {
  await expect.poll(demo.output, PATIENT).toMatch(/the verdict is|has ended|pathprobe:/);
  expect(demo.output()).toContain('the verdict is ok');
  const { agents } = await demo.get('/v1/report');
  expect(agents.map(({ variant }) => variant)).toEqual(['host', 'pod']);
  for (const { checks } of agents) {
    expect(checks.map(({ path }) => path)).toEqual(
      expect.arrayContaining(['service_vip', 'node_ip', 'hairpin', 'dns', 'pod']),
    );
    expect(checks.filter(({ address }) => address !== '127.0.0.1')).toEqual([]);
  }
}
