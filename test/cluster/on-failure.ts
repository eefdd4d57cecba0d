import { beforeEach } from 'vitest';
import { attempt, CLUSTER, clusterVerdict, getJson, NODES } from './lab.ts';

// The lab's logs and agents end with it, so a failed test prints what they know.

/** This tells a false alarm from a control plane that really stalled. */
const LAB_HEALTH =
  'date; grep -H some /proc/pressure/*; grep -E "took too long|slow" /run/lab/etcd.log | tail -n 20 | sed -E "s/ request .* took / took /"';

async function historyOf(node, since) {
  const { findings } = await getJson(node, '/v1/history');
  const lines = findings
    .filter(({ end }) => end === undefined || end >= since)
    .map(
      ({ start, end = 'now', severity, cause, subject, summary }) =>
        `  ${start} to ${end}  ${severity} ${cause} ${subject}: ${summary}`,
    );
  return [`Findings of ${node} since ${since}:`, ...lines].join('\n');
}

const currentFindings = async () =>
  `The cluster's findings now: ${JSON.stringify((await clusterVerdict()).findings, null, 2)}`;

beforeEach(({ onTestFailed }) => {
  const since = new Date().toISOString();
  onTestFailed(async () => {
    const parts = [
      attempt(CLUSTER, ['exec', 'sh', '-c', LAB_HEALTH]).then(({ stdout }) => stdout),
      ...NODES.map((node) => historyOf(node, since)),
      currentFindings(),
    ];
    // An agent that does not answer must not hide the others.
    console.error((await Promise.all(parts.map((part) => part.catch(String)))).join('\n'));
  });
});
