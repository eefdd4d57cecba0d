import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentReport } from '../../../src/model/report.ts';
import type { Agent } from './agent.ts';
import type { Seat } from './stand-ins.ts';

/** `npm run test:long` gives outages their full length. */
export const LONG = process.env.LONG_OUTAGES === '1';
export const TEST_TIMEOUT_MS = LONG ? 900_000 : 180_000;

/** Tries `check` until it no longer throws. */
export async function until<T>(check: () => T | Promise<T>): Promise<T> {
  for (const end = performance.now() + 60_000; ; await sleep(600)) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > end) throw error;
    }
  }
}

/** `check` must hold each second, for this long. */
export async function throughout(seconds: number, check: () => unknown): Promise<void> {
  for (const end = performance.now() + seconds * 1000; performance.now() < end; await sleep(1000)) await check();
  await check();
}

export async function ownReport(agent: Agent): Promise<AgentReport> {
  const { variant } = agent.logged('started')[0]!;
  return (await agent.report()).agents.find((own) => own.variant === variant)!;
}

/** Waits until the agents in these seats answer it. */
export const reaches = (agent: Agent, seats: Seat[]): Promise<void> =>
  until(async () => {
    const { checks } = await ownReport(agent);
    for (const { pod, addresses } of seats) {
      const passes = (protocol: string): boolean =>
        checks.some(
          (check) => check.address === addresses[0] && check.protocol === protocol && check.recent.endsWith('.'),
        );
      assert.ok(passes('tcp') && passes('udp'), `${pod} has not been reached`);
    }
  });

/** The same, and until it calls all well. */
export async function healthy(agent: Agent, seats: Seat[] = []): Promise<void> {
  await reaches(agent, seats);
  await until(async () => {
    const { status, settled, findings } = await agent.report();
    assert.deepEqual({ status, settled, findings }, { status: 'ok', settled: true, findings: [] });
  });
}

export const finds = (agent: Agent, ...expected: string[]): Promise<void> =>
  until(async () => assert.deepEqual(await agent.findings(), expected));

/** Waits until it has sent more probes that count. */
export async function goesOnProbing(agent: Agent, labels: Record<string, string> = {}, count = 10): Promise<void> {
  const before = await agent.total('probes_total', labels);
  await until(async () =>
    assert.ok((await agent.total('probes_total', labels)) >= before + count, 'it has stopped probing'),
  );
}

/** No probe that counts has failed since it started. */
export async function assertNoDent(agent: Agent, labels: Record<string, string> = {}): Promise<void> {
  const failures = await agent.series('probes_failed_total', labels);
  if (failures.some(({ value }) => value > 0)) assert.fail(`a ratio has a dent:\n${await agent.text('/')}`);
  assert.ok(failures.length > 0, 'it has probed nothing');
}

export async function assertUnharmed(agent: Agent): Promise<void> {
  await assertNoDent(agent);
  assert.deepEqual(agent.raised, []);
  assert.equal(agent.stderr, '');
}

/** For as long as a finding takes to be raised. */
export const staysUnharmed = (...agents: Agent[]): Promise<void> =>
  throughout(8, () => Promise.all(agents.map(assertUnharmed)));
