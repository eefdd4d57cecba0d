import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { loadSettings } from '../support/settings.ts';
import { parseInventory } from '../../src/discovery/inventory-format.ts';
import { VERSION } from '../../src/util/version.ts';
import { repoText } from '../manifests/helm.ts';
import { scratchFiles } from './scratch.ts';

const write = scratchFiles();
const manual = repoText('docs/configuration.md');
const examples = (name: string) =>
  [...manual.matchAll(new RegExp(`\`\`\`yaml\n# ${name}\n(.*?)\`\`\``, 'gs'))].map(([, text]) => text);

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

test("the chart installs this package's version", () => {
  expect(parse(repoText('manifests/chart/Chart.yaml')).appVersion).toBe(VERSION);
});
