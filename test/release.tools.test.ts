// The release workflow, as far as it runs without GitHub.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { VERSION } from '../src/util/version.ts';
import { repoText } from './manifests/helm.ts';
import { CHECKOUT, copyCheckout } from './support/fresh-clone.ts';

const WORKFLOW = '.github/workflows/release.yaml';
const workflow = parse(repoText(WORKFLOW));

const work = mkdtempSync(join(tmpdir(), 'pathprobe-release-'));
afterAll(() => rmSync(work, { recursive: true, force: true }));
// A copy, since packing rebuilds the bundle that other tests are running.
const copy = join(work, 'repository');
copyCheckout(copy);
symlinkSync(join(CHECKOUT, 'node_modules'), join(copy, 'node_modules'));

/** Runs the workflow's own step. */
function packageFor(tag: string) {
  const temp = mkdtempSync(join(work, 'runner-'));
  const github = { GITHUB_REF_NAME: tag, GITHUB_REPOSITORY: 'Acme/probe', GITHUB_OUTPUT: join(temp, 'output') };
  const { run } = workflow.jobs.package.steps.find(({ id }) => id === 'package');
  const env = { ...process.env, ...github, RUNNER_TEMP: temp };
  const { status, stderr } = spawnSync('bash', ['-eo', 'pipefail', '-c', run], { cwd: copy, env, encoding: 'utf8' });
  return { status, stderr, folder: join(temp, 'release'), output: github.GITHUB_OUTPUT };
}

test.each([
  ['actionlint', WORKFLOW],
  ['shellcheck', '.github/package'],
])('%s accepts %s', (program, file) => {
  expect(spawnSync(program, [file], { cwd: CHECKOUT, encoding: 'utf8' })).toMatchObject({ status: 0, stdout: '' });
});

test('only the last job may change the repository, and the one that runs npm may write nothing', () => {
  expect(workflow.permissions).toEqual({});
  expect(Object.values(workflow.jobs).map(({ permissions }) => permissions)).toEqual([
    { contents: 'read' },
    { contents: 'read', packages: 'write' },
    { contents: 'write', packages: 'write' },
  ]);
});

test('the chart and the manifest name the published image, and the plugin runs', () => {
  const { status, stderr, folder, output } = packageFor(`v${VERSION}`);
  expect(status, stderr).toBe(0);
  const run = (program: string, ...args: string[]) => execFileSync(program, args, { cwd: folder, encoding: 'utf8' });
  const [chart, plugin] = [`pathprobe-${VERSION}.tgz`, `kubectl-pathprobe-${VERSION}.tgz`];
  expect(readdirSync(folder).sort()).toEqual(['SHA256SUMS', plugin, chart, 'pathprobe.yaml']);
  expect(run('sha256sum', '--check', 'SHA256SUMS').match(/OK/g)).toHaveLength(3);

  const image = `ghcr.io/acme/probe:${VERSION}`;
  expect(readFileSync(output, 'utf8')).toBe(`image=${image}\n`);
  for (const objects of [run('helm', 'template', chart), run('cat', 'pathprobe.yaml')])
    expect(new Set(objects.match(/(?<= image: ").*(?=")/g))).toEqual(new Set([image]));

  run('tar', '-xf', plugin);
  expect(run('package/dist/pathprobe.cjs', '--version')).toBe(`${VERSION}\n`);
});

test('a tag that is not the version is refused', () => {
  const { status, stderr, folder } = packageFor('v9.9.9');
  expect([status, stderr]).toEqual([1, `package: the tag is v9.9.9, but package.json has version ${VERSION}\n`]);
  expect(existsSync(folder)).toBe(false);
});

test('so is a chart of another version', () => {
  const file = join(copy, 'manifests/chart/Chart.yaml');
  const chart = readFileSync(file, 'utf8');
  onTestFinished(() => writeFileSync(file, chart));
  writeFileSync(file, chart.replace(/appVersion: .*/, 'appVersion: 0.0.1'));
  expect(packageFor(`v${VERSION}`)).toMatchObject({ status: 1, stderr: expect.stringContaining('appVersion') });
});
