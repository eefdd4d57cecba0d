import * as v from 'valibot';
import type { SystemPod } from '../../model/system-pod.ts';
import { plain } from '../../util/text.ts';
import { reader } from '../api/lists.ts';
import { conditions, many, text } from './fields.ts';

const state = v.nullish(
  v.object({
    waiting: v.nullish(v.object({ reason: text })),
    terminated: v.nullish(v.object({ reason: text, exitCode: v.number(), finishedAt: text })),
  }),
  {},
);
const containers = many(
  v.object({ name: v.string(), restartCount: v.nullish(v.number(), 0), state, lastState: state }),
);

const timeOf = (stamp: string | null | undefined): number => Date.parse(stamp ?? '') || 0;

export const readSystemPod = reader(
  'a Pod',
  v.object({
    metadata: v.object({ namespace: v.string(), name: v.string(), creationTimestamp: text }),
    spec: v.object({ nodeName: text }),
    status: v.nullish(v.object({ conditions, containerStatuses: containers, initContainerStatuses: containers }), {}),
  }),
  ({ metadata, spec, status }): Omit<SystemPod, 'role'> => {
    // An init container is meant to end.
    const failedInit = status.initContainerStatuses.filter(({ state }) => state.terminated?.exitCode !== 0);
    const all = [...failedInit, ...status.containerStatuses];
    const ends = all.flatMap(({ name, state, lastState }) => {
      const end = state.terminated ?? lastState.terminated;
      if (!end) return [];
      const at = timeOf(end.finishedAt) || undefined;
      return { container: plain(name, 64), reason: plain(end.reason ?? 'Error', 64), exitCode: end.exitCode, at };
    });
    const [waiting] = all.flatMap(({ state }) => state.waiting?.reason ?? []);
    return {
      namespace: metadata.namespace,
      name: metadata.name,
      node: spec.nodeName ?? '',
      createdAt: timeOf(metadata.creationTimestamp),
      ready: status.conditions.some((condition) => condition.type === 'Ready' && condition.status === 'True'),
      waiting: waiting && plain(waiting, 64),
      restarts: all.reduce((sum, { restartCount }) => sum + restartCount, 0),
      lastEnd: ends.sort((a, b) => (b.at ?? 0) - (a.at ?? 0))[0],
    };
  },
);
