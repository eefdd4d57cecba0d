// The two Events of a cause and a subject: one for its start, and one for its end. Every witness derives the same
// names, and the API lets only one of them create or update each. A later incident raises their counts.
import { createHash } from 'node:crypto';
import * as v from 'valibot';
import { reader, getIfThere } from '../discovery/api/lists.ts';
import { inNamespace, text, textsByName } from '../discovery/objects/fields.ts';
import { FLOWS_ANNOTATION } from '../discovery/open-incidents.ts';
import type { Owner } from '../model/application.ts';
import type { PastFinding } from '../model/history.ts';
import { plain, span } from '../util/text.ts';
import { EventWitnesses } from './event-witnesses.ts';
import { isRefusal, onDaemonSet, onOwnersObject, ownPlaceOf, type EventPlace } from './involved-object.ts';
import { reasonOf, type Witness } from './witness.ts';

export type EventFinding = Omit<PastFinding, 'start' | 'end' | 'owner'> & { owner?: Owner };

/** Whether it is about an object that an annotation has watched, whose subject is as `shop/service/web`. */
export const isAnnotated = ({ owner, subject }: EventFinding): boolean =>
  owner !== undefined && subject.split('/').length === 3;

/** The API refuses a longer message from its newer clients, and so may the tools that read Events. */
export const MOST_MESSAGE = 1000;
/** The precision of an Event's times. */
const SECOND_MS = 1000;

/** Anyone in its namespace can have made an Event of that name, so it may lack whatever the API lets it. */
const readEvent = reader(
  'an Event',
  v.looseObject({
    metadata: v.looseObject({ resourceVersion: v.string(), annotations: textsByName }),
    involvedObject: textsByName,
    count: v.nullish(v.number()),
    firstTimestamp: text,
    lastTimestamp: text,
  }),
  (event) => ({ ...event, event, at: Date.parse(event.lastTimestamp ?? '') || 0 }),
);
type Stored = ReturnType<typeof readEvent>;

export const timestamp = (ms: number): string => new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');

/** Two zones that are cut off from each other name each other, and that is one incident. */
export function eventNameOf(
  { cause, subject, subjectKind }: EventFinding,
  witness: Pick<Witness, 'settings' | 'inventory'>,
): string {
  const isPair = subjectKind === 'zone' && new Set(witness.inventory().agents.map(({ zone }) => zone)).size === 2;
  const { namespace, name } = witness.settings;
  const key = [namespace, cause, isPair ? '' : subject].join('|');
  return `${name}.${createHash('sha256').update(key).digest('hex').slice(0, 16)}`;
}

export interface EventWriter {
  /** Says that the incident began at `time`, unless an Event covers that time. Returns whether it wrote. */
  start(time: number, isOngoing: boolean): Promise<boolean>;
  /** Says that it ended at `time`, unless that is said, or a later one has begun, or it `goesOn` on another node. */
  end(time: number, since: number): Promise<{ wrote: boolean; goesOn?: boolean }>;
}

const NO_PAIR: EventWriter = { start: () => Promise.resolve(false), end: () => Promise.resolve({ wrote: false }) };

/** The pair on the subject's own object, or on pathprobe's DaemonSet where the API refuses that. */
export function eventPairOf(finding: EventFinding, witness: Witness, signal: AbortSignal): EventWriter {
  const marks = witness.marksOf(finding).join(' ');
  const withMarks = (place: EventPlace): EventPlace =>
    marks ? { ...place, annotations: { ...place.annotations, [FLOWS_ANNOTATION]: marks } } : place;
  const pairOn = (place: EventPlace): EventWriter =>
    new EventPair(finding, eventNameOf(finding, witness), withMarks(place), witness, signal);
  const place = ownPlaceOf(finding, witness);
  const spare = pairOn(onDaemonSet(witness, finding.owner));
  return place ? withSpare(pairOn(place), spare) : spare;
}

/** The pair on the owner's object. No agent recalls an incident from Events of this name, and a list has them last. */
export function ownerPairOf(finding: EventFinding, witness: Witness, signal: AbortSignal): EventWriter {
  const name = eventNameOf(finding, witness).replace('.', '.owner.');
  const pairOn = (place: EventPlace): EventWriter => new EventPair(finding, name, place, witness, signal);
  if (!finding.owner) return NO_PAIR;
  // Any other has its Events on the DaemonSet already.
  const spare = isAnnotated(finding) ? pairOn(onDaemonSet(witness)) : NO_PAIR;
  return withSpare(pairOn(onOwnersObject(finding.owner, witness)), spare);
}

