// As much of a kubelet as a trace needs, for the pod shop/web on the sealed API server, while one command runs.
// It runs the arguments of each new ephemeral container with the bundle, and serves the output as that container's log.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';

const [bundle, certificate, ...args] = process.argv.slice(2);
const POD = 'https://127.0.0.1:6443/api/v1/namespaces/shop/pods/web';
const logs = new Map();

process.removeAllListeners('warning');
process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0';
const headers = { authorization: 'Bearer admin', 'content-type': 'application/merge-patch+json' };
const api = async (url, options) => (await fetch(url, { headers, ...options })).json();
const pathprobe = (words) =>
  new Promise((resolve) =>
    execFile(process.execPath, [bundle, ...words], (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );

const kubelet = createTlsServer(JSON.parse(certificate), ({ url }, response) =>
  response.end(logs.get(url.split('?')[0].split('/').at(-1))),
);
await once(kubelet.listen(10250, '127.0.0.1'), 'listening');
// The Service's address and one of its two backends.
for (const [port, address] of [
  [80, '10.96.0.80'],
  [8080, '10.244.0.2'],
])
  await once(createServer((_, response) => response.end('ok')).listen(port, address), 'listening');

async function stateOf({ name, image, args: words }) {
  if (image === 'missing:1') return { waiting: { reason: 'ErrImagePull', message: 'not found' } };
  const { code, stdout, stderr } = await pathprobe(words);
  logs.set(name, stdout + stderr);
  return { terminated: { exitCode: code, reason: 'Completed' } };
}

let result;
void pathprobe(args).then((ended) => (result = ended));
for (; !result; await sleep(300)) {
  const { spec, status } = await api(POD);
  const statuses = status.ephemeralContainerStatuses ?? [];
  const fresh = spec.ephemeralContainers?.[statuses.length];
  if (!fresh) continue;
  const ephemeralContainerStatuses = [
    ...statuses,
    { name: fresh.name, image: fresh.image, state: await stateOf(fresh) },
  ];
  await api(`${POD}/status`, { method: 'PATCH', body: JSON.stringify({ status: { ephemeralContainerStatuses } }) });
}
process.stdout.write(JSON.stringify(result), () => process.exit());
