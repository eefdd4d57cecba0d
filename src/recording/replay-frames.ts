// Diagnoses one node's frames again.
import { identityOf } from '../engine/explain/cause.ts';
import { EMPTY_MEMORY, think, type Decision, type Memory } from '../engine/think.ts';
import { withEarlyWarnings } from '../engine/track/early-warnings.ts';
import type { Tracked } from '../engine/track/tracker.ts';
import { REGISTRY } from '../registry.ts';
import type { Frame } from './format.ts';
import { ReplayHoldover } from './replay-holdover.ts';

export function* replayFrames(frames: Frame[]): Generator<{ frame: Frame; decision: Decision }> {
  const holdover = new ReplayHoldover();
  let memory = EMPTY_MEMORY;
  for (const frame of frames) {
    const decision = decide(frame, memory);
    memory = decision.memory;
    const held = holdover.apply(decision, frame);
    yield { frame, decision: { ...held, findings: withEarlyWarnings(held.findings, REGISTRY) } };
  }
}

/** One of its checks has failed every time since the last frame, so its fault went on, whatever the agent made of it. */
function hasOnlyFailed({ conclusion, lastSeen }: Tracked, { evidence }: Frame): boolean {
  return evidence.observations.some(({ key, attempts }) => {
    const since = conclusion.symptoms.includes(key) ? attempts.filter(({ at }) => at > lastSeen) : [];
    return since.length > 0 && since.every(({ reason }) => reason);
  });
}

/**
 * Frames are far apart, so on their own they would make two brief suspicions a lasting one, or miss a lasting one.
 * Where the replay concludes what the agent did, it therefore takes the agent's word for how long that has held.
 */
function decide(frame: Frame, memory: Memory): Decision {
  const { evidence, now } = frame;
  const timings = new Map(frame.tracked.map((timing) => [identityOf(timing), timing]));
  const withTiming = (entry: Tracked): Tracked => {
    const timing = timings.get(identityOf(entry.conclusion));
    if (!timing) return entry;
    // The agent may have cleared the finding between two frames, and come to suspect it anew.
    const isAnew = timing.firstSeen > entry.lastSeen && !timing.raised && !hasOnlyFailed(entry, frame);
    return {
      ...entry,
      firstSeen: timing.firstSeen,
      lastSeen: timing.lastSeen,
      raised: isAnew ? undefined : entry.raised,
    };
  };
  const known = memory.tracked.map(withTiming);
  const decision = think(evidence, { ...memory, tracked: known }, now, REGISTRY);
  const unseenBefore = decision.memory.tracked
    .filter(({ firstSeen, raised }) => firstSeen === now && !raised)
    .map(withTiming)
    .filter(({ firstSeen }) => firstSeen < now);
  if (unseenBefore.length === 0) return decision;
  return think(evidence, { ...memory, tracked: [...known, ...unseenBefore] }, now, REGISTRY);
}
