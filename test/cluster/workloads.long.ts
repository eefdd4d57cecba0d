import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { whileOn } from './lab.ts';
import { staysQuiet } from './quiet.ts';
import { healthy, named, raisedSince } from './replay.ts';
import { replayUnseen } from './unseen.ts';
import { withLab } from './with-lab.ts';
import { HURT_OTHERWISE, HURT_WORKLOADS } from './workload-scenarios.ts';

// What applications meet and the agents' own pods do not, with default settings.

withLab();

const STEADY_MS = 12_000;

async function isNamedInTimeAndAlone(scenario) {
  const { cause, withinS } = scenario;
  await healthy();
  const since = new Date().toISOString();
  await replayUnseen({ staysMs: STEADY_MS, ...scenario }, async (brokenAt) => {
    const raised = await raisedSince(since);
    for (const subject of new Set(raised.map((finding) => finding.subject))) {
      const times = raised.filter((finding) => finding.subject === subject).map(({ detected }) => Date.parse(detected));
      const seconds = (Math.min(...times) - brokenAt) / 1000;
      expect(seconds, `${subject} was named before the break`).toBeGreaterThan(0);
      expect(seconds, `seconds to name ${subject}`).toBeLessThanOrEqual(withinS);
    }
  });
  const raised = await raisedSince(since);
  expect(raised).not.toEqual([]);
  expect(named(raised.filter((finding) => finding.cause !== cause))).toEqual([]);
  const raisings = raised.map(({ by, subject }) => `${subject} by ${by}`);
  expect(raisings, 'it cleared and came back').toEqual([...new Set(raisings)]);
}

describe('faults from the field', () => {
  test.each(HURT_WORKLOADS)('$fault is $cause within $withinS s, and nothing else', isNamedInTimeAndAlone);
});

describe('other mechanisms', () => {
  test.each(HURT_OTHERWISE)('$fault is $cause within $withinS s, and nothing else', isNamedInTimeAndAlone);
});

test.each([
  { fault: 'healthy-noisy-workloads', seconds: 60 },
  { fault: 'healthy-unruly-workloads', seconds: 120 },
])('$fault is no finding', async ({ fault, seconds }) => {
  await healthy();
  await staysQuiet(() => whileOn([fault], () => sleep(seconds * 1000)));
});
