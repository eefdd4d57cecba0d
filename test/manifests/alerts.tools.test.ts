import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { scratchFiles } from '../config/scratch.ts';
import { chartObjects, inRepo, repoText } from './helm.ts';
import { REGISTRY } from '../../src/registry.ts';

const write = scratchFiles();

function promtool(...args: string[]) {
  const { status, stdout, stderr, error } = spawnSync('promtool', args, { encoding: 'utf8' });
  return { status, output: error?.message ?? stdout + stderr };
}

test.each([
  ['check', 'rules', 'manifests/alerts.yaml'],
  ['test', 'rules', 'test/manifests/rules/findings.yaml'],
  ['test', 'rules', 'test/manifests/rules/symptoms.yaml'],
  ['test', 'rules', 'test/manifests/rules/covering.yaml'],
  ['test', 'rules', 'test/manifests/rules/applications.yaml'],
  ['test', 'rules', 'test/manifests/rules/rare-probes.yaml'],
])('promtool %s %s %s', (verb, noun, path) => {
  const { status, output } = promtool(verb, noun, inRepo(path));
  expect(status, output).toBe(0);
});

test('every alert has a case in which it fires', () => {
  const alerts = parse(repoText('manifests/alerts.yaml'))
    .groups.flatMap(({ rules }) => rules)
    .flatMap(({ alert }) => alert ?? []);
  const cases = ['findings', 'symptoms', 'applications'].flatMap(
    (name) => parse(repoText(`test/manifests/rules/${name}.yaml`)).tests,
  );
  const fired = cases
    .flatMap((given) => given.alert_rule_test ?? [])
    .filter((given) => given.exp_alerts?.length)
    .map(({ alertname }) => alertname);
  expect(new Set(fired)).toEqual(new Set(alerts));
});

test("the dashboard's queries are valid PromQL", () => {
  const queries = JSON.parse(repoText('manifests/dashboard.json')).panels.flatMap(({ targets = [] }) => targets);
  const rules = queries.map(({ expr }, index) => ({
    record: `query${index}`,
    expr: expr.replace(/\$(node|cluster)/g, '.*'),
  }));
  const { output } = promtool(
    'check',
    'rules',
    write('queries.json', JSON.stringify({ groups: [{ name: 'dashboard', rules }] })),
  );
  expect(output).toContain(`SUCCESS: ${queries.length} rules found`);
});

test("the dashboard counts a reason's first failure, and not the past of an agent that is new to Prometheus", () => {
  const { panels } = JSON.parse(repoText('manifests/dashboard.json'));
  const [{ expr }] = panels.find(({ title }) => title === 'Failures by reason').targets;
  const input_series = Object.entries({
    'pathprobe_build_info{source_node="w1"}': '1x20',
    'pathprobe_probe_errors_total{source_node="w1", path="pod", reason="timeout"}': '_x8 1x12',
    'pathprobe_build_info{source_node="w2"}': '_x8 1x12',
    'pathprobe_probe_errors_total{source_node="w2", path="pod", reason="timeout"}': '_x8 500x12',
  }).map(([series, values]) => ({ series, values }));
  const promql_expr_test = Object.entries({ '10m': 1, '15m': 0 }).map(([eval_time, value]) => ({
    expr: expr.replace(/\$(node|cluster)/g, '.*'),
    eval_time,
    exp_samples: [{ labels: '{path="pod", reason="timeout"}', value }],
  }));
  const cases = write(
    'first-failure.json',
    JSON.stringify({ tests: [{ interval: '1m', input_series, promql_expr_test }] }),
  );
  const { status, output } = promtool('test', 'rules', cases);
  expect(status, output).toBe(0);
});

test('the causes that the rules name exist', () => {
  const lists = [...repoText('manifests/alerts.yaml').matchAll(/cause=~?"([^"]+)"/g)].map(([, list]) => list);
  const causes = lists.flatMap((list) => list.split('|'));
  expect(causes).toContain('forwarding_off');
  expect(causes.filter((cause) => !REGISTRY.cause(cause))).toEqual([]);
});

test("a node's own diagnosis replaces in the page what it replaces in the verdict", () => {
  const pattern = /cause=~"([^"]+)", node!=""\}.*\s+and on \(cluster, node\) \S+cause="(\w+)"/g;
  const clauses = [...repoText('manifests/alerts.yaml').matchAll(pattern)];
  expect(clauses).toHaveLength(6);
  for (const [, replaced, cause] of clauses) expect(replaced.split('|')).toEqual(REGISTRY.cause(cause).accountsFor);
});

test("every alert has the release's namespace or its application's, which an AlertmanagerConfig's route asks for", () => {
  const { spec } = chartObjects({ prometheusRule: { enabled: true } }, '--namespace=net')['PrometheusRule/pathprobe'];
  const alerts = spec.groups.flatMap(({ rules }) => rules).filter(({ alert }) => alert);
  expect(new Set(alerts.map(({ labels }) => labels.namespace))).toEqual(
    new Set(['net', '{{ $labels.subject_namespace }}']),
  );
});

test('with another name for the cluster label, the rules pass the same cases and the dashboard follows', () => {
  const objects = chartObjects({
    prometheusRule: { enabled: true, clusterLabel: 'site' },
    dashboard: { enabled: true },
  });
  const rules = write('renamed.json', JSON.stringify(objects['PrometheusRule/pathprobe'].spec));
  for (const name of ['findings', 'covering', 'applications']) {
    const cases = repoText(`test/manifests/rules/${name}.yaml`)
      .replace('../../../manifests/alerts.yaml', rules)
      .replace(/\bcluster(?==|: (east|west|north))|(?<=by \()cluster/g, 'site');
    const { status, output } = promtool('test', 'rules', write(`${name}.yaml`, cases));
    expect(status, output).toBe(0);
  }
  expect(objects['ConfigMap/pathprobe'].data['settings.yaml']).toContain('reservedLabels: site');
  const dashboard = objects['ConfigMap/pathprobe-dashboard'].data['pathprobe.json'];
  expect(dashboard).toContain('label_values(pathprobe_build_info, site)');
  // What is left is the name of the variable.
  expect(new Set(dashboard.match(/.cluster\b/g))).toEqual(new Set(['"cluster', '$cluster']));
});
