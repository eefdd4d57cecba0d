import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { loadSettings } from '../support/settings.ts';
import { KEYS, SETTINGS } from '../../src/config/schema.ts';
import { parseInventory } from '../../src/discovery/inventory-format.ts';
import { VERSION } from '../../src/util/version.ts';
import { repoText } from '../manifests/helm.ts';
import { scratchFiles } from './scratch.ts';

const write = scratchFiles();
const manual = repoText('docs/configuration.md');
const section = (title: string) => manual.split(/^## /m).find((text) => text.startsWith(title)) ?? '';
const examples = (name: string) =>
  [...manual.matchAll(new RegExp(`\`\`\`yaml\n# ${name}\n(.*?)\`\`\``, 'gs'))].map(([, text]) => text);
const rows = [...section('Settings').matchAll(/^\| `(\w+)` \| (?:`(.*?)` )?\|(.*)/gm)];

test('the manual lists every setting, with its default', () => {
  expect(rows.map(([, key, fallback = '']) => [key, fallback])).toEqual(
    KEYS.map((key) => [key, SETTINGS[key].fallback ?? '']),
  );
});

test("the manual's examples are valid", () => {
  const settings = examples('settings.yaml').map((text) =>
    loadSettings(['--config', write('settings.yaml', text)], {}),
  );
  expect(settings.map(({ custom }) => custom.length)).toEqual([0, 3, 0]);
  expect(settings.at(-1).services.map(({ port }) => port)).toEqual([8080, 'http', 80]);

  write('ca.crt', '');
  write('token', '');
  const [nodes] = examples('nodes.yaml');
  expect(
    parseInventory(nodes, write('nodes.yaml', nodes), loadSettings(['--node-name=cp1'], {})).inventory.agents,
  ).toHaveLength(3);
});

test('the manual lists every chart value', () => {
  for (const key of Object.keys(parse(repoText('manifests/chart/values.yaml'))))
    expect(section('Helm chart')).toContain(`\`${key}\``);
});

test('the chart accepts every setting that it does not set itself', () => {
  const { properties } = JSON.parse(repoText('manifests/chart/values.schema.json')).properties.settings;
  expect(Object.keys(properties)).toEqual(rows.filter((row) => !row[3].includes('†')).map(([, key]) => key));
});

test("the chart installs this package's version", () => {
  expect(parse(repoText('manifests/chart/Chart.yaml')).appVersion).toBe(VERSION);
});

test('the alerting page has the scrape config, and a section for each alert', () => {
  const page = repoText('docs/alerting.md');
  expect(page).toContain(repoText('manifests/prometheus-scrape.yaml'));
  const alerts = [...repoText('manifests/alerts.yaml').matchAll(/- alert: (\w+)/g)].map(([, name]) => name);
  expect([...page.matchAll(/^### (Pathprobe\w+)/gm)].map(([, name]) => name)).toEqual([...new Set(alerts)]);
});
