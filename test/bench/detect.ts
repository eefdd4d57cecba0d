// Time from a fault to the right finding, at default settings in the lab. Needs root.
//   npm run bench:detect [-- FAULT...]
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { applyManifest, clusterVerdict, eventually, fault, kubectl, startLab, stopLab } from '../cluster/lab.ts';
import { firing, startPrometheus } from '../cluster/prometheus.ts';
import { diagnosed, healthy, putSettings, resolved, restartAgents } from '../cluster/replay.ts';
import { CUSTOM_CHECKS, FROM_THE_FIELD, INCIDENTS, OUR_OWN, RESTAGED } from '../cluster/scenarios.ts';

const TARGETS = { median: 10, total: 20, partial: 60, page: 90 };

/** Where the fault shows later than the command that stages it ends, or sooner. */
const ONSET = {
  async 'tainted-node-without-cni'(staging) {
    await staging;
    await eventually(
      async () =>
        assert.match(
          await kubectl('get', 'node', 'w2', '-o', 'jsonpath={.status.conditions}'),
          /NetworkPluginNotReady/,
        ),
      60_000,
      200,
    );
  },
  // The first old replica is told to stop. Its Pod vanishes seconds after its last answer, which would flatter the figure.
  async 'kube-proxy-frozen'() {
    const stopping = () =>
      kubectl(
        '-n',
        'kube-system',
        'get',
        'pods',
        '-l',
        'k8s-app=kube-dns',
        '-o',
        'jsonpath={.items[*].metadata.deletionTimestamp}',
      );
    await eventually(async () => assert.match(await stopping(), /\d/), 60_000, 200);
  },
};

const paged = (cause) =>
  eventually(async () => assert.ok((await firing()).some(({ labels }) => labels.cause === cause)));

async function measure(scenario) {
  await healthy();
  // Faults come at no particular point of the agents' beat.
  await sleep(Math.random() * 3000);
  const staging = fault(scenario.fault, 'on');
  await (ONSET[scenario.fault]?.(staging) ?? staging);
  const brokenAt = Date.now();
  await staging;
  // The finding's own timestamp: the cache and the fan-out of /v1/cluster come on top of it.
  const findings = await diagnosed(await resolved(scenario));
  const detect = (Math.min(...findings.map(({ since }) => Date.parse(since))) - brokenAt) / 1000;
  assert.ok(detect > 0, `${scenario.fault} was named before the clock started`);
  const verdict = (Date.now() - brokenAt) / 1000;
  const page = INCIDENTS.includes(scenario)
    ? await paged(scenario.cause).then(() => (Date.now() - brokenAt) / 1000)
    : undefined;
  await fault(scenario.fault, 'off');
  const mendedAt = Date.now();
  await eventually(async () => assert.deepEqual((await clusterVerdict()).findings, []), 180_000, 300);
  return { ...scenario, detect, verdict, page, clear: (Date.now() - mendedAt) / 1000 };
}

const wanted = process.argv.slice(2);
// Of the faults that are only staged anew, the partial ones can take a time of their own.
const isUsual = (scenario) => scenario.partial || !RESTAGED.includes(scenario);
const scenarios = [...INCIDENTS, ...FROM_THE_FIELD, ...OUR_OWN, ...RESTAGED].filter((one) =>
  wanted.length === 0 ? isUsual(one) : wanted.includes(one.fault),
);
const rows = [];
try {
  await startLab();
  await applyManifest();
  await putSettings({ custom: CUSTOM_CHECKS });
  await restartAgents();
  await startPrometheus();
  console.log(
    '| Fault | Cause | Kind | First finding, s | In `/v1/cluster`, s | Cleared, s | Alert firing, s |\n|---|---|---|--:|--:|--:|--:|',
  );
  for (const scenario of scenarios) {
    const row = await measure(scenario);
    rows.push(row);
    console.log(
      `| ${row.fault} | \`${row.cause}\` | ${row.partial ? 'partial' : 'total'} | ${row.detect.toFixed(1)} | ${row.verdict.toFixed(1)} | ${row.clear.toFixed(1)} | ${row.page?.toFixed(0) ?? ''} |`,
    );
  }
} finally {
  await stopLab();
}

const times = (partial) =>
  rows
    .filter((row) => Boolean(row.partial) === partial)
    .map(({ detect }) => detect)
    .sort((a, b) => a - b);
const [total, partial] = [times(false), times(true)];
const figures = {
  median: total[total.length >> 1],
  total: total.at(-1),
  partial: partial.at(-1),
  page: rows
    .flatMap(({ page }) => page ?? [])
    .sort((a, b) => a - b)
    .at(-1),
};
const labels = {
  median: 'total failures, median',
  total: 'total failures, slowest',
  partial: 'partial failures, slowest',
  page: 'alert firing, slowest',
};
console.log();
for (const [name, seconds] of Object.entries(figures).filter(([, seconds]) => seconds !== undefined)) {
  console.log(
    `${labels[name]}: ${seconds.toFixed(1)} s (target ${TARGETS[name]} s${seconds > TARGETS[name] ? ', MISSED' : ''})`,
  );
}
