import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parse, parseAllDocuments } from 'yaml';

export const inRepo = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const repoText = (path: string) => readFileSync(inRepo(path), 'utf8');

/** The flags that render the chart for a platform. */
export const OPENSHIFT = '--api-versions=security.openshift.io/v1';
export const AUTOPILOT = `--values=${inRepo('manifests/chart/values-autopilot.yaml')}`;

const FIVE_PATHS_FILE = 'manifests/chart/values-five-paths.yaml';
export const FIVE_PATHS = `--values=${inRepo(FIVE_PATHS_FILE)}`;
export const fivePathSettings = () => parse(repoText(FIVE_PATHS_FILE)).settings;

/** Throws with helm's message when the values are refused. Later flags win. */
export function helmTemplate(values: object = {}, ...flags: string[]) {
  const args = [
    'template',
    'pathprobe',
    inRepo('manifests/chart'),
    '--namespace=pathprobe',
    '--kube-version=1.34.0',
    '--values=-',
    ...flags,
  ];
  return execFileSync('helm', args, { input: JSON.stringify(values), encoding: 'utf8', stdio: 'pipe' });
}

/** The chart's objects, by `Kind/name`. */
export function chartObjects(values: object = {}, ...flags: string[]) {
  const objects = parseAllDocuments(helmTemplate(values, ...flags)).map((document) => {
    if (document.errors[0]) throw document.errors[0];
    return document.toJS();
  });
  return Object.fromEntries(
    objects.filter(Boolean).map((object) => [`${object.kind}/${object.metadata.name}`, object]),
  );
}

/** What each file that is derived from the chart should hold. */
export function renderedFiles() {
  const note = (source: string) => `# Written by \`npm run manifests\` from ${source}. Make changes there.\n`;
  // Helm versions differ in their blank lines.
  const objects = helmTemplate({ createNamespace: true }, '--skip-tests').replace(/^(# Source: .*)?\n/gm, '');
  return {
    'manifests/pathprobe.yaml': note('manifests/chart') + objects,
    'manifests/alerts.yaml': note('manifests/chart/files/alerts.yaml') + repoText('manifests/chart/files/alerts.yaml'),
    'manifests/dashboard.json': repoText('manifests/chart/files/dashboard.json'),
  };
}
