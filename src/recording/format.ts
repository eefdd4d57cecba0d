// The stored format. Readers ignore fields that they do not know. Every later release must read version 1, so a field
// that is added here must be optional.
import * as v from 'valibot';
import type { RawEvidence } from '../engine/evidence.ts';
import { diagnosisSettingsSchema } from '../model/diagnosis-settings.ts';
import { factsSchema } from '../model/facts.ts';
import { standingSchema, type StandingFinding } from '../model/handover.ts';
import { inventorySchema, MOST_NODES } from '../model/inventory.ts';
import { networkStateSchema } from '../model/network-state.ts';
import { notCheckedSchema } from '../model/not-checked.ts';
import { claimSchema, lookSchema } from '../model/observation.ts';
import { readingsSchema } from '../model/readings.ts';
import { amount, name, strictList, text, time, word } from '../model/schema-parts.ts';
import { VARIANTS } from '../model/terms.ts';
import { traceSchema } from '../model/trace.ts';
import { checkSchema, probesSchema } from '../peers/observations.ts';

export const NODE_FORMAT = 'pathprobe-recording';
export const CLUSTER_FORMAT = 'pathprobe-cluster-recording';
/** Raise it when an older reader would misread or refuse a file, and go on reading every earlier version. */
export const FORMAT_VERSION = 1;

export const MIB = 1024 * 1024;

/** A writer stays within these, and a reader refuses more. Never lower one: stored files must still open. */
export const MOST = {
  fileBytes: 64 * MIB,
  nodes: 12,
  frames: 100,
  observations: 4000,
  attemptsInFrame: 40_000,
  tracked: 200,
};

/** When the agent held a conclusion. It diagnoses many times between two frames, and only this tells of those times. */
const timing = v.object({ cause: word, subject: name, firstSeen: time, lastSeen: time, raised: v.boolean() });
export type Timing = v.InferOutput<typeof timing>;

// Its lists are strict: with less evidence, a replay could be wrong.
const frame = v.object({
  now: time,
  wallClock: time,
  tracked: strictList(timing, MOST.tracked),
  held: v.optional(strictList(standingSchema, MOST.tracked)),
  probes: v.pipe(
    strictList(probesSchema, MOST.observations),
    v.check(
      (all) => all.reduce((sum, [results]) => sum + results.length, 0) <= MOST.attemptsInFrame,
      `it has more than ${MOST.attemptsInFrame} probes`,
    ),
  ),
  omitted: amount,
  claims: strictList(claimSchema, MOST_NODES),
  looks: v.optional(strictList(lookSchema, MOST_NODES)),
  scarceBudgets: strictList(word, 10),
  failsAlone: v.optional(strictList(word, 10)),
  hadPodNetwork: v.boolean(),
  facts: v.optional(factsSchema),
  readings: v.optional(readingsSchema),
  warnedOf: v.optional(notCheckedSchema),
  traces: strictList(traceSchema, 200),
  // Where one of these is absent, it is as in the frame before.
  settings: v.optional(diagnosisSettingsSchema),
  others: v.optional(strictList(v.object({ name, zone: name }), MOST_NODES)),
  peers: v.optional(strictList(name, MOST_NODES)),
  inventory: v.optional(v.omit(inventorySchema, ['agents'])),
  checks: v.optional(strictList(checkSchema, MOST.observations)),
  states: v.optional(strictList(v.object({ node: name, at: time, state: networkStateSchema }), 50)),
});
export type WrittenFrame = v.InferOutput<typeof frame>;

const header = v.object({
  node: name,
  variant: v.picklist(VARIANTS),
  agentVersion: word,
  /** What was given up to stay within the bounds, since the agent started. */
  dropped: v.object({ frames: amount, observations: amount }),
});
export type RecordingHeader = v.InferOutput<typeof header>;

export const nodeSchema = v.object({ ...header.entries, frames: strictList(frame, MOST.frames) });

export const clusterSchema = v.object({
  /** The nodes that were asked and gave none. */
  missing: strictList(v.object({ node: name, why: text(1000) }), MOST.nodes),
  recordings: strictList(v.unknown(), MOST.nodes),
});

export const envelopeSchema = v.object({ format: v.string(), version: v.pipe(v.number(), v.integer(), v.minValue(1)) });

export interface Frame {
  /** On the agent's monotonic clock. */
  now: number;
  evidence: RawEvidence;
  tracked: Timing[];
  /** The findings that the agent held through a restart, and its diagnosis did not have. */
  held?: StandingFinding[];
}

export interface NodeRecording extends RecordingHeader {
  frames: Frame[];
}

/** Either kind of file, as read. */
export interface Recording extends v.InferOutput<typeof clusterSchema> {
  recordings: NodeRecording[];
}