function withSpare(own: EventWriter, spare: EventWriter): EventWriter {
  const ifRefused =
    <T>(instead: () => Promise<T>) =>
    (error: unknown) => {
      if (isRefusal(error)) return instead();
      throw error;
    };
  return {
    start: (time, isOngoing) => own.start(time, isOngoing).catch(ifRefused(() => spare.start(time, isOngoing))),
    async end(time, since) {
      const told = await own.end(time, since).catch(ifRefused(() => spare.start(since, false).then(() => undefined)));
      // A quota refuses only the write, so the start may be on the DaemonSet although the read finds nothing amiss.
      return told?.wrote || told?.goesOn ? told : spare.end(time, since);
    },
  };
}

class EventPair implements EventWriter {
  private readonly finding: EventFinding;
  private readonly witness: Witness;
  private readonly signal: AbortSignal;
  private readonly name: string;
  private readonly place: EventPlace;
  private readonly path: string;

  constructor(finding: EventFinding, name: string, place: EventPlace, witness: Witness, signal: AbortSignal) {
    this.finding = finding;
    this.witness = witness;
    this.signal = signal;
    this.name = name;
    this.place = place;
    this.path = inNamespace('/api/v1', place.namespace, 'events');
  }

  async start(time: number, isOngoing: boolean): Promise<boolean> {
    const [started, ended] = [await this.read('start'), await this.read('end')];
    const endedAt = ended?.at ?? -Infinity;
    const open = started && started.at > endedAt ? started : undefined;
    const witnesses = isOngoing ? this.witnessesOf(open) : undefined;
    if (open) {
      if (!witnesses?.needsSelf) return false;
      await this.annotate(open, witnesses.withSelf());
      return true;
    }
    // A node that was not yet listed when the others told the end still has the finding.
    if (endedAt >= time && !witnesses) return false;
    const { severity, cause, subject, summary } = this.finding;
    const fields = {
      type: 'Warning',
      reason: reasonOf(cause),
      message: `${summary} (${severity} finding ${cause} of ${subject}; run kubectl pathprobe status${this.place.statusFlags ?? ''})`,
      involvedObject: await this.place.object(this.signal),
    };
    const annotations = { ...this.place.annotations, ...witnesses?.withSelf() };
    await this.write('start', started, Math.max(time, endedAt + SECOND_MS), fields, annotations);
    return true;
  }

  async end(time: number, since: number): ReturnType<EventWriter['end']> {
    const [started, ended] = [await this.read('start'), await this.read('end')];
    if (!started || started.at > time || (ended && ended.at >= started.at)) return { wrote: false };
    const witnesses = this.witnessesOf(started);
    if (witnesses?.hasOthers) {
      if (witnesses.hasSelf) await this.annotate(started, witnesses.withoutSelf());
      return { wrote: witnesses.hasSelf, goesOn: true };
    }
    const { cause, subject } = this.finding;
    await this.write('end', ended, time, {
      type: 'Normal',
      reason: `${reasonOf(cause)}Ended`,
      message: `The finding ${cause} of ${subject} has ended, after ${span((time - Math.min(since, started.at)) / 1000)}.`,
      involvedObject: started.involvedObject,
    });
    return { wrote: true };
  }

  /** Undefined for a finding whose witnesses are each other's peers. */
  private witnessesOf(started: Stored | undefined): EventWitnesses | undefined {
    if (this.finding.subjectKind !== 'check' && !this.finding.owner) return undefined;
    return new EventWitnesses(started?.metadata.annotations, this.witness.inventory());
  }

  /** Its count and its times stay as they are. */
  private annotate({ event, metadata }: Stored, annotations: Record<string, string>): Promise<void> {
    const body = { ...event, metadata: { ...metadata, annotations: { ...metadata.annotations, ...annotations } } };
    return this.witness.client.write({ method: 'PUT', path: `${this.path}/${this.name}.start`, body }, this.signal);
  }

  private read(which: 'start' | 'end'): Promise<Stored | undefined> {
    return getIfThere(this.witness.client, { path: `${this.path}/${this.name}.${which}` }, readEvent, this.signal);
  }

  private write(
    which: 'start' | 'end',
    earlier: Stored | undefined,
    time: number,
    fields: { type: string; reason: string; message: string; involvedObject: object },
    annotations?: Record<string, string>,
  ): Promise<void> {
    const name = `${this.name}.${which}`;
    const { node } = this.witness.inventory();
    const body = {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: {
        name,
        namespace: this.place.namespace,
        labels: { 'app.kubernetes.io/name': 'pathprobe' },
        annotations,
        resourceVersion: earlier?.metadata.resourceVersion,
      },
      ...fields,
      message: plain(fields.message, MOST_MESSAGE),
      source: { component: 'pathprobe', host: node },
      count: (earlier?.count ?? 0) + 1,
      firstTimestamp: earlier?.firstTimestamp ?? timestamp(time),
      lastTimestamp: timestamp(time),
    };
    const request = earlier
      ? ({ method: 'PUT', path: `${this.path}/${name}` } as const)
      : ({ method: 'POST', path: this.path } as const);
    return this.witness.client.write({ ...request, body }, this.signal);
  }
}
