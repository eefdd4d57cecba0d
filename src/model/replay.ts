import type { Finding } from './report.ts';
import type { Status, Variant } from './terms.ts';

/** What a recording comes to: the JSON of `pathprobe replay`. */
export interface Replay {
  version: number;
  /** Of the last frame. `status`, `settled` and `findings` are as of then. */
  time: string;
  status: Status;
  settled: boolean;
  findings: Finding[];
  /** The findings that came and went, newest first. */
  ended: (Finding & { end: string })[];
  nodes: {
    node: string;
    variant: Variant;
    agentVersion: string;
    frames: number;
    from: string;
    to: string;
    dropped: { frames: number; observations: number };
    /** What the agent raised and the replay did not, as `cause subject`. */
    notReproduced: string[];
  }[];
  missing: { node: string; why: string }[];
}
