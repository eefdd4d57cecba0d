import assert from 'node:assert/strict';
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { alertmanagerFlags, readNotifications, RECEIVER, sendingTo } from '../manifests/alertmanager.ts';
import { eventually, inLab, LAB_HOME, NODES, ROOT } from './lab.ts';

/** Starts Prometheus on the lab's router with the documented config. It ends with the lab. */
export async function startPrometheus(moreConfig = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'pathprobe-prometheus-'));
  const config = parse(readFileSync(join(ROOT, 'manifests/prometheus-scrape.yaml'), 'utf8'));
  // The one change: it runs outside the cluster.
  config.scrape_configs[0].kubernetes_sd_configs[0].kubeconfig_file = '/run/lab/kubeconfig';
  writeFileSync(join(folder, 'prometheus.yml'), stringify({ ...config, ...moreConfig }));
  copyFileSync(join(ROOT, 'manifests/alerts.yaml'), join(folder, 'alerts.yaml'));
  await inLab('cp', '-r', folder, '/run/lab/prometheus');
  rmSync(folder, { recursive: true });
  await inLab(
    'sh',
    '-c',
    'cd /run/lab/prometheus && setsid -f "$0" --web.listen-address=127.0.0.1:9090 >log 2>&1 </dev/null',
    join(LAB_HOME, 'prometheus/bin/prometheus'),
  );
}

/** Starts Alertmanager with the documented route as it stands, its receiver, and a Prometheus that sends to it. */
export async function startPaging() {
  const background = (log, ...command) =>
    inLab('sh', '-c', `setsid -f "$@" >/run/lab/${log} 2>&1 </dev/null`, 'sh', ...command);
  await background('notifications', process.execPath, RECEIVER, '9095');
  await background(
    'alertmanager.log',
    'prometheus-alertmanager',
    ...alertmanagerFlags(join(ROOT, 'manifests/alertmanager.yaml'), '/run/lab/alertmanager', 9093),
  );
  await eventually(() => inLab('curl', '-fsS', 'http://127.0.0.1:9093/-/ready'));
  await startPrometheus(sendingTo(9093));
  await eventually(async () => assert.equal((await query('up == 1')).length, 2 * NODES.length));
}

export const notifications = async () => readNotifications(await inLab('cat', '/run/lab/notifications'));

async function api(route, ...curlArgs) {
  const answer = JSON.parse(
    await inLab('curl', '-sS', '-m', '10', '-G', `http://127.0.0.1:9090/api/v1/${route}`, ...curlArgs),
  );
  if (answer.status !== 'success') throw new Error(answer.error);
  return answer.data;
}

export const query = async (expression) => (await api('query', '--data-urlencode', `query=${expression}`)).result;

/** Leaves out the one for the lab's certificates, which last two days. */
export const firing = async () =>
  (await api('alerts')).alerts.filter(
    ({ state, labels }) => state === 'firing' && labels.alertname !== 'PathprobeApiCertificateExpiring',
  );

export function dashboardQueries() {
  const expressions = [];
  JSON.parse(readFileSync(join(ROOT, 'manifests/dashboard.json'), 'utf8'), (key, value) => {
    if (key === 'expr') expressions.push(value.replace(/\$(node|cluster)/g, '.*'));
    return value;
  });
  return expressions;
}
