import { statusOf } from '../discovery/api/errors.ts';
import { jittered, stretchFor } from '../discovery/context.ts';
import { messageOf } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import type { Witness } from './witness.ts';
import { onWholeSeconds } from '../util/whole-seconds.ts';

const STEP_MS = 2000;
const BACKOFF_MS = { first: 4000, most: 30_000, forbidden: 60_000 };

export interface Job {
  /** Completes "Cannot write ...", and "Grant the service account ...". */
  what: string;
  needs: string;
  /** Brings its queue up to date. It runs at every step, also while the API is away. */
  observe?(): void;
  /** Resolves to whether it has used the API. */
  step(signal: AbortSignal): Promise<boolean>;
}

/** Runs a job that writes to the API, one step at a time, and backs off while that fails. */
export class Writer {
  /** For the report, while writes fail. */
  problem: string | undefined;
  private readonly witness: Witness;
  private readonly job: Job;
  private readonly stopped = new AbortController();
  private readonly stopTicking = onWholeSeconds(STEP_MS, () => void this.tick());
  private failures = 0;
  private nextAt = 0;

  constructor(witness: Witness, job: Job) {
    this.witness = witness;
    this.job = job;
  }

  stop(): void {
    this.stopTicking();
    this.stopped.abort();
  }

  private async tick(): Promise<void> {
    this.job.observe?.();
    if (performance.now() < this.nextAt) return;
    this.nextAt = Infinity;
    try {
      const hasWorked = await this.job.step(this.stopped.signal);
      if (hasWorked) [this.failures, this.problem] = [0, undefined];
      this.nextAt = 0;
    } catch (error) {
      // Another agent was quicker, and the next step sees what it wrote.
      this.nextAt = statusOf(error) === 409 ? 0 : performance.now() + this.failed(error);
    }
  }

  /** Returns the backoff. */
  private failed(error: unknown): number {
    const { what, needs } = this.job;
    const isForbidden = statusOf(error) === 403;
    const why = isForbidden
      ? `forbidden (403). Grant the service account ${needs}`
      : `${plain(messageOf(error))}. Trying again`;
    if (!this.problem && !this.stopped.signal.aborted)
      this.witness.log('warn', 'write_problem', { writing: what, problem: why });
    this.problem = `Cannot write ${what}: ${why}.`;
    const backoffMs = Math.min(BACKOFF_MS.first * 2 ** this.failures++, BACKOFF_MS.most);
    return jittered(isForbidden ? BACKOFF_MS.forbidden : backoffMs) * stretchFor(this.witness.inventory().nodeCount);
  }
}
