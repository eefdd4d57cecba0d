import { expect } from 'vitest';
import { eventually, fault, scrapeAll, where } from './lab.ts';
import { replay } from './replay.ts';

/** What has never worked is not checked, so the path must have passed before it is broken. */
export async function replayUnseen(scenario, during) {
  const { given, path } = scenario;
  if (given) await fault(given, 'on');
  try {
    if (path) {
      const passes = async () => where(await scrapeAll(), { name: 'pathprobe_success_ratio', path, value: 1 });
      await eventually(async () => expect((await passes()).length).toBeGreaterThanOrEqual(3));
    }
    await replay(scenario, during);
  } finally {
    if (given) await fault(given, 'off');
  }
}
