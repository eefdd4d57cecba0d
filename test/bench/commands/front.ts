// What kubectl talks to: the stand-in API's objects, and a pod proxy. The real agent answers for every live pod.
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { request as requestTls } from 'node:https';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { listenAt } from '../../process/support/stand-ins.ts';
import type { Scene } from './scene.ts';

/** Gives the path of a kubeconfig file. */
export async function startFront({ world, agent, dead }: Scene): Promise<string> {
  const [token, ca] = ['token', 'ca.crt'].map((name) => readFileSync(join(world.api.serviceAccountDir, name), 'utf8'));
  const toApi = { ca, servername: 'kubernetes.default.svc', headers: { authorization: `Bearer ${token}` } };

  function serve({ url = '', headers }: IncomingMessage, response: ServerResponse): void {
    const [, pod, route] = /\/pods\/([^:]+):\d+\/proxy(.+)/.exec(url) ?? [];
    if (pod && dead.has(world.seats.find((seat) => seat.pod === pod)!.node)) return;
    const { address: host, port } = pod ? agent.http : world.api.endpoint;
    (pod ? request({ host, port, path: route, headers }) : requestTls({ host, port, path: url, ...toApi }))
      .on('response', (answer) => answer.pipe(response.writeHead(answer.statusCode!, answer.headers)))
      .on('error', () => response.destroy())
      .end();
  }
  const at = { address: world.address('service', 2), port: world.ports.httpPort };
  world.keep(await listenAt(createServer(serve), at));
  return world.write('kubeconfig', {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'bench',
    clusters: [{ name: 'bench', cluster: { server: `http://${at.address}:${at.port}` } }],
    contexts: [{ name: 'bench', context: { cluster: 'bench' } }],
  });
}
