// The rules and the documented route in a real Prometheus and Alertmanager, in real time, with staged findings.
// test/cluster/paging.long.ts does the same with real faults.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { findingStates } from '../../src/agent/finding-states.ts';
import { Metrics } from '../../src/views/metrics.ts';
import { scratchFiles } from '../config/scratch.ts';
import { metricsState } from '../views/metrics-samples.ts';
import { alertAbout, alertmanagerFlags, readNotifications, RECEIVER, sendingTo } from './alertmanager.ts';
import { inRepo, repoText } from './helm.ts';

const NODES = ['cp1', 'cp2', 'cp3', 'w1', 'w2'];
const findings = new Map(NODES.map((node) => [node, []]));
const children = [];
const servers = [];
let received = '';

afterAll(async () => {
  const running = children.filter((child) => child.kill('SIGKILL'));
  await Promise.all(running.map((child) => once(child, 'exit')));
  for (const server of servers) server.close();
});
const write = scratchFiles();

async function listen(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  servers.push(server);
  return server.address().port;
}

async function freePort() {
  const port = await listen();
  await once(servers.pop().close(), 'close');
  return port;
}

async function start(program, args) {
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  await once(child, 'spawn');
  children.push(child);
  return child;
}

async function agentOn(node) {
  const checkLabels = new Map(['db', 'queue'].map((check) => [check, { team: 'payments', tier: check }]));
  const metrics = new Metrics(() =>
    metricsState({ node, checkLabels, findings: findingStates(findings.get(node), []) }),
  );
  const port = await listen(async (_, response) => response.end(await metrics.render()));
  return { targets: [`127.0.0.1:${port}`], labels: { node, component: 'host', namespace: 'pathprobe' } };
}

const until = (check) => vi.waitFor(check, { timeout: 150_000, interval: 250 });

