import { expect } from 'vitest';
import { agentPods, inLab } from './lab.ts';

/** Asks for `url` as a browser does, while `kubectl TUNNEL` runs. */
const through = (tunnel, url) =>
  inLab(
    'sh',
    '-c',
    `kubectl ${tunnel} >/dev/null & tunnel=$!
  curl -sSf --retry 30 --retry-delay 1 --retry-connrefused -H 'Accept: text/html' '${url}'; status=$?
  kill $tunnel; exit $status`,
  );

export async function throughPodProxy(route) {
  const [{ name }] = await agentPods();
  return through('proxy', `http://127.0.0.1:8001/api/v1/namespaces/pathprobe/pods/${name}:9473/proxy${route}`);
}

export const throughPortForward = (route) =>
  through('-n pathprobe port-forward daemonset/pathprobe-host 9473', `http://127.0.0.1:9473${route}`);

/** The API server's proxy rewrites HTML, and must leave the relative links and the `name` parameter alone. */
export async function expectPagesThrough(fetchPage) {
  expect(await fetchPage('/')).toMatch(/^<!doctype html>[^]*service_vip/i);
  expect(await fetchPage('/cluster?show=latency')).toMatch(/class="figure[^]*href="node\?name=w2"[^]*>API<[^]*>DNS</);
  for (const node of ['cp1', 'w2'])
    expect(await fetchPage(`/node?name=${node}`)).toMatch(new RegExp(`<title>\\w+: node ${node}[^]*service_vip`));
  expect(await fetchPage('/history')).toContain('Timeline');
  expect(await fetchPage('/cluster/history')).toMatch(/href="\.\.\/cluster"[^]*Timeline/);
}
