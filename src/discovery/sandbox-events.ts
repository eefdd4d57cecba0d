import * as v from 'valibot';
import { compareText, plain } from '../util/text.ts';
import { list, reader } from './api/lists.ts';
import { jittered, type Context } from './context.ts';
import { inNamespace, text } from './objects/fields.ts';
import { Task } from './task.ts';

const POLL_MS = 15_000;
const SANDBOX_FAILED = ['FailedCreatePodSandBox', 'NetworkNotReady'];

const readEvent = reader(
  'an Event',
  v.object({ reason: text, message: text, lastTimestamp: text, eventTime: text }),
  ({ reason, message, lastTimestamp, eventTime }) => ({
    reason: reason ?? '',
    message: plain(message ?? '', 300),
    time: lastTimestamp ?? eventTime ?? '',
  }),
);

/** Why a pod has no address. Up to Kubernetes 1.34 its status is the same during an image pull as with no sandbox. */
export class SandboxEvents {
  readonly pod: string;
  readonly task: Task;
  /** The kubelet pulls only once there is a sandbox. */
  isPulling = false;
  sandboxError: string | undefined;

  constructor(context: Context, pod: string) {
    const { namespace } = context.settings;
    const query = {
      path: inNamespace('/api/v1', namespace, 'events'),
      params: { fieldSelector: `involvedObject.name=${pod}` },
    };
    let hasWaited = false;
    this.pod = pod;
    this.task = new Task(context, {
      what: "the pod agent's Events",
      needs: `list on events in namespace ${namespace}`,
      run: async (signal) => {
        // Events come from etcd, and nearly every pod has its address before the second run.
        if (hasWaited) this.#take((await list(context.client, query, readEvent, signal)).items);
        hasWaited = true;
        return jittered(POLL_MS * Math.min(context.stretch(), 3));
      },
    });
  }

  #take(events: ReturnType<typeof readEvent>[]): void {
    const latest = events
      .filter(({ reason }) => reason === 'Pulling' || SANDBOX_FAILED.includes(reason))
      .sort((a, b) => compareText(a.time, b.time))
      .at(-1);
    this.isPulling = latest?.reason === 'Pulling';
    this.sandboxError = this.isPulling ? undefined : latest?.message;
  }
}
