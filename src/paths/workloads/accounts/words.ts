// Phrases about flows. Whatever says who talks to whom is restricted, and so is in no summary.
import type { Evidence } from '../../../engine/evidence.ts';
import type { Explanation } from '../../../engine/explain/cause.ts';
import { command, local, type Step } from '../../../engine/explain/commands.ts';
import { restrict } from '../../../engine/explain/restricted.ts';
import { familyOf, hostPort } from '../../../model/address.ts';
import type { FlowNames, NamedPod } from '../../../model/flow-names.ts';
import { serviceLabel } from '../../../model/service.ts';
import type { Family } from '../../../model/terms.ts';
import { serverOf, type FailingFlow } from '../../../model/traffic.ts';
import { groupBy } from '../../../util/groups.ts';
import { span } from '../../../util/text.ts';
import type { Blame } from '../blame.ts';
import { isOpenQuestion, mayHaveGoneOn, podOf, stopsOnNode, streakOf } from '../classify.ts';

export type FlowAccount = Pick<Explanation, 'summary' | 'evidence' | 'next' | 'severity' | 'owner'>;

const MOST_FLOWS = 4;

export const podName = ({ namespace, name }: NamedPod): string => `${namespace}/${name}`;
export const flowsOf = (blames: Blame[]): FailingFlow[] => blames.flatMap(({ flows }) => flows);
export const ofFamily = ({ client }: FailingFlow): { family: Family } => ({ family: familyOf(client) });
export const secret = (step: Step): Step => ({ ...step, restricted: true });

function named(address: string, owner: FlowNames['client']): string {
  if (owner?.kind === 'pod') return `pod ${podName(owner)} (${address})`;
  return owner?.kind === 'node' ? `node ${owner.node} (${address})` : address;
}

function fateOf(flow: FailingFlow, node: string): string {
  if (flow.outcome === 'answer_lost') return 'the server answers, and the answer does not get back';
  if (flow.outcome === 'misdirected') return 'they are answered by whoever now has that address';
  if (mayHaveGoneOn(flow, node)) return 'the packets are not seen to go on, and nothing comes back';
  const rejection = flow.outcome === 'lost' ? undefined : flow.outcome;
  if (stopsOnNode(flow, node)) return rejection ? `${node} says ${rejection}` : `the packets stop on ${node}`;
  const way = flow.reached === 'pod' ? 'get to the pod' : `leave by ${flow.device ?? 'the network'}`;
  return `the packets ${way}, and ${rejection ? `the answer is ${rejection}` : 'nothing comes back'}`;
}

function lineOf(flow: FailingFlow, node: string): string {
  const { client, destination, backend, names, protocol, failed, passed, failingMs, worked } = flow;
  const server = named(hostPort(serverOf(flow)), names?.server);
  const front = names?.service
    ? `Service ${serviceLabel(names.service)} (${hostPort(destination)})`
    : hostPort(destination);
  let to = backend ? `${front}, sent to ${server}` : front;
  if (!backend && !names?.service) to = server;
  const what = protocol === 'tcp' ? 'connects' : 'lookups';
  const tried = failed.length + passed.filter((age) => age < failingMs).length;
  const count = streakOf(flow) === failed.length ? `the last ${failed.length}` : `${failed.length} of ${tried}`;
  const before = worked ? `; it worked ${span(worked.ageMs / 1000)} ago` : '';
  return `From ${named(client, names?.client)} to ${to}: ${count} ${what} failed; ${fateOf(flow, node)}${before}`;
}

/** A line for each of the first few clients and destinations. */
export function flowLines(flows: FailingFlow[], { inventory }: Evidence): string[] {
  const pairs = groupBy(flows, ({ client, destination }) => `${client} ${hostPort(destination)}`);
  const lines = pairs.slice(0, MOST_FLOWS).map(([flow]) => restrict(lineOf(flow, inventory.node)));
  const more = pairs.length > MOST_FLOWS ? [restrict(`${pairs.length - MOST_FLOWS} more alike`)] : [];
  return [...lines, ...more];
}

/** Repeats the flow from its own pod. */
export function traceSteps(flows: FailingFlow[]): Step[] {
  const flow = flows.find(({ names, protocol }) => podOf(names?.client) && protocol === 'tcp');
  const pod = podOf(flow?.names?.client);
  if (!flow || !pod) return [];
  return [
    secret(
      local(
        command`kubectl pathprobe trace ${podName(pod)} ${hostPort(flow.destination)}`,
        'the same connect, step by step',
      ),
    ),
  ];
}

export function caveats(blames: Blame[]): string[] {
  const flows = flowsOf(blames);
  if (!blames.every(({ isUnsure }) => isUnsure) || !flows.every(isOpenQuestion)) return [];
  return flows.some(({ names }) => names?.policy)
    ? ["The network plugin's own kinds of policy were not read, and one of them may deny this"]
    : ['The NetworkPolicies could not be read, and one of them may deny this'];
}
