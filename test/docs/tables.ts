// The reference's tables, made from the code. Each stands in its page between `<!-- NAME -->` and `<!-- /NAME -->`.
import { isMap, parse, parseDocument } from 'yaml';
import { CAUSE_TITLES } from '../../src/causes/titles.ts';
import { KEYS, SETTINGS } from '../../src/config/schema.ts';
import { LAYERS } from '../../src/engine/explain/cause.ts';
import { countedInterval } from '../../src/engine/plan/intervals.ts';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { VARIANTS } from '../../src/model/terms.ts';
import { PATHS_IN_REPORTS } from '../../src/paths/index.ts';
import { REGISTRY } from '../../src/registry.ts';
import { ENDINGS } from '../../src/trace/result.ts';
import { distinct, groupsOf } from '../../src/util/groups.ts';
import { Metrics } from '../../src/views/metrics.ts';
import { CLUSTERS } from '../golden/clusters.ts';
import { inRepo, repoText } from '../manifests/helm.ts';
import { SET_BY_CHART } from '../manifests/settings-schema.ts';
import { planInput } from '../support/plan-input.ts';
import { loadSettings } from '../support/settings.ts';
import { metricsState } from '../views/metrics-samples.ts';

const code = (text = '') => text && `\`${text}\``;
const codes = (names: string[]) => distinct(names).map(code).join(', ');

