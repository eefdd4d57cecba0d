import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../util/errors.ts';
import type { AgentInfo } from '../model/inventory.ts';
import type { AgentReport } from '../model/report.ts';
import type { Variant } from '../model/terms.ts';
import { endpointsOf, type AskAgent } from './agent-client.ts';
import { readSnapshot, type Snapshot } from '../peers/snapshot.ts';

const TIMEOUT_MS = 900;
/** How long a reader waits for an agent that did not answer last time. */
const RETRY_WAIT_MS = 100;
const MAX_BYTES = 3 << 20;
/** An older snapshot is no evidence. */
const USABLE_MS = 5000;

/** What it does not check changes rarely, and is asked for again well within this time. */
const LASTING_MS = 50_000;

type Lasting = Pick<AgentReport, 'notChecked' | 'platform'> & Pick<Snapshot, 'clusterWide' | 'facts' | 'readings'>;

/** The other agent on this node. It is asked only while there is trouble, or somebody is looking. */
export class Sibling {
  readonly variant: Variant;
  /** Why there is no snapshot. */
  problem = 'it has not been asked yet';
  /** `at` is when it was asked for. */
  onSnapshot: (snapshot: Snapshot, at: number) => void = () => {};
  private held: { snapshot: Snapshot; at: number } | undefined;
  private lasting: (Lasting & { at: number }) | undefined;
  private failed = false;
  private askedAt = -Infinity;
  private asking: Promise<void> | undefined;
  private readonly ask: AskAgent;
  private readonly locate: () => AgentInfo | undefined;

  constructor(variant: Variant, ask: AskAgent, locate: () => AgentInfo | undefined) {
    this.variant = variant;
    this.ask = ask;
    this.locate = locate;
  }

  latest(now: number): Snapshot | undefined {
    if (this.held && now - this.held.at > USABLE_MS) this.held = undefined;
    return this.held?.snapshot;
  }

  /** The parts of its last report that outlast a snapshot. */
  lastingParts(now: number): Lasting | undefined {
    return this.lasting && now - this.lasting.at < LASTING_MS ? this.lasting : undefined;
  }

  /** As `refresh`, for somebody who is waiting: an agent that stays silent must not hold up every report. */
  refreshForReader(maxAgeMs: number): Promise<void> {
    const asked = this.refresh(maxAgeMs);
    return this.failed ? Promise.race([asked, sleep(RETRY_WAIT_MS)]) : asked;
  }

  /** Asks, unless it did within `maxAgeMs`. Never rejects. */
  refresh(maxAgeMs: number): Promise<void> {
    const at = performance.now();
    if (this.asking || at - this.askedAt < maxAgeMs) return this.asking ?? Promise.resolve();
    this.askedAt = at;
    const agent = this.locate();
    if (!agent) {
      this.held = undefined;
      this.problem = `this node has no ${this.variant} agent with an address`;
      return Promise.resolve();
    }
    const read = (json: unknown): Snapshot | undefined => {
      const snapshot = readSnapshot(json, agent.node, at);
      return snapshot?.report.variant === this.variant ? snapshot : undefined;
    };
    return (this.asking = this.ask(endpointsOf(agent), {
      route: '/v1/snapshot',
      timeoutMs: TIMEOUT_MS,
      maxBytes: MAX_BYTES,
      read,
    })
      .then(
        (snapshot) => {
          [this.held, this.failed] = [{ snapshot, at }, false];
          const { notChecked, platform } = snapshot.report;
          const { clusterWide, facts, readings } = snapshot;
          this.lasting = { notChecked, platform, clusterWide, facts, readings, at };
          this.onSnapshot(snapshot, at);
        },
        (error: unknown) => {
          [this.problem, this.failed] = [messageOf(error), true];
        },
      )
      .finally(() => {
        this.asking = undefined;
      }));
  }
}
