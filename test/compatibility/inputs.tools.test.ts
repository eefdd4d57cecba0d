// What users wrote for the release: flags, files and chart values.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { chartObjects, inRepo, repoText } from '../manifests/helm.ts';
import { fieldsOf, lost, released } from './support.ts';
import { PATH_NAMES } from '../../src/registry.ts';

const { tree, bundle } = released();
const TODAY = inRepo('dist/pathprobe.cjs');
const releasedText = (path: string) => readFileSync(join(tree, path), 'utf8');
const sample = (name: string) => join(tree, 'test/config/samples', name);
const both = (module: string) => Promise.all([import(join(tree, module)), import(inRepo(module))]);
/** Without the keys whose value is undefined. */
const asJson = (value: unknown) => JSON.parse(JSON.stringify(value));

test.each(['run', 'check', 'status', 'history', 'trace', 'record', 'replay', 'validate', 'demo'])(
  '`%s` has every flag that it had',
  (command) => {
    const flagsOf = (program: string) =>
      execFileSync(process.execPath, [program, command, '--help'], { encoding: 'utf8' }).match(
        /(?<=\s)--?[a-z][\w-]*/g,
      );
    expect(lost(flagsOf(bundle), flagsOf(TODAY))).toEqual([]);
  },
);

test.each([[[]], [['nonsense']], [['--version']], [['run', '--nonsense']], [['check']]])(
  'the exit code of %j is the same',
  (args) => {
    const codeOf = (program: string) => spawnSync(process.execPath, [program, ...args], { env: {} }).status;
    expect(codeOf(TODAY)).toBe(codeOf(bundle));
  },
);

test('the defaults and the sample settings mean what they meant', async () => {
  const [old, today] = await both('src/config/load.ts');
  for (const args of [[], ['--config', sample('settings.yaml')]]) {
    const meant = asJson(old.loadSettings(args, {}));
    // The same image, with a fixed tag.
    if (meant.debugImage === 'nicolaka/netshoot') meant.debugImage += ':v0.14';
    // The upgrade note names these two. The sample sets both.
    if (args.length === 0) Object.assign(meant, { interval: 25_000, window: 300_000 });
    expect(today.loadSettings(args, {}, PATH_NAMES)).toMatchObject(meant);
  }
});

test('the sample inventory means what it meant', async () => {
  const settings = (await both('src/config/load.ts')).map((one) => one.loadSettings(['--node-name=cp1'], {}));
  const path = sample('inventory.yaml');
  const [old, today] = (await both('src/discovery/inventory-format.ts')).map((format, index) =>
    format.parseInventory(readFileSync(path, 'utf8'), path, settings[index]),
  );
  expect(old.inventory.agents).not.toEqual([]);
  expect(today).toMatchObject(asJson(old));
});

test('every recording gives all the evidence that it gave', async () => {
  const readers = await both('src/recording/open.ts');
  const folder = join(tree, 'test/recordings');
  const names = readdirSync(folder).filter((name) => name.endsWith('.json.gz'));
  expect(names).not.toEqual([]);
  for (const name of names) {
    const [old, today] = await Promise.all(readers.map(({ openRecording }) => openRecording(join(folder, name))));
    const renamed = JSON.stringify(old).replaceAll('"matters":', '"canRaiseFinding":');
    expect(today, name).toMatchObject(JSON.parse(renamed));
  }
});

test('the chart has every value that it had', () => {
  const keysOf = (text: string) => fieldsOf(parse(text)).map((field) => field.replace(/(\[\].*)?: .*/, ''));
  const path = 'manifests/chart/values.yaml';
  expect(lost(keysOf(releasedText(path)), keysOf(repoText(path)))).toEqual([]);
});

test('with the released values, the chart renders every object that it did', () => {
  const flags = [
    `--values=${join(tree, 'manifests/chart/values.yaml')}`,
    ...['podMonitor', 'prometheusRule', 'dashboard', 'networkPolicy'].map((part) => `--set=${part}.enabled=true`),
  ];
  const rendered = execFileSync(
    'helm',
    [
      'template',
      'pathprobe',
      join(tree, 'manifests/chart'),
      '--namespace=pathprobe',
      '--kube-version=1.34.0',
      ...flags,
    ],
    { encoding: 'utf8' },
  );
  const before = parseAllDocuments(rendered).flatMap((document) => document.toJS() ?? []);
  const today = chartObjects({}, ...flags);
  expect(
    lost(
      before.map(({ kind, metadata }) => `${kind}/${metadata.name}`),
      Object.keys(today),
    ),
  ).toEqual([]);
  // A DaemonSet's selector cannot be changed, so another would make the upgrade fail.
  for (const { metadata, spec } of before.filter(({ kind }) => kind === 'DaemonSet'))
    expect(today[`DaemonSet/${metadata.name}`].spec.selector).toEqual(spec.selector);
});

test('the chart renders with the released values in place of its own, as `helm upgrade --reuse-values` has it', () => {
  const chart = join(tree, 'upgraded-chart');
  cpSync(inRepo('manifests/chart'), chart, { recursive: true });
  cpSync(join(tree, 'manifests/chart/values.yaml'), join(chart, 'values.yaml'));
  const parts = ['podMonitor', 'prometheusRule', 'dashboard', 'networkPolicy'].map(
    (part) => `--set=${part}.enabled=true`,
  );
  const rendered = execFileSync('helm', ['template', 'pathprobe', chart, ...parts], { encoding: 'utf8' });
  expect(rendered.match(/^kind: DaemonSet$/gm)).toHaveLength(2);
  expect(rendered).not.toMatch(/<no value>|<nil>|%!/);
});

test('every alert keeps its name and labels', () => {
  const alertsOf = (text: string) =>
    parse(text)
      .groups.flatMap(({ rules }) => rules)
      .filter(({ alert }) => alert)
      .flatMap(({ alert, labels }) => [
        alert,
        ...Object.entries(labels).map(([key, value]) => `${alert} ${key}=${value}`),
      ]);
  expect(lost(alertsOf(releasedText('manifests/alerts.yaml')), alertsOf(repoText('manifests/alerts.yaml')))).toEqual(
    [],
  );
});
