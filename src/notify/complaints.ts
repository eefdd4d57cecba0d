// A wrong annotation, or a target that is refused, as one Warning Event on the object itself.
import { createHash } from 'node:crypto';
import { statusOf } from '../discovery/api/errors.ts';
import { inNamespace } from '../discovery/objects/fields.ts';
import { placeInLine, PROBERS } from '../engine/plan/probers.ts';
import type { Complaint } from '../model/application.ts';
import { plain } from '../util/text.ts';
import { MOST_MESSAGE, timestamp } from './event-pair.ts';
import { isRefusal, onOwnersObject } from './involved-object.ts';
import type { Witness } from './witness.ts';
import type { Job } from './writer.ts';

/** The API server forgets an Event after an hour. Until then it refuses another of the same name. */
const REPEAT_MS = 20 * 60_000;
const WRITES_PER_STEP = 5;
const REASONS = { annotation: 'InvalidAnnotation', target: 'TargetRefused' };

/** A refusal's words can change with every rollout, and it is still the same one. */
const keyOf = ({ object, about, message }: Complaint): string =>
  [object.kind, object.namespace, object.name, object.uid, about === 'annotation' ? message : ''].join('|');

export class Complaints implements Job {
  readonly what = 'the Events about wrong annotations';
  readonly needs = 'create on events in all namespaces';
  readonly #witness: Witness;
  readonly #complaints: () => Complaint[];
  /** When each was last written, or left to other agents. */
  readonly #handledAt = new Map<string, number>();

  constructor(witness: Witness, complaints: () => Complaint[]) {
    this.#witness = witness;
    this.#complaints = complaints;
  }

  async step(signal: AbortSignal): Promise<boolean> {
    const now = performance.now();
    for (const [key, at] of this.#handledAt) if (now - at > REPEAT_MS) this.#handledAt.delete(key);
    const due = this.#complaints().filter((one) => !this.#handledAt.has(keyOf(one)));
    if (due.length === 0) return false;
    const placeFor = placeInLine(this.#witness.inventory(), 'pod');
    let writes = 0;
    for (const complaint of due) {
      const { about, object } = complaint;
      if (about === 'target' || placeFor(`${object.namespace}/${object.name}`) < PROBERS) {
        await this.#write(complaint, signal);
        writes++;
      }
      this.#handledAt.set(keyOf(complaint), now);
      if (writes === WRITES_PER_STEP) break;
    }
    return writes > 0;
  }

  async #write(complaint: Complaint, signal: AbortSignal): Promise<void> {
    const { client, settings, log } = this.#witness;
    const { namespace, ...object } = complaint.object;
    const hash = createHash('sha256').update(keyOf(complaint)).digest('hex').slice(0, 16);
    const time = timestamp(Date.now());
    const body = {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: {
        name: `${settings.name}.${complaint.about}.${hash}`,
        namespace,
        labels: { 'app.kubernetes.io/name': 'pathprobe' },
      },
      type: 'Warning',
      reason: REASONS[complaint.about],
      message: plain(complaint.message, MOST_MESSAGE),
      // A Namespace's Event is in that namespace, where its team can read it.
      involvedObject: await onOwnersObject({ namespace, object }, this.#witness).object(signal),
      source: { component: 'pathprobe', host: this.#witness.inventory().node },
      count: 1,
      firstTimestamp: time,
      lastTimestamp: time,
    };
    try {
      await client.write({ method: 'POST', path: inNamespace('/api/v1', namespace, 'events'), body }, signal);
    } catch (error) {
      if (statusOf(error) === 409) return;
      if (!isRefusal(error)) throw error;
      // One namespace's quota must not hold up the others' Events.
      log('warn', 'annotation_problem', { ...complaint.object, problem: body.message });
    }
  }
}
