import { onTestFinished, vi } from 'vitest';
import { decisionAfter, evidenceOf } from '../diagnosis/builders.ts';
import { Shop } from './shop.ts';

/** What diagnosis makes of a shop that worked, and was then broken by `stage`. */
export async function findingsAfter(stage) {
  vi.useFakeTimers({ now: evidenceOf().wallClock - 120_000 });
  onTestFinished(() => vi.useRealTimers());
  const shop = new Shop();
  await shop.run(20);
  stage(shop);
  await shop.run(100);
  return decisionAfter(3, evidenceOf([], { readings: { applications: shop.faults } })).findings;
}
