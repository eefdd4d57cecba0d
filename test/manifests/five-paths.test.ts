import { expect, test } from 'vitest';
import { MAIN_PATHS } from '../../src/paths/index.ts';
import { scratchFiles } from '../config/scratch.ts';
import { CLUSTERS } from '../golden/clusters.ts';
import { PATHS, planOf } from '../golden/product.ts';
import { loadSettings } from '../support/settings.ts';
import { fivePathSettings } from './helm.ts';

/** The main paths, and the direct ways to the servers behind the two VIPs. */
const KEPT = [...MAIN_PATHS.keys(), 'api_endpoint', 'dns_endpoint'].sort();

const write = scratchFiles();
function loaded() {
  const file = write('settings.yaml', JSON.stringify(fivePathSettings()));
  const { disable, ownService, annotations } = loadSettings(['--config', file], {});
  return { disable, ownService, annotations };
}

test('values-five-paths.yaml disables every other path, so a new path must be listed there', () => {
  expect(PATHS.filter((path) => !fivePathSettings().disable.includes(path)).sort()).toEqual(KEPT);
});

test('in no cluster does an agent with those values plan another path', () => {
  const planned = Object.values(CLUSTERS).flatMap((cluster) =>
    ['host', 'pod'].flatMap(
      (variant) => planOf({ ...cluster, settings: { ...cluster.settings, ...loaded() } }, variant).checks,
    ),
  );
  expect([...new Set(planned.map(({ path }) => path))].sort()).toEqual(KEPT);
});
