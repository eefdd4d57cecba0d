// The accounts of what an application's own team must mend. None of them pages.
import { command, local } from '../../../engine/explain/commands.ts';
import { restrict } from '../../../engine/explain/restricted.ts';
import { distinct, type Group } from '../../../util/groups.ts';
import { listOf } from '../../../util/text.ts';
import { selectingPolicies, type Blame } from '../blame.ts';
import { flowsOf, traceSteps, type FlowAccount } from './words.ts';

export function policyBlocks(blames: Group<Blame>): FlowAccount {
  const [{ place, cause, flows }] = blames;
  const [namespace = '', name = ''] = place.subject.split('/');
  const isEgress = flows[0].names?.policy?.egress.some((policy) => policy.name === place.subject);
  const others = distinct(flowsOf(blames).flatMap(selectingPolicies)).filter((policy) => policy !== place.subject);
  const dns = isEgress
    ? 'cuts the pods that it selects off from cluster DNS: allow egress to port 53, over UDP and TCP'
    : 'keeps pods out of cluster DNS: admit them on its ports, over UDP and TCP';
  const cut = `denies connections ${isEgress ? 'from' : 'to'} the pods that it selects, which worked until the policies or the labels changed`;
  return {
    severity: 'warning',
    owner: { namespace, object: { kind: 'NetworkPolicy', name } },
    summary: `NetworkPolicy ${place.subject} ${cause === 'policy_blocks_dns' ? dns : cut}.`,
    evidence: others.length > 0 ? [restrict(`Nor does ${listOf(others)} allow it`)] : [],
    next: [local(command`kubectl -n ${namespace} describe networkpolicy ${name}`), ...traceSteps(flowsOf(blames))],
  };
}

export function silentPod(blames: Group<Blame>): FlowAccount {
  const [{ place, contrast }] = blames;
  const [namespace = '', name = ''] = place.subject.split('/');
  return {
    severity: 'warning',
    owner: { namespace, object: { kind: 'Pod', name } },
    summary: `Pod ${place.subject} is ready, and does not answer the connections that get to it${contrast ? `, while ${contrast}` : ''}: it is stuck, or its own network is broken.`,
    next: [
      local(
        command`kubectl -n ${namespace} describe pod ${name}`,
        'a readiness probe would take it out of its Service',
      ),
      local(command`kubectl -n ${namespace} logs ${name} --tail=50`),
    ],
  };
}