const table = (head: string[], rows: string[][]) =>
  [head, head.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');

const settings = () =>
  table(
    ['Key', 'Takes', 'Default', 'Meaning'],
    KEYS.map((key) => {
      const { takes, fallback, about } = SETTINGS[key];
      return [code(key) + (SET_BY_CHART.includes(key) ? ' †' : ''), takes, code(fallback), about];
    }),
  );

/** A row for each value of the first two levels, with the comment above it in values.yaml. */
function valueRows(block, prefix = ''): string[][] {
  return block.items.flatMap(({ key, value }, index) => {
    const name = prefix + key.value;
    // The library gives the comment above a block's first key to the block.
    const comment = key.commentBefore ?? (index === 0 && block.commentBefore);
    const meaning = (comment || '').replace(/\s+/g, ' ').trim();
    if (name === 'settings') return [[code(name), '', 'Any of the [settings](#settings).']];
    if (name === 'affinity') return [[code(name), 'No virtual nodes', meaning]];
    if (prefix || name === 'nodeSelector' || !isMap(value) || value.items.length === 0)
      return [[code(name), code(JSON.stringify(value).replace(/^"(.+)"$/, '$1')), meaning]];
    return [...(meaning ? [[code(name), '', meaning]] : []), ...valueRows(value, `${name}.`)];
  });
}

const chartValues = () =>
  table(['Value', 'Default', 'Meaning'], valueRows(parseDocument(repoText('manifests/chart/values.yaml')).contents));

function timesOf(checks): string {
  const seconds = checks.map(countedInterval).map((ms) => Number((ms / 1000).toFixed(ms < 10_000 ? 1 : 0)));
  return `${distinct([Math.min(...seconds), Math.max(...seconds)]).join(' to ')} s`;
}

/** From the plans of a control-plane node at the defaults, in a small cluster with named Services and custom checks. */
function paths() {
  const inventory = { ...CLUSTERS['control-plane'].inventory, services: CLUSTERS['user-checks'].inventory.services };
  const { custom } = loadSettings(['--config', inRepo('test/golden/settings.yaml')], {});
  const planned = VARIANTS.flatMap((variant) => {
    const { checks } = makePlan(planInput(inventory, { variant, custom }, { hairpinApplies: true }), REGISTRY);
    return checks.map((check) => ({ ...check, variant }));
  });
  const rows = PATHS_IN_REPORTS.map((name) => {
    const { question, secondary } = REGISTRY.path(name);
    const checks = planned.filter(({ path }) => path === name);
    const probes = [...groupsOf(checks, ({ protocol }) => protocol)].map(([protocol, some]) =>
      name === 'custom' ? protocol.toUpperCase() : `${protocol.toUpperCase()} ${timesOf(some)}`,
    );
    const variants = distinct(checks.map(({ variant }) => variant)).join(', ');
    return [code(name) + (secondary ? ' ‡' : ''), question, variants, probes.join(', '), code(checks[0]?.target)];
  });
  return table(['`path`', 'What it asks', 'From', 'Each target is probed every', 'Example `target`'], rows);
}

const causes = () =>
  table(
    ['`cause`', 'Title', 'Layer'],
    LAYERS.flatMap((layer) =>
      REGISTRY.causes
        .filter((cause) => cause.layer === layer)
        .map(({ name }) => name)
        .sort()
        .map((name) => [`[${code(name)}](runbook.md#${name})`, CAUSE_TITLES[name], layer]),
    ),
  );

/** The page names these itself: those of every series, and the sample check's own. */
const OTHER_LABELS = ['source_node', 'source_zone', 'variant', 'le', 'team'];

/** From a scrape, since only that shows the labels and the buckets. */
async function metrics() {
  const source = new Metrics(() => metricsState({ notChecked: [{ path: 'pod', protocol: 'udp', family: 'ipv4' }] }));
  source.observe('dns', 0.002);
  const blocks = (await source.render()).split('# HELP ').slice(1);
  const rows = blocks.map((block) => {
    const [, name, help, type, series] = /^(\w+) (.*)\n# TYPE \w+ (\w+)\s*([^]*)/.exec(block);
    // Some of the `process_` metrics need Linux, and none has labels.
    if (!series && !name.startsWith('process_')) throw new Error(`give ${name} a series in metrics-samples.ts`);
    const labels = [...series.matchAll(/[{,](\w+)="(.*?)"/g)];
    const buckets = distinct(labels.filter(([, label, le]) => label === 'le' && le !== '+Inf').map(([, , le]) => le));
    const names = labels.map(([, label]) => label).filter((label) => !OTHER_LABELS.includes(label));
    return [code(name), type, codes(names), buckets.length > 0 ? `${help} Buckets: ${buckets.join(', ')}.` : help];
  });
  return table(['Metric', 'Type', 'Labels', 'Meaning'], rows);
}

function alerts() {
  const rules = parse(repoText('manifests/chart/files/alerts.yaml')).groups.flatMap(({ rules }) => rules);
  const rows = rules
    .filter(({ alert }) => alert)
    .map(({ alert, for: after, labels, annotations: { summary } }) => [
      code(alert),
      labels.severity,
      after ? `after ${after}` : 'at once',
      summary.includes('pathprobe_finding_info')
        ? "The finding's sentence"
        : summary.replace(/\{\{ with .*?\{\{ end \}\}/g, '').replace(/\{\{.*?\}\}/g, '…'),
    ]);
  return table(['Alert', 'Severity', 'Fires', 'Summary'], rows);
}

const endings = () =>
  table(
    ['`status`', '`ending`'],
    [...groupsOf(Object.keys(ENDINGS), (ending) => ENDINGS[ending])].map(([status, all]) => [code(status), codes(all)]),
  );

function examplePath() {
  const source = repoText('src/paths/dns-pair/index.ts');
  return `\`\`\`ts\n${source.slice(source.indexOf('export const DNS_PAIR'))}\`\`\``;
}

const TABLES = {
  'docs/configuration.md': { settings, 'chart values': chartValues },
  'docs/http.md': { paths, causes, metrics, alerts, endings },
  'docs/development.md': { 'example path': examplePath },
};
export const PAGES = Object.keys(TABLES);

/** `text`, which is that of the page at `path`, with its tables renewed. */
export async function withTables(path: string, text: string): Promise<string> {
  for (const [name, make] of Object.entries<() => string | Promise<string>>(TABLES[path])) {
    const [start, end] = [`<!-- ${name} -->`, `<!-- /${name} -->`];
    if (!text.includes(start) || !text.includes(end)) throw new Error(`${path} lacks ${start} or ${end}`);
    text = `${text.slice(0, text.indexOf(start))}${start}\n\n${await make()}\n\n${text.slice(text.indexOf(end))}`;
  }
  return text;
}
