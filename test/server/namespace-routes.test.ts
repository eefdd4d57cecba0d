import { expect, onTestFinished, test } from 'vitest';
import { teamsCluster } from '../views/samples.ts';
import { ask, serve } from './http-support.ts';

test.each([
  ['/cluster?namespace=shop', 200, /^OK +namespace shop/],
  ['/v1/cluster?namespace=bank', 200, /"namespace": "bank",\s+"status": "failing"/],
  ['/cluster/history?namespace=shop&since=1h30m', 200, /^History of namespace shop.*01:30.*FINDINGS: none/s],
  ['/history?namespace=shop', 200, /^History of namespace shop on node cp1/],
  ['/v1/node?name=w1', 200, /"node": "w1"/],
  ['/cluster?namespace=%1b', 400, /Kubernetes name/],
  ['/cluster?namespace=', 400, /Kubernetes name/],
  ['/v1/history?since=2', 400, /duration/],
])('%s', async (path, status, body) => {
  const { port, close } = await serve({ cluster: async () => teamsCluster() });
  onTestFinished(close);
  expect(await ask(port, path)).toMatchObject({ status, body: expect.stringMatching(body) });
});
