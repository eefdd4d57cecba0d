import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { scratchFiles } from '../config/scratch.ts';
import { inRepo, repoText } from './helm.ts';

const write = scratchFiles();

function promtool(...args: string[]) {
  const { status, stdout, stderr, error } = spawnSync('promtool', args, { encoding: 'utf8' });
  return { status, output: error?.message ?? stdout + stderr };
}

test.each([
  ['check', 'rules', 'manifests/alerts.yaml'],
  ['test', 'rules', 'test/manifests/rules/findings.yaml'],
  ['test', 'rules', 'test/manifests/rules/symptoms.yaml'],
])('promtool %s %s %s', (verb, noun, path) => {
  const { status, output } = promtool(verb, noun, inRepo(path));
  expect(status, output).toBe(0);
});

test('every alert has a case in which it fires', () => {
  const alerts = parse(repoText('manifests/alerts.yaml'))
    .groups.flatMap(({ rules }) => rules)
    .flatMap(({ alert }) => alert ?? []);
  const cases = ['findings', 'symptoms'].flatMap((name) => parse(repoText(`test/manifests/rules/${name}.yaml`)).tests);
  const fired = cases
    .flatMap((given) => given.alert_rule_test ?? [])
    .filter((given) => given.exp_alerts?.length)
    .map(({ alertname }) => alertname);
  expect(new Set(fired)).toEqual(new Set(alerts));
});

test("the dashboard's queries are valid PromQL", () => {
  const queries = JSON.parse(repoText('manifests/dashboard.json')).panels.flatMap(({ targets = [] }) => targets);
  const rules = queries.map(({ expr }, index) => ({ record: `query${index}`, expr: expr.replaceAll('$node', '.*') }));
  const { output } = promtool(
    'check',
    'rules',
    write('queries.json', JSON.stringify({ groups: [{ name: 'dashboard', rules }] })),
  );
  expect(output).toContain(`SUCCESS: ${queries.length} rules found`);
});
