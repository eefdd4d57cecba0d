// What the writer and the reader of recordings agree on. docs/http.md describes the format.
import type { Evidence } from '../engine/evidence.ts';
import type { Variant } from '../model/terms.ts';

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
  attemptsOfOne: 80,
  attemptsInFrame: 40_000,
  tracked: 200,
};

/** When the agent held a conclusion. It diagnoses many times between two frames, and only this tells of those times. */
export interface Timing {
  cause: string;
  subject: string;
  firstSeen: number;
  lastSeen: number;
  raised: boolean;
}

export interface Frame {
  /** On the agent's monotonic clock. */
  now: number;
  evidence: Evidence;
  tracked: Timing[];
}

export interface RecordingHeader {
  node: string;
  variant: Variant;
  agentVersion: string;
  /** What was given up to stay within the bounds, since the agent started. */
  dropped: { frames: number; observations: number };
}

export interface NodeRecording extends RecordingHeader {
  frames: Frame[];
}

/** Either kind of file, as read. */
export interface Recording {
  recordings: NodeRecording[];
  /** The nodes that were asked and gave none. */
  missing: { node: string; why: string }[];
}
