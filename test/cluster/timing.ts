import assert from 'node:assert/strict';
import { appendFileSync } from 'node:fs';
import { eventually, fault, kubectl } from './lab.ts';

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

/** Breaks the lab, and returns the time at which the fault first showed. */
export async function stage(name, env = {}) {
  const staging = fault(name, 'on', env);
  const [shownAt, output] = await Promise.all([(ONSET[name]?.(staging) ?? staging).then(() => Date.now()), staging]);
  // A staging that first sets up applications says when it broke them.
  return Number(/^broken at (\d+)$/m.exec(output)?.[1] ?? shownAt);
}

/** Until each cause had been named. These are the findings' own timestamps: /v1/cluster adds its cache and fan-out. */
export function secondsToName(findings, brokenAt) {
  const firstOf = (cause) =>
    Math.min(...findings.filter((one) => one.cause === cause).map(({ since }) => Date.parse(since)));
  return (Math.max(...findings.map(({ cause }) => firstOf(cause))) - brokenAt) / 1000;
}

/** Prints it, and adds it to the file that SAVE_TIMES names, for `npm run bench:detect -- --from FILE`. */
export function noteTime({ fault, cause, partial = false, withinS }, detect) {
  console.log(`${fault} was named after ${detect.toFixed(1)} s`);
  if (process.env.SAVE_TIMES)
    appendFileSync(process.env.SAVE_TIMES, `${JSON.stringify({ fault, cause, partial, withinS, detect })}\n`);
}