beforeAll(async () => {
  const static_configs = await Promise.all(NODES.map(agentOn));
  const [receiverPort, alertmanagerPort, prometheusPort] = [await freePort(), await freePort(), await freePort()];
  const receiver = await start(process.execPath, [RECEIVER, String(receiverPort)]);
  receiver.stdout.on('data', (chunk) => (received += chunk));

  // With the example of a team's route switched on.
  const route = repoText('manifests/alertmanager.yaml').replace(/# (- matchers| {2}receiver)/g, '$1');
  const payments = '  - {name: payments, webhook_configs: [{url: "http://127.0.0.1:9095/payments"}]}\n';
  const config = write('alertmanager.yml', (route + payments).replaceAll(':9095', `:${receiverPort}`));
  await start('prometheus-alertmanager', alertmanagerFlags(config, join(dirname(config), 'state'), alertmanagerPort));

  const scraping = {
    global: { scrape_interval: '15s', external_labels: { cluster: 'east' } },
    rule_files: [inRepo('manifests/alerts.yaml')],
    scrape_configs: [{ job_name: 'pathprobe', static_configs }],
    ...sendingTo(alertmanagerPort),
  };
  await start('prometheus', [
    `--config.file=${write('prometheus.yml', JSON.stringify(scraping))}`,
    `--storage.tsdb.path=${join(dirname(config), 'data')}`,
    `--web.listen-address=127.0.0.1:${prometheusPort}`,
    '--log.level=warn',
  ]);
  await until(async () => {
    await fetch(`http://127.0.0.1:${alertmanagerPort}/-/ready`);
    const answer = await (await fetch(`http://127.0.0.1:${prometheusPort}/api/v1/query?query=up`)).json();
    expect(answer.data.result).not.toEqual([]);
  });
});

const about = (cause) => readNotifications(received).filter((one) => one.cause === cause);
const firstThat = (cause, matches) =>
  until(() => about(cause).find(matches) ?? expect.fail(`no such notification of ${cause} in ${received}`));

function raise(witness, cause, subject, more = { node: subject }) {
  findings.get(witness).push({ cause, subject, severity: 'critical', summary: `It fails for ${subject}.`, ...more });
}
function clear(witness, cause) {
  const others = findings.get(witness).filter((finding) => finding.cause !== cause);
  findings.set(witness, others);
}

test.concurrent(
  'a second subject notifies again, and the resolved notice names the first',
  async () => {
    const raisedAt = Date.now();
    raise('w1', 'forwarding_off', 'w1');
    const first = await firstThat('forwarding_off', () => true);
    expect(first).toMatchObject({ receiver: 'pager', firing: ['w1'], commonLabels: { cluster: 'east', node: 'w1' } });
    expect(first.receivedAt - raisedAt).toBeLessThan(45_000);

    clear('w1', 'forwarding_off');
    raise('cp3', 'forwarding_off', 'cp3');
    const second = await firstThat('forwarding_off', ({ firing }) => firing.includes('cp3'));
    expect(second.receivedAt - first.receivedAt).toBeLessThan(60_000);
    const notice = await firstThat('forwarding_off', ({ resolved }) => resolved.includes('w1'));
    expect(alertAbout(notice, 'w1').annotations.summary).toBe('It fails for w1.');
    expect(about('forwarding_off')).toHaveLength(3);
    console.log(`notified after ${first.receivedAt - raisedAt} and ${second.receivedAt - first.receivedAt} ms`);
  },
  240_000,
);

test.concurrent(
  'many nodes with one cause are one notification, though they are scraped at different moments',
  async () => {
    for (const node of NODES) raise(node, 'mtu_black_hole', node);
    const first = await firstThat('mtu_black_hole', () => true);
    expect(first).toMatchObject({ receiver: 'pager', firing: NODES });
  },
  240_000,
);

test.concurrent(
  'each check with labels is one alert and one notification, for its team',
  async () => {
    for (const check of ['db', 'queue'])
      for (const node of NODES) raise(node, 'custom_check_failing', check, { subjectKind: 'check' });
    for (const check of ['db', 'queue']) {
      const first = await firstThat('custom_check_failing', ({ firing }) => firing.includes(check));
      expect(first).toMatchObject({ receiver: 'payments', firing: [check], commonLabels: { team: 'payments' } });
    }
  },
  240_000,
);

test.concurrent(
  'no two teams share a notification, none reaches the pager, and a resolved alert is listed once',
  async () => {
    const fail = (subject, labels) =>
      raise('w2', 'service_failing', subject, { owner: { namespace: subject.split('/')[0], labels } });
    fail('shop/service/pay', { team: 'payments' });
    fail('shop/service/web', { team: 'web' });
    fail('blog/service/web', { team: 'payments', namespace: 'shop', alertname: 'PathprobeFinding' });
    await until(() => expect(about('service_failing')).toHaveLength(3));
    const told = about('service_failing').map(
      ({ receiver, groupLabels: { namespace, team }, firing }) => `${receiver} ${namespace} ${team} ${firing}`,
    );
    expect(told.sort()).toEqual([
      'payments shop payments shop/service/pay',
      'teams blog payments blog/service/web',
      'teams shop web shop/service/web',
    ]);

    clear('w2', 'service_failing');
    await firstThat('service_failing', ({ resolved }) => resolved.includes('shop/service/web'));
    // Prometheus sends the resolved alert again after a minute.
    await sleep(50_000);
    fail('shop/service/cart', { team: 'web' });
    await firstThat('service_failing', ({ firing }) => firing.includes('shop/service/cart'));
    const resolved = about('service_failing').flatMap((one) => one.resolved);
    expect(resolved.sort()).toEqual(['blog/service/web', 'shop/service/pay', 'shop/service/web']);
  },
  360_000,
);

test.concurrent(
  'a shared way in pages the platform once, and no team',
  async () => {
    for (const [node, namespace] of Object.entries({ cp2: 'shop', w2: 'blog' })) {
      const owner = { namespace, labels: { team: 'payments' }, controller: 'ingress/nginx' };
      raise(node, 'ingress_controller_failing', `${namespace}/ingress/front`, { owner });
    }
    const first = await firstThat('ingress_controller_failing', () => true);
    expect(first).toMatchObject({ receiver: 'pager', firing: ['ingress/nginx'] });
    expect(first.commonLabels).toMatchObject({ alertname: 'PathprobeFinding', namespace: 'pathprobe' });
  },
  240_000,
);
