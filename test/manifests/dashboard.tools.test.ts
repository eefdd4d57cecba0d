// Grafana publishes its schema as TypeScript types, so the compiler is the validator.
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { PATH_NAMES } from '../../src/registry.ts';
import { Metrics } from '../../src/views/metrics.ts';
import { scratchFiles } from '../config/scratch.ts';
import { metricsState } from '../views/metrics-samples.ts';
import { repoText } from './helm.ts';

const write = scratchFiles();
const TEXT = repoText('manifests/dashboard.json');
const TYPES = join(dirname(createRequire(import.meta.url).resolve('@grafana/schema/package.json')), 'dist/types');
const panelTypes = (name) => JSON.stringify(join(TYPES, `raw/composable/${name}/panelcfg/x/types.gen.js`));

const PREAMBLE = `
  import type { Dashboard, Panel, RowPanel } from ${JSON.stringify(join(TYPES, 'index.js'))};
  import type * as stat from ${panelTypes('stat')};
  import type * as table from ${panelTypes('table')};
  import type * as timeline from ${panelTypes('statetimeline')};
  import type * as timeseries from ${panelTypes('timeseries')};

  // JSON holds the values of the enums.
  type Json<T> = T extends string ? \`\${T}\` : T extends object ? { [K in keyof T]: Json<T[K]> } : T;
  // Grafana fills in the options that a panel leaves out.
  type Of<Options, Custom> = Omit<Panel<{}, Partial<Custom>>, 'options'> & { options?: Partial<Options> };
  interface Panels {
    row: RowPanel;
    stat: Of<stat.Options, {}>;
    table: Of<table.Options, table.FieldConfig>;
    'state-timeline': Of<timeline.Options, timeline.FieldConfig>;
    timeseries: Of<timeseries.Options, timeseries.FieldConfig>;
  }`;

function schemaErrors(text) {
  const { panels, ...dashboard } = JSON.parse(text);
  const source = [
    PREAMBLE,
    `const dashboard: Json<Dashboard> = ${JSON.stringify(dashboard)};`,
    ...panels.map((panel) => `const panel${panel.id}: Json<Panels['${panel.type}']> = ${JSON.stringify(panel)};`),
  ];
  const program = ts.createProgram([write('dashboard.ts', source.join('\n'))], {
    strict: true,
    skipLibCheck: true,
    types: [],
    lib: ['lib.es5.d.ts'],
    module: ts.ModuleKind.Preserve,
  });
  return ts.getPreEmitDiagnostics(program).map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'));
}

test("the dashboard fits Grafana's schema", () => {
  expect(schemaErrors(TEXT)).toEqual([]);
});

test.each([
  ['an unknown key', '"gridPos"', '"gridPosition"', /gridPosition/],
  ['a missing key', '"collapsed": false,', '', /collapsed/],
  ['an unknown word', '"mode": "absolute"', '"mode": "exact"', /exact/],
  ['a number out of range', '"graphTooltip": 1', '"graphTooltip": 7', /DashboardCursorSync/],
  ['an unknown panel', '"type": "stat"', '"type": "singlestat"', /singlestat/],
  ["a wrong type in a panel's own options", '"minWidth": 70', '"minWidth": "70"', /'string' is not .* 'number'/],
])('the check finds %s', (_, right, wrong, error) => {
  expect(schemaErrors(TEXT.replace(right, wrong)).join('\n')).toMatch(error);
});

test('no two panels overlap', () => {
  const cells = JSON.parse(TEXT).panels.flatMap(({ gridPos: { x, y, w, h } }) =>
    Array.from({ length: w * h }, (_, index) => `${x + (index % w)},${y + Math.floor(index / w)}`),
  );
  expect(new Set(cells).size).toBe(cells.length);
});

test('the dashboard asks only for metrics and paths that there are', async () => {
  const scrape = await new Metrics(metricsState).render();
  const names = TEXT.match(/\b(pathprobe|process)_\w+/g).map((name) => name.replace(/_bucket$/, ''));
  expect(names.filter((name) => !scrape.includes(`# TYPE ${name} `))).toEqual([]);
  const paths = [...TEXT.matchAll(/path=~?\\"([\w|]+)/g)].flatMap(([, list]) => list.split('|'));
  expect(PATH_NAMES).toEqual(expect.arrayContaining(paths));
});
