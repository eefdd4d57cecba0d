import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { onTestFinished, vi } from 'vitest';
import { Callers } from '../../src/server/callers.ts';
import { serve } from '../server/http-support.ts';
import { servePortForward } from './status-spdy.ts';

export const TOKEN = 'the-agents-token';
const ACCOUNT_UID = 'the-uid-of-the-account';

/** Keeps what a command prints. */
export function captureOutput() {
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    const spy = vi.spyOn(process[stream], 'write').mockImplementation((text, done) => {
      output[stream] += text;
      done?.();
      return true;
    });
    onTestFinished(() => spy.mockRestore());
  }
  return output;
}

/** What the real kubectl reads before it forwards a port. */
const DISCOVERY = {
  '/api': { kind: 'APIVersions', versions: ['v1'] },
  '/apis': { kind: 'APIGroupList', groups: [] },
  '/api/v1': {
    kind: 'APIResourceList',
    groupVersion: 'v1',
    resources: [{ name: 'pods', singularName: 'pod', kind: 'Pod', namespaced: true, verbs: ['get'] }],
  },
};

const podOf = ({ node, variant, ready = true }, guarded) => ({
  metadata: { name: `${variant}-${node}` },
  spec: {
    nodeName: node,
    serviceAccountName: 'agents',
    containers: [
      {
        ports: [
          { name: 'echo', containerPort: 9474 },
          { name: 'http', containerPort: 9999 },
        ],
        env: guarded ? [{ name: 'PATHPROBE_TOKEN_FILE', value: '/run/token/file' }] : [],
        volumeMounts: [
          { name: 'other', mountPath: '/run/tok' },
          { name: 'token', mountPath: '/run/token' },
        ],
      },
    ],
    volumes: [
      { name: 'other', secret: { secretName: 'wrong' } },
      { name: 'token', secret: { secretName: 'guard', items: [{ key: 'key', path: 'file' }] } },
    ],
  },
  status: { podIP: '127.0.0.1', conditions: [{ type: 'Ready', status: ready ? 'True' : 'False' }] },
});

/**
 * An API server's pod list, Secrets and pod proxy, in front of the real HTTP server of each agent that has
 * an `api`. The others are dead, or with `hangs` never answer. `proxy` and `forward` can each be 'works',
 * 'hangs' or 'refused'.
 */
export async function startApi(
  agents,
  {
    guarded = false,
    secretReadable = true,
    accountReadable = true,
    namespace = 'pathprobe',
    proxy = 'works',
    forward = 'works',
  } = {},
) {
  const ports = new Map();
  for (const { node, variant, api } of agents.filter((agent) => agent.api)) {
    const { port, close } = await serve(api, {
      token: () => (guarded ? TOKEN : undefined),
      callers: new Callers({ key: () => ACCOUNT_UID }),
    });
    onTestFinished(close);
    ports.set(`${variant}-${node}`, port);
  }
  const hanging = (pod) => agents.some(({ node, variant, hangs }) => hangs && pod === `${variant}-${node}`);
  const urls = [];
  const server = createServer((incoming, response) => {
    urls.push(incoming.url);
    const { pathname, search, searchParams } = new URL(incoming.url, 'http://api');
    const path = pathname.replace(`/api/v1/namespaces/${namespace}`, '');
    const send = (code, body) =>
      response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    const refuse = (code, message) =>
      send(code, { kind: 'Status', apiVersion: 'v1', status: 'Failure', code, message });
    const [, pod, route] = /^\/pods\/(.+):9999\/proxy(.+)/.exec(path) ?? [];
    const forwarded = /^\/pods\/(.+)\/portforward$/.exec(path)?.[1];
    const named = /^\/pods\/([^/]+)$/.exec(path)?.[1];

    if (DISCOVERY[path]) {
      send(200, DISCOVERY[path]);
    } else if (named) {
      send(200, { apiVersion: 'v1', kind: 'Pod', metadata: { name: named, namespace }, status: { phase: 'Running' } });
    } else if (path.endsWith('/pods')) {
      const node = /nodeName=(.*)/.exec(searchParams.get('fieldSelector'))?.[1];
      const variant = /component=(.*)/.exec(searchParams.get('labelSelector'))?.[1];
      const matches = agents.filter(
        (agent) => path === '/pods' && (!variant || variant === agent.variant) && (!node || node === agent.node),
      );
      const from = Number(searchParams.get('continue'));
      const to = from + Number(searchParams.get('limit') ?? Infinity);
      send(200, {
        metadata: { continue: to < matches.length ? String(to) : '' },
        items: matches.slice(from, to).map((agent) => podOf(agent, guarded)),
      });
    } else if (path === '/secrets/guard' && secretReadable) {
      send(200, { data: { key: btoa(`${TOKEN}\n`) } });
    } else if (path === '/serviceaccounts/agents' && accountReadable) {
      send(200, { metadata: { uid: ACCOUNT_UID } });
    } else if (forwarded) {
      if (forward === 'hangs' || hanging(forwarded)) return;
      if (forward === 'refused') refuse(403, 'cannot create resource pods/portforward');
      else if (ports.has(forwarded) && searchParams.get('port') === '9999')
        send(200, { agentPort: ports.get(forwarded) });
      else refuse(503, 'error dialing backend: no route to host');
    } else if (!pod) {
      refuse(403, 'User "ann" cannot get resource');
    } else if (proxy !== 'works') {
      if (proxy === 'refused') refuse(503, 'error trying to reach service: i/o timeout');
    } else if (ports.has(pod)) {
      const headers = { ...incoming.headers, authorization: '', 'x-forwarded-uri': pathname };
      request({ host: '127.0.0.1', port: ports.get(pod), path: route + search, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      )
        .on('error', () => response.destroy())
        .end();
    } else if (!hanging(pod)) {
      refuse(503, 'error trying to reach service: no route to host');
    }
  }).listen(0, '127.0.0.1');
  server.on('upgrade', (incoming, socket) => {
    const port = ports.get(incoming.url.split('/').at(-2));
    if (port) servePortForward(incoming, socket, port);
    else socket.on('error', () => {}).end('HTTP/1.1 503 Service Unavailable\r\n\r\nerror dialing backend');
  });
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { port: server.address().port, urls, hangUp: () => server.closeAllConnections() };
}
