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
  expect(await fetchPage('/cluster?show=latency')).toMatch(/>API<[^]*>DNS<[^]*href="node\?name=w2"[^]*class="figure/);
  for (const node of ['cp1', 'w2']) {
    const page = await fetchPage(`/node?name=${node}`);
    expect(page).toMatch(new RegExp(`<title>\\w+: node ${node}[^]*service_vip[^]*class="graph`));
    const [, link] = /href="([^"]*)"[^>]*>Node history</.exec(page);
    expect(await fetchPage(`/${link}`)).toMatch(new RegExp(`<title>history: node ${node} [^]*Timeline`));
  }
  expect(await fetchPage('/history')).toContain('Timeline');
  expect(await fetchPage('/cluster/history')).toMatch(/href="\.\.\/cluster"[^]*Timeline/);
}
