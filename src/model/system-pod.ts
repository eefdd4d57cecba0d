import * as v from 'valibot';
import { amount, identifier, maybe, time, word } from './schema-parts.ts';

/** A pod that the network depends on, as its kubelet last reported it. Times are in epoch milliseconds. */
export const systemPodSchema = v.object({
  role: v.picklist(['plugin', 'proxy', 'dns']),
  namespace: identifier,
  name: identifier,
  node: identifier,
  createdAt: time,
  ready: v.boolean(),
  /** Why a container does not run, such as `CrashLoopBackOff`. */
  waiting: maybe(word),
  restarts: amount,
  /** Of the container that ended last. */
  lastEnd: maybe(v.object({ container: word, reason: word, exitCode: v.number(), at: maybe(time) })),
});
export type SystemPod = v.InferOutput<typeof systemPodSchema>;
