import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { agentPods, isOwnProbe, scrape, where } from './lab.ts';
import { healthy, raisedSince } from './replay.ts';

const TROUBLE = ['pathprobe_probes_failed_total', 'pathprobe_probe_errors_total', 'pathprobe_finding'];
const describe = ({ path, cause, family, reason, subject }) => `${path ?? cause} ${family ?? reason ?? subject}`;

/** Runs `action` while scraping every agent that is there, and requires that no probe fails and nothing is found. */
export async function staysQuiet(action) {
  const since = new Date().toISOString();
  // A finding's series shows also what an agent raised before a rollout took its history away.
  const failedBy = async (pod) =>
    where(await scrape(pod).catch(() => []), { name: TROUBLE })
      .filter((series) => series.cause || isOwnProbe(series))
      .map((series) => [`${pod.name} on ${pod.node}: ${describe(series)}`, series.value]);
  const failures = async () => (await Promise.all((await agentPods()).map(failedBy))).flat();
  const before = new Map(await failures());
  const grown = new Map();
  let done = false;
  const watching = (async () => {
    for (let last = false; !last; await sleep(last ? 0 : 1500)) {
      last = done;
      for (const [key, count] of await failures()) if (count > (before.get(key) ?? 0)) grown.set(key, count);
    }
  })();
  try {
    await action();
    await healthy();
  } finally {
    done = true;
    await watching;
  }
  expect([...grown], [...grown.keys()].join('; ')).toEqual([]);
  expect(await raisedSince(since)).toEqual([]);
}
