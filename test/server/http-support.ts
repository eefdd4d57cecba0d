import { once } from 'node:events';
import { request } from 'node:http';
import { createServer } from 'node:net';
import { startHttpServer } from '../../src/server/http-server.ts';
import { Metrics } from '../../src/views/metrics.ts';
import { clusterHistory, history, metricsState, NODES, outageCluster, outageReport } from '../views/samples.ts';

export function sampleApi(overrides = {}) {
  const metrics = new Metrics(metricsState);
  return {
    report: async () => outageReport(),
    cluster: async () => outageCluster(),
    nodeNames: () => new Set(NODES),
    node: async (node) =>
      NODES.includes(node)
        ? { outcome: 'answered', report: { ...outageReport(), node } }
        : { outcome: 'not_in_inventory' },
    history,
    nodeHistory: async (node) =>
      NODES.includes(node) ? { outcome: 'answered', report: history({ node }) } : { outcome: 'not_in_inventory' },
    clusterHistory: async () => clusterHistory(),
    metrics: () => metrics.render(),
    ready: () => true,
    summary: async () => ({ node: 'cp1' }),
    snapshot: () => ({ snapshot: 1 }),
    inventory: () => ({ inventory: 1 }),
    incidents: (which) => ({ which }),
    ...overrides,
  };
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

export async function serve(api = {}, options = {}) {
  const port = await freePort();
  const server = await startHttpServer({
    addresses: ['127.0.0.1'],
    port,
    api: sampleApi(api),
    token: () => undefined,
    ...options,
  });
  return { port, close: () => server.close() };
}

export const ask = (port, path, options = {}) =>
  new Promise((resolve, reject) => {
    request({ host: '127.0.0.1', port, path, agent: false, ...options }, (response) => {
      let body = '';
      response
        .setEncoding('utf8')
        .on('error', reject)
        .on('data', (chunk) => (body += chunk))
        .on('end', () => resolve({ status: response.statusCode, headers: response.headers, body }));
    })
      .on('error', reject)
      .end();
  });
