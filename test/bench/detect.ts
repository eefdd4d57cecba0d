// Time from a fault to the right finding, at default settings in the lab. Needs root.
//   npm run bench:detect [-- FAULT...]
//   npm run bench:detect -- --five-paths [FAULT...]    with the settings of values-five-paths.yaml
//   npm run bench:detect -- --from FILE    the same figures from lab tests that ran with SAVE_TIMES=FILE
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { applyManifest, clusterVerdict, eventually, fault, startLab, stopLab } from '../cluster/lab.ts';
import { firing, startPrometheus } from '../cluster/prometheus.ts';
import { diagnosed, expectedOf, healthy } from '../cluster/replay.ts';
import { CUSTOM_CHECKS, INCIDENTS, RESTAGED, ROUTED } from '../cluster/scenarios.ts';
import { secondsToName, stage } from '../cluster/timing.ts';
import { fivePathSettings } from '../manifests/helm.ts';

/** After a start or a doubt the agents probe fast for a while, which would flatter the figures. */
const UNTIL_CALM_MS = { start: 30_000, fault: 14_000 };
const BEAT_MS = 5000;
const TARGETS = { median: 3, total: 10, partial: 60, page: 90 };

const paged = (cause) =>
  eventually(async () =>
    assert.ok(
      (await firing()).some(({ labels }) => labels.cause === cause),
      `no alert for ${cause}`,
    ),
  );

async function measure(scenario) {
  await healthy();
  // Faults come at no particular point of the agents' beat.
  await sleep(UNTIL_CALM_MS.fault + Math.random() * BEAT_MS);
  const expected = await expectedOf(scenario);
  const brokenAt = await stage(scenario.fault);
  const detect = secondsToName(await diagnosed(...expected), brokenAt);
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

function printRow({ fault, cause, partial, detect, verdict, clear, page }) {
  const seconds = [detect?.toFixed(1), verdict?.toFixed(1), clear?.toFixed(1), page?.toFixed(0)];
  console.log(`| ${[fault, `\`${cause}\``, partial ? 'partial' : 'total', ...seconds].join(' | ')} |`);
}

async function measureAll(wanted, settings) {
  // Of the faults that are only staged anew, the partial ones can take a time of their own.
  const isUsual = (scenario) => scenario.partial || !RESTAGED.includes(scenario);
  const scenarios = ROUTED.filter((one) => (wanted.length === 0 ? isUsual(one) : wanted.includes(one.fault)));
  const rows = [];
  try {
    await startLab();
    await applyManifest({ ...settings, custom: CUSTOM_CHECKS });
    await Promise.all([startPrometheus(), sleep(UNTIL_CALM_MS.start)]);
    for (const scenario of scenarios) {
      rows.push(await measure(scenario));
      printRow(rows.at(-1));
    }
  } finally {
    await stopLab();
  }
  return rows;
}

function readAll(file) {
  const rows = readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  for (const row of rows) printRow(row);
  return rows;
}

console.log(
  '| Fault | Cause | Kind | First finding, s | In `/v1/cluster`, s | Cleared, s | Alert firing, s |\n|---|---|---|--:|--:|--:|--:|',
);
const args = process.argv.slice(2);
const isFivePaths = args[0] === '--five-paths';
const settings = isFivePaths ? fivePathSettings() : {};
const rows = args[0] === '--from' ? readAll(args[1]) : await measureAll(args.slice(isFivePaths ? 1 : 0), settings);

/** Its first finding is that of a rare check. */
const isSecondary = ({ cause }) => cause === 'kubelet_unreachable';

const times = (partial) =>
  rows
    .filter((row) => !row.withinS && !isSecondary(row) && Boolean(row.partial) === partial)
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
for (const { fault, detect, withinS } of rows.filter((row) => row.withinS))
  console.log(`${fault}: ${detect.toFixed(1)} s (target ${withinS} s${detect > withinS ? ', MISSED' : ''})`);
for (const [name, seconds] of Object.entries(figures).filter(([, seconds]) => seconds !== undefined)) {
  const target = TARGETS[name] ? ` (target ${TARGETS[name]} s${seconds > TARGETS[name] ? ', MISSED' : ''})` : '';
  console.log(`${labels[name]}: ${seconds.toFixed(1)} s${target}`);
}
