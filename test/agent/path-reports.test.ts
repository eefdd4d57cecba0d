import { describe, expect, test } from 'vitest';
import { clusterPaths, nodePaths, pathReports } from '../../src/agent/path-reports.ts';
import { PATHS } from '../../src/paths/index.ts';
import { pathsBlock } from '../../src/views/findings-text.ts';
import { painter } from '../../src/views/terminal.ts';
import { CLUSTERS } from '../golden/clusters.ts';
import { planOf } from '../golden/product.ts';

const PASSING = { counted: true, ok: 9, sent: 9, recent: '.........' };

/** The node's account when every planned probe has these results. */
function accountOf(cluster, { variants = ['host', 'pod'], results = PASSING } = {}) {
  const agents = variants.map((variant) => {
    const { checks, unplanned } = planOf(cluster, variant);
    const counted = checks.filter(({ details }) => details.use === 'ratio').map(({ path }) => ({ path, ...results }));
    return { paths: pathReports(counted, [], unplanned) };
  });
  return nodePaths(agents);
}

const entry = (paths, name) => paths.find(({ path }) => path === name);
const withStatus = (paths, wanted) => paths.filter(({ status }) => status === wanted).map(({ path }) => path);
const changed = (name, inventory, traits = {}) => ({
  ...CLUSTERS[name],
  hairpinApplies: false,
  inventory: { ...CLUSTERS[name].inventory, ...inventory },
  ...traits,
});

describe.each([undefined, 'file', 'environment'])('with an inventory from %s', (origin) => {
  test.each(Object.keys(CLUSTERS))('%s accounts for every path, the main five first', (name) => {
    for (const variants of [['host', 'pod'], ['host'], ['pod']]) {
      const paths = accountOf({ ...CLUSTERS[name], origin }, { variants });
      const names = paths.map(({ path }) => path);
      expect(names.slice(0, 5)).toEqual(['service_vip', 'node_ip', 'hairpin', 'dns', 'pod']);
      expect(names.toSorted()).toEqual(PATHS.map((path) => path.name).sort());
      for (const { path, status, why } of paths.filter(({ status }) => status !== 'passing')) {
        expect(['not_checked', 'not_needed', 'other_nodes'], path).toContain(status);
        expect(why, path).toMatch(/^[A-Z].+\.$/);
      }
      const text = pathsBlock({ paths }, painter({})).join('\n');
      for (const path of names.slice(5)) expect(text).toMatch(new RegExp(`\\b${path}\\b`));
    }
  });
});

test('an ordinary worker has no blind spot, and what does not apply takes one line', () => {
  const paths = accountOf(CLUSTERS.worker);
  expect(withStatus(paths, 'not_checked')).toEqual([]);
  expect(pathsBlock({ paths }, painter({})).filter((line) => /needed/i.test(line))).toEqual([
    'Not needed      custom, service_backend, node_port, application',
  ]);
});

test('a redirect that is not needed, one that is missing, one that has gone, and not knowing, all differ', () => {
  const hairpin = (cluster, options) => entry(accountOf(cluster, options), 'hairpin');
  const alone = { controlPlane: CLUSTERS['control-plane'].inventory.controlPlane.slice(0, 1) };
  expect(hairpin(changed('control-plane', {})).status).toBe('not_needed');
  expect(hairpin(CLUSTERS.managed).status).toBe('not_needed');
  expect(hairpin(CLUSTERS.worker).status).toBe('other_nodes');
  expect(hairpin(CLUSTERS['control-plane'], { results: { ...PASSING, ok: 0 } }).status).toBe('failing');
  expect(hairpin(changed('control-plane', {}, { hadRedirect: true }))).toMatchObject({
    status: 'not_checked',
    why: expect.stringContaining('has worked, and now answers this agent on no node'),
  });
  expect(hairpin(changed('control-plane', alone, { podMayMissRedirect: true }))).toMatchObject({
    status: 'not_checked',
    why: expect.stringContaining('can show whether'),
  });
});

test("a large cluster says what it loses with pathprobe's own Service", () => {
  const paths = accountOf(changed('worker', { ownService: undefined, ownServiceIgnored: true }));
  expect(withStatus(paths, 'not_checked')).toEqual(['service', 'service_hairpin']);
  expect(entry(paths, 'service').why).toContain('above 500 nodes');
});

test('what is left to an agent or a node that does not answer is not checked', () => {
  expect(entry(accountOf(CLUSTERS.worker, { variants: ['host'] }), 'dns_pair')).toMatchObject({
    status: 'not_checked',
    why: 'Only the pod agent checks it. It gave no results.',
  });
  const [worker, controlPlane] = ['worker', 'control-plane'].map((name) => ({ paths: accountOf(CLUSTERS[name]) }));
  expect(entry(clusterPaths([worker]), 'webhook').status).toBe('not_checked');
  expect(entry(clusterPaths([worker, controlPlane]), 'webhook').status).toBe('passing');
});

test.each([
  ['failing', { ok: 7, recent: '.......xx' }],
  ['patchy', { ok: 8, recent: '...x.....' }],
  ['slow', { slow: {} }],
  ['pending', { counted: false }],
])('results can be %s', (status, results) => {
  expect(entry(accountOf(CLUSTERS.worker, { results: { ...PASSING, ...results } }), 'dns').status).toBe(status);
});
