import { expect, test } from 'vitest';
import { CLUSTERS } from './clusters.ts';
import { PATHS, planOf } from './product.ts';

const VARIANTS = ['host', 'pod'];

function shown(value) {
  if (typeof value === 'number') return String(Number(value.toFixed(4)));
  if (Array.isArray(value)) return `[${value.map(shown)}]`;
  return typeof value === 'object' ? `{${pairs(value)}}` : value;
}

const pairs = (fields) =>
  Object.entries(fields)
    .filter(([, value]) => value !== undefined && value !== false)
    .map(([name, value]) => (value === true ? name : `${name}=${shown(value)}`))
    .sort()
    .join(' ');

const title = ({ path, target, protocol, address, port, family }) =>
  `${path} ${target} ${protocol} ${address} ${port} ${family}`;

const planLines = ({ peers, allowances, checks }) => [
  `peers: ${peers.join(' ')}`.trim(),
  ...allowances.map(({ budget, ...allowance }) => `extra probes of ${budget}: ${pairs(allowance)}`).sort(),
  ...checks
    .map((check) => `${title(check)} | ${pairs(check.details)} | ${check.probe} ${pairs(check.parameters)}`.trim())
    .sort(),
];

const hopLines = (hops) =>
  hops
    .map(({ component, traits, share, certainty }) => {
      const weights = pairs({ share: share !== 1 && share, certainty: certainty !== 1 && certainty });
      return `${component}: ${traits.toSorted().join(' ')}${weights && ` | ${weights}`}`;
    })
    .sort();

function routeText(check) {
  const route = hopLines(check.route);
  const more = hopLines(check.prerequisites).filter((line) => !route.includes(line));
  return [title(check), ...route, ...more.map((line) => `also needs ${line}`)].join('\n  ');
}

const fileOf = (cluster, linesOf) =>
  VARIANTS.map((variant) =>
    [`# The ${variant} agent of ${cluster.inventory.node}`, ...linesOf(planOf(cluster, variant)), ''].join('\n'),
  ).join('\n');

const withPinnedRoute = ({ routes = [] }, checks) =>
  checks.filter(({ path }) => routes === 'all' || routes.includes(path));
const clusters = Object.entries(CLUSTERS);

test.each(clusters)('the plan of %s', async (name, cluster) => {
  await expect(fileOf(cluster, planLines)).toMatchFileSnapshot(`plans/${name}.txt`);
});

test.each(clusters.filter(([, { routes }]) => routes))('the routes of %s', async (name, cluster) => {
  const text = fileOf(cluster, ({ checks }) => withPinnedRoute(cluster, checks).map(routeText).sort());
  await expect(text).toMatchFileSnapshot(`routes/${name}.txt`);
});

test('every path that has a probe has a pinned plan and route', () => {
  const checks = clusters.flatMap(([, cluster]) =>
    VARIANTS.flatMap((variant) => withPinnedRoute(cluster, planOf(cluster, variant).checks)),
  );
  expect(PATHS.filter((path) => !checks.some((check) => check.path === path))).toEqual([
    'new_pods',
    'workloads',
    'application',
  ]);
});
