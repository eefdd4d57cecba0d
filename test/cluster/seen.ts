import { expect } from 'vitest';
import { agentPods, CONTROL_PLANE, eventually, isOwnProbe, NODES, scrapeAll, where } from './lab.ts';

const others = (...nodes) => NODES.filter((node) => !nodes.includes(node));

function ratios(series, name, wanted) {
  const found = where(series, { name, family: 'ipv4', ...wanted });
  expect(found, `no series for ${JSON.stringify(wanted)}`).not.toEqual([]);
  return found;
}

const allAre = (value, found) => expect(found.filter((one) => one.value !== value)).toEqual([]);
export const pathIs = (series, value, wanted) => allAre(value, ratios(series, 'pathprobe_success_ratio', wanted));
const targetIs = (series, value, wanted) => allAre(value, ratios(series, 'pathprobe_target_success_ratio', wanted));

/** Their probes are so rare that a failure stays in their windows for minutes. */
const RARE_PATHS = ['bulk', 'idle'];

export async function allRatiosAreOne() {
  const pods = await agentPods();
  expect(pods).toHaveLength(10);
  const series = await scrapeAll(pods);
  const frequent = series.filter(isOwnProbe).filter(({ path }) => !RARE_PATHS.includes(path));
  for (const { node, variant } of pods) {
    for (const family of ['ipv4', 'ipv6']) pathIs(frequent, 1, { source_node: node, variant, family });
  }
  return series;
}

/** With healthy-noisy-workloads, cp3's application is answered, and w1's only in part. */
export const noisyWorkloadsAreSeen = () =>
  eventually(async () => {
    const series = await scrapeAll();
    const on = (source_node) =>
      ratios(series, 'pathprobe_success_ratio', { path: 'workloads', source_node }).map(({ value }) => value);
    expect(Math.min(...on('cp3'))).toBeGreaterThan(0.9);
    expect(Math.min(...on('w1'))).toBeLessThan(0.9);
  });

/** What each incident looks like to curl, dig and ping, and so must look like in the ratios. */
export const SEEN = {
  'pods-cannot-reach-api'(series) {
    pathIs(series, 0, { source_node: 'w1', variant: 'pod', path: ['service_vip', 'api_endpoint'] });
    pathIs(series, 1, { source_node: 'w1', variant: 'host', path: ['service_vip', 'api_endpoint'] });
    pathIs(series, 1, { source_node: others('w1'), path: ['service_vip', 'api_endpoint'] });
  },
  'apiserver-loses-etcd'(series) {
    targetIs(series, 0, { target: 'cp3:443', protocol: 'https' });
    targetIs(series, 1, { target: 'cp3:443', protocol: 'tcp' });
    targetIs(series, 1, { target: ['cp1:443', 'cp2:443'] });
    expect(
      where(series, { name: 'pathprobe_probe_errors_total', path: 'api_endpoint', reason: 'not_ready' }),
    ).toHaveLength(10);
  },
  'cloud-routes-missing'(series) {
    pathIs(series, 1, { variant: 'host', path: 'node_ip' });
    for (const node of NODES) targetIs(series, 0, { source_node: node, path: 'pod', target: others(node) });
    pathIs(series, 0, { source_node: CONTROL_PLANE, path: 'dns' });
    for (const { value } of ratios(series, 'pathprobe_success_ratio', { source_node: ['w1', 'w2'], path: 'dns' })) {
      expect(value).toBeGreaterThan(0);
      expect(value).toBeLessThan(1);
    }
  },
  'redirect-4443'(series) {
    for (const node of CONTROL_PLANE) {
      pathIs(series, 0, { source_node: node, variant: 'host', path: 'hairpin' });
      pathIs(series, 1, { source_node: node, variant: 'pod', path: 'hairpin' });
      targetIs(series, 1, { target: `${node}:4443` });
    }
    expect(where(series, { source_node: ['w1', 'w2'], path: 'hairpin' })).toEqual([]);
  },
  'tainted-node-without-cni'(series) {
    expect(where(series, { source_node: 'w2', variant: 'pod' })).toEqual([]);
    expect(where(series, { path: 'pod', target: 'w2' })).toEqual([]);
    pathIs(series, 1, { source_node: 'w2', variant: 'host', path: ['node_ip', 'service_vip'] });
  },
};
