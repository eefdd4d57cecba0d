// A real API server and etcd with no nodes, in a network namespace that has only loopback.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { vi } from 'vitest';

// The script ends when its input does, and its PID namespace then takes both servers with it.
const SCRIPT = `
  ip link set lo up || exit
  echo sealed
  etcd --unsafe-no-fsync &>log &
  kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1 --advertise-address=192.0.2.1 \\
    --endpoint-reconciler-type=none --service-cluster-ip-range=10.96.0.0/16 --cert-dir=. --token-auth-file=tokens.csv \\
    --authorization-mode=RBAC --service-account-issuer=https://kubernetes.default.svc \\
    --service-account-key-file=sa.key --service-account-signing-key-file=sa.key &>>log &
  read -r`;

const KUBECONFIG = {
  apiVersion: 'v1',
  kind: 'Config',
  'current-context': 'test',
  clusters: [{ name: 'test', cluster: { server: 'https://127.0.0.1:6443', 'insecure-skip-tls-verify': true } }],
  users: [{ name: 'test', user: { token: 'admin' } }],
  contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
};

export async function startApiServer() {
  const folder = mkdtempSync(join(tmpdir(), 'api-server-'));
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  writeFileSync(join(folder, 'sa.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
  writeFileSync(join(folder, 'tokens.csv'), 'admin,admin,1,system:masters\n');
  writeFileSync(join(folder, 'config'), JSON.stringify(KUBECONFIG), { mode: 0o600 });

  execFileSync('unshare', ['--net', '--pid', '--fork', 'true']);
  const child = spawn('unshare', ['--net', '--pid', '--kill-child', 'bash', '-c', SCRIPT], { cwd: folder });
  const closed = once(child, 'close');
  await once(child.stdout, 'data');

  /** Runs kubectl or helm against it. */
  function run(command: string[], input = '') {
    const env = { PATH: process.env.PATH, HOME: folder, KUBECONFIG: join(folder, 'config') };
    const args = [`--net=/proc/${child.pid}/ns/net`, ...command];
    const { status, stdout, stderr } = spawnSync('nsenter', args, { env, input, encoding: 'utf8' });
    return { status, stdout, stderr };
  }

  async function stop() {
    child.stdin.end();
    await closed;
    rmSync(folder, { recursive: true });
  }

  function requireReady() {
    if (run(['kubectl', 'get', '--raw', '/readyz']).status === 0) return;
    throw new Error(`the API server is not ready:\n${readFileSync(join(folder, 'log'), 'utf8').slice(-2000)}`);
  }

  await vi.waitFor(requireReady, { timeout: 100_000, interval: 500 }).catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  return { run, stop };
}
