import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { statusCommand } from '../../src/cli/status.ts';
import { captureOutput, startApi } from './status-api.ts';

test.each([
  [false, 'works'],
  [true, 'works'],
  [false, 'refused'],
  [true, 'refused'],
])('the real kubectl carries the requests (token: %s, pod proxy: %s)', async (guarded, proxy) => {
  const { port } = await startApi(
    [
      { node: 'cp1', variant: 'host' },
      { node: 'cp2', variant: 'pod', api: {} },
    ],
    { guarded, proxy },
  );
  const folder = mkdtempSync(join(tmpdir(), 'status-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  vi.stubEnv('KUBECACHEDIR', folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  const kubeconfig = join(folder, 'config');
  writeFileSync(
    kubeconfig,
    JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'c', cluster: { server: `http://127.0.0.1:${port}` } }],
      contexts: [{ name: 'mine', context: { cluster: 'c' } }],
    }),
  );
  const flags = ['--kubeconfig', kubeconfig, '--context', 'mine'];
  const output = captureOutput();
  expect(await statusCommand(flags), output.stderr).toBe(1);
  expect(output.stdout).toContain('node_unreachable: node w2');
  expect(await statusCommand(['cp1', ...flags])).toBe(2);
  expect(output.stderr).toMatch(/pod proxy: .*trying to reach service.*; port-forward: .*error dialing backend/);
});
