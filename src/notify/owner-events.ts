// The Events on a team's own objects. They have a queue and a budget of their own, so they delay none of the platform's.
import { statusOf } from '../discovery/api/errors.ts';
import { TokenBucket } from '../engine/schedule/token-bucket.ts';
import type { Finding } from '../model/report.ts';
import { groupBy } from '../util/groups.ts';
import { isAnnotated, ownerPairOf, type EventFinding, type EventWriter } from './event-pair.ts';
import { Events, REFUSED_MS, type Incident } from './events.ts';

/** For the whole cluster. A look at an incident's Events costs one, and a write one more. */
const BUDGET = { perSecond: 8, burst: 400 };
const EACH_AGENT = { mostPerSecond: 2, leastBurst: 4, mostBurst: 40 };
/** However large the cluster, fewer nodes than this probe the applications. */
const MOST_PROBERS = 200;
/** An application's few probers take turns within this time. */
const MOST_SPREAD_MS = 10_000;
/** A team can cause these, with Events of its own making, and that must not hold up other teams'. */
const OF_ONE_EVENT = [400, 409, 413, 422];

export class OwnerEvents extends Events {
  override readonly what = "Events on the applications' objects";
  private readonly budget = new TokenBucket({ perSecond: 0, burst: 0 });

  protected override isMine({ owner }: EventFinding): boolean {
    return owner !== undefined;
  }

  /** The start Event says which other nodes have a finding. */
  protected override verdict(): Promise<Finding[]> {
    return Promise.resolve(this.witness.findings() ?? []);
  }

  protected override pairOf({ own }: Incident, signal: AbortSignal): EventWriter {
    return ownerPairOf(own, this.witness, signal);
  }

  protected override writesFor(): TokenBucket {
    const probers = Math.min(Math.max(this.witness.inventory().nodeCount, 1), MOST_PROBERS);
    this.budget.limit = {
      perSecond: Math.min(BUDGET.perSecond / probers, EACH_AGENT.mostPerSecond),
      burst: Math.min(Math.max(BUDGET.burst / probers, EACH_AGENT.leastBurst), EACH_AGENT.mostBurst),
    };
    return this.budget;
  }

  protected override spreadFor(own: EventFinding): number {
    const spreadMs = super.spreadFor(own);
    return isAnnotated(own) ? spreadMs % MOST_SPREAD_MS : spreadMs;
  }

  /** One team's backlog must not hold up another's incident. */
  protected override inTurn(incidents: Incident[]): Incident[] {
    return groupBy(super.inTurn(incidents), ({ own }) => own.owner?.namespace ?? '')
      .sort((a, b) => a.length - b.length)
      .flat();
  }

  protected override async tell(incident: Incident, signal: AbortSignal): Promise<void> {
    this.writesFor().take();
    try {
      await super.tell(incident, signal);
    } catch (error) {
      const status = statusOf(error) ?? 0;
      if (!OF_ONE_EVENT.includes(status)) throw error;
      incident.dueAt = performance.now() + (status === 409 ? this.spreadFor(incident.own) : REFUSED_MS);
    }
  }
}
