// Has a path walked inside a pod, by an ephemeral container.
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as v from 'valibot';
import { reader } from '../discovery/api/lists.ts';
import { fullName, many, text } from '../discovery/objects/fields.ts';
import type { Pod } from '../discovery/objects/pod.ts';
import { type TracePlan, readWalk, type Walk, writePlan } from '../trace/walk-format.ts';
import { messageOf, OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import { privateFile } from './kubectl-process.ts';
import type { Kubectl } from './kubectl.ts';

const START_MS = 120_000;
/** Several times what fifty silent backends take, in units of the plan's timeout. */
const RUN_TIMEOUTS = 150;
const POLL_MS = 500;
/** The API may be what is unwell, and the container cannot be added again for free. */
const MOST_FAILED_READS = 3;
/** The image's own user. */
const UNPRIVILEGED_UID = 65532;
const HOPELESS = /Image|^(Create|Run)Container/;

const Reason = v.nullish(v.object({ reason: text, message: text }));
const readStates = reader(
  'a Pod',
  v.object({
    status: v.object({
      phase: text,
      ephemeralContainerStatuses: many(
        v.object({
          name: v.string(),
          state: v.nullish(v.object({ waiting: Reason, running: v.nullish(v.object({})), terminated: Reason }), {}),
        }),
      ),
    }),
  }),
  ({ status }) => status,
);

export const podPath = ({ namespace, name }: Pick<Pod, 'namespace' | 'name'>): string =>
  `/api/v1/namespaces/${namespace}/pods/${name}`;

export function requireTraceable(pod: Pod): void {
  const name = fullName(pod);
  if (pod.isWindows) throw new OperatorError(`${name} is a Windows pod, and the agents' image is for Linux`);
  if (pod.finished) throw new OperatorError(`${name} has ended, and has no network any more; give a pod that runs`);
  if (pod.addresses.length === 0)
    throw new OperatorError(`${name} has no address yet; see kubectl -n ${pod.namespace} describe pod ${pod.name}`);
}

/** Asked first, since a container whose output cannot be read would stay in the pod for nothing. */
async function requireLogs(kubectl: Kubectl, { namespace, name }: Pod): Promise<void> {
  const spec = { resourceAttributes: { namespace, name, verb: 'get', resource: 'pods', subresource: 'log' } };
  const input = JSON.stringify({ apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectAccessReview', spec });
  const command = ['create', '--raw', '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', '-f', '-'];
  const review = await kubectl.run(command, { input }).catch(() => '');
  if (/"allowed":\s*false/.test(review))
    throw new OperatorError(`you may not get pods/log in ${namespace}, which is how the trace's results come back`);
}

/** `kubectl debug` needs the rights that people are given for debugging, and its profile meets `restricted`. */
async function addContainer(kubectl: Kubectl, pod: Pod, name: string, image: string, plan: TracePlan): Promise<void> {
  // The container inherits the pod's user, and the profile forbids root. Only then is kubectl 1.31 needed.
  const custom = pod.runsAsRoot ? privateFile('container.json') : undefined;
  try {
    if (custom) writeFileSync(custom.path, JSON.stringify({ securityContext: { runAsUser: UNPRIVILEGED_UID } }));
    await kubectl.run([
      'debug',
      `--namespace=${pod.namespace}`,
      `pod/${pod.name}`,
      `--container=${name}`,
      `--image=${image}`,
      '--image-pull-policy=IfNotPresent',
      '--profile=restricted',
      ...(custom ? [`--custom=${custom.path}`] : []),
      '--attach=false',
      // Keeps the image's ENTRYPOINT.
      '--arguments-only',
      '--',
      'trace',
      `--plan=${writePlan(plan)}`,
    ]);
  } catch (error) {
    const message = messageOf(error);
    const why = /cannot patch resource/.test(message)
      ? `you may not patch pods/ephemeralcontainers in ${pod.namespace}`
      : message;
    throw new OperatorError(`cannot add a container to ${fullName(pod)}: ${why}`, { cause: error });
  } finally {
    custom?.remove();
  }
}

/** Resolves to the kubelet's words for how it ended. */
async function waitForEnd(kubectl: Kubectl, pod: Pod, name: string, image: string, plan: TracePlan): Promise<string> {
  const startedAt = performance.now();
  let failedReads = 0;
  for (; ; await sleep(POLL_MS)) {
    let status: ReturnType<typeof readStates>;
    try {
      status = readStates(await kubectl.get(podPath(pod)));
      failedReads = 0;
    } catch (error) {
      if (++failedReads < MOST_FAILED_READS) continue;
      throw new OperatorError(`cannot follow the container ${name} of ${fullName(pod)}: ${messageOf(error)}`);
    }
    const state = status.ephemeralContainerStatuses.find((container) => container.name === name)?.state;
    if (state?.terminated) return [state.terminated.reason, state.terminated.message].filter(Boolean).join(': ');

    const reason = state?.waiting?.reason ?? '';
    if (HOPELESS.test(reason)) {
      const advice = reason.includes('Image')
        ? `. The pod's own pull secrets apply; give --image with a copy of ${plain(image)} that it can pull`
        : '';
      const words = plain(`${reason}: ${state?.waiting?.message ?? ''}`, 400);
      throw new OperatorError(`the container ${name} cannot start (${words})${advice}`);
    }
    if (status.phase === 'Succeeded' || status.phase === 'Failed')
      throw new OperatorError(`${fullName(pod)} ended before the trace did`);
    const waitedMs = performance.now() - startedAt;
    if (!state?.running && waitedMs > START_MS) {
      const node = plain(pod.node);
      throw new OperatorError(`the kubelet of ${node} has not started the container ${name} in ${START_MS / 1000} s`);
    }
    if (waitedMs > START_MS + RUN_TIMEOUTS * plan.timeoutMs)
      throw new OperatorError(`the container ${name} has not ended after ${Math.round(waitedMs / 1000)} s`);
  }
}

export async function walkInPod(kubectl: Kubectl, pod: Pod, image: string, plan: TracePlan): Promise<Walk> {
  const name = `pathprobe-trace-${randomBytes(3).toString('hex')}`;
  await requireLogs(kubectl, pod);
  await addContainer(kubectl, pod, name, image, plan);
  process.stderr.write(`Added the container ${name} to ${fullName(pod)}. It ends by itself, and stays listed there.\n`);
  const ending = await waitForEnd(kubectl, pod, name, image, plan);

  // The log, and not an attach, which misses what a quick container prints before it.
  const log = await kubectl.run(['get', '--raw', `${podPath(pod)}/log?container=${name}`]).catch((error: unknown) => {
    throw new OperatorError(`the container ${name} has run, but its log cannot be read: ${messageOf(error)}`);
  });
  const walk = readWalk(log);
  if (walk) return walk;
  const lastWords = plain(log.trim().split('\n').at(-1) || 'it printed nothing', 400);
  throw new OperatorError(`the container ${name} ended with no result (${plain(ending)}): ${lastWords}`);
}
