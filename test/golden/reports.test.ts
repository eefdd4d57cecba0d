// What simulated agents serve, 25 s into a fault.
import { expect, test } from 'vitest';
import { withFault } from '../recording/simulated.ts';
import { clusterHistoryText, clusterText, historyText, reportText } from './product.ts';

const KINDS = ['nothing', 'forwarding-off', 'default-deny', 'database-down'];
/** These measure the process that runs the test. */
const UNSTEADY = /^(process_|nodejs_)/;

/** Prometheus gives no meaning to the order of series or of labels. */
function inOrder(metrics) {
  const lines = metrics.split('\n').filter(Boolean);
  const nameOf = (line) => line.replace(/^# \w+ /, '').split(/[{ ]/)[0];
  const sorted = lines.map((line) => {
    const [, name, labels, value] = /^(\w+)\{(.*)\} (\S+)$/.exec(line) ?? [];
    if (!name) return line;
    const pairs = labels.match(/\w+="(\\.|[^"\\])*"/g).sort();
    return `${name}{${pairs}} ${UNSTEADY.test(name) ? 'ANY' : Number(Number(value).toPrecision(9))}`;
  });
  const keyed = sorted.map((line) => `${nameOf(line)} ${line}`).sort();
  return `${keyed.map((line) => line.slice(line.indexOf(' ') + 1)).join('\n')}\n`;
}

async function served({ world, faults, home }) {
  const answer = async (promise) => (await Promise.all([promise, world.clock.advance(5000)]))[0];
  const { host, pod } = (world.nodes.find((node) => world.taken.has(node)) ?? faults[0].home ?? home).agents;
  const cluster = await answer(home.agents.host.api.cluster());
  const report = await answer(host.api.report());
  return {
    'cluster.txt': clusterText(cluster),
    'report.txt': reportText(report),
    'report-all.txt': reportText(report, { all: true }),
    'history.txt': historyText(host.api.history()),
    'metrics-host.txt': inOrder(await host.api.metrics()),
    'metrics-pod.txt': inOrder(await pod.api.metrics()),
    'cluster-history.txt': clusterHistoryText(await answer(home.agents.host.api.clusterHistory())),
  };
}

test.each(KINDS)('the reports and metrics of %s', async (kind) => {
  for (const [file, text] of Object.entries(await withFault(kind, served)))
    await expect.soft(text).toMatchFileSnapshot(`reports/${kind}/${file}`);
});
