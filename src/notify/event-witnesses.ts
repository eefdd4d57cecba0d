// Only a few nodes probe a user's target or see an application's traffic, and in a large cluster they cannot ask each
// other. So the start Event lists the nodes that have the finding, and the last one to lose it tells the end.
import * as v from 'valibot';
import type { Inventory } from '../model/inventory.ts';
import { read } from '../model/schema-parts.ts';
import { unlessThrown } from '../util/errors.ts';

const ANNOTATION = 'pathprobe.io/seen-by';
/** Each costs two writes, and a check can ask for all nodes. */
const MOST_LISTED = 12;
/** A node renews its entry with the Event, so one that has missed two turns is gone. */
const AGE_MS = { renew: 15 * 60_000, most: 45 * 60_000 };

type Annotations = Record<string, string>;

export class EventWitnesses {
  private readonly self: string;
  /** When each node last said so, in epoch milliseconds. */
  private readonly listed: [node: string, at: number][];

  /** Whoever may write Events in a namespace can have put anything in `annotations`. */
  constructor(annotations: Annotations | undefined, { node, agents, groups }: Inventory) {
    const json = unlessThrown((): unknown => JSON.parse(annotations?.[ANNOTATION] ?? ''));
    const mayExist = (name: string): boolean => groups !== undefined || agents.some((agent) => agent.node === name);
    this.self = node;
    this.listed = Object.entries(read(v.record(v.string(), v.number()), json) ?? {})
      .slice(0, MOST_LISTED)
      .filter(([name, at]) => Math.abs(Date.now() - at) < AGE_MS.most && (name === node || mayExist(name)));
  }

  get hasOthers(): boolean {
    return this.others.length > 0;
  }

  get hasSelf(): boolean {
    return this.others.length < this.listed.length;
  }

  get needsSelf(): boolean {
    const isFresh = this.listed.some(([node, at]) => node === this.self && Date.now() - at < AGE_MS.renew);
    return !isFresh && this.others.length < MOST_LISTED;
  }

  withSelf(): Annotations {
    return annotationOf([...this.others, [this.self, Date.now()]]);
  }

  withoutSelf(): Annotations {
    return annotationOf(this.others);
  }

  private get others(): [string, number][] {
    return this.listed.filter(([node]) => node !== this.self);
  }
}

const annotationOf = (listed: [string, number][]): Annotations => ({
  [ANNOTATION]: JSON.stringify(Object.fromEntries(listed)),
});
