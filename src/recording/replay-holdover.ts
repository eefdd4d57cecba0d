// Holds findings through restarts in a replay, as the agent did.
import type { RawEvidence } from '../engine/evidence.ts';
import { identityOf } from '../engine/explain/cause.ts';
import type { Decision } from '../engine/think.ts';
import { RESTART } from '../engine/thresholds.ts';
import { lastingKey } from '../engine/track/finding-checks.ts';
import { Holdover } from '../engine/track/holdover.ts';
import { inOrder } from '../engine/track/order.ts';
import type { Observation } from '../model/observation.ts';
import { REGISTRY } from '../registry.ts';
import type { Frame } from './format.ts';

const echoesIn = ({ observations, inventory, variant }: RawEvidence): Observation[] =>
  observations.filter(
    (check) =>
      check.source === inventory.node &&
      check.variant === variant &&
      !check.temporary &&
      REGISTRY.path(check.path)?.echo,
  );

export class ReplayHoldover {
  private readonly holdover = new Holdover(REGISTRY);
  /** By lasting key. */
  private readonly echoes = new Map<string, { node: string | undefined; goneAt?: number }>();
  private heldBefore: string[] = [];

  apply(decision: Decision, frame: Frame): Decision {
    const { evidence, now } = frame;
    const { inventory, peers, wallClock } = evidence;
    const away = this.nodesAway(frame);
    this.followHeld(frame);
    const findings = this.holdover.update(
      {
        findings: decision.findings,
        tracked: decision.memory.tracked,
        observations: [
          ...REGISTRY.resolve(evidence.observations.filter(({ source }) => source === inventory.node)),
          ...decision.watched,
        ],
        wallClock,
        inventory,
        peers,
        rechecked: evidence.readings?.rechecked,
        restartedAt: (nodes) => (frame.held?.length || nodes.some((node) => away.has(node)) ? now : -Infinity),
      },
      now,
    );
    const undecided = decision.undecided || this.holdover.isUndecided;
    return { ...decision, findings: inOrder(findings, REGISTRY), undecided };
  }

  /** The nodes with an agent that this one has lately probed, and now does not. */
  private nodesAway({ evidence, now }: Frame): Set<string | undefined> {
    const current = new Map(echoesIn(evidence).map((check) => [lastingKey(check.variant, check), check.node]));
    for (const [key, echo] of this.echoes) {
      echo.goneAt ??= now;
      if (now - echo.goneAt > RESTART.doubtMs) this.echoes.delete(key);
    }
    for (const [key, node] of current) this.echoes.set(key, { node });
    return new Set([...this.echoes].flatMap(([key, { node }]) => (current.has(key) ? [] : [node])));
  }

  /** What the agent was handed by others is in no evidence, so the replay takes its word for that. */
  private followHeld({ held = [], now }: Frame): void {
    const current = held.map(({ finding }) => identityOf(finding));
    const ended = this.heldBefore.flatMap((identity) => (current.includes(identity) ? [] : { identity, ageMs: 0 }));
    this.heldBefore = current;
    this.holdover.hear(ended, now);
    for (const standing of held) {
      this.holdover.endings.forget(identityOf(standing.finding));
      this.holdover.inherit(standing, now);
    }
  }
}
