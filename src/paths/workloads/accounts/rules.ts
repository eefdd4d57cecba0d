// The accounts of a node's wrong or missing translations.
import type { Evidence } from '../../../engine/evidence.ts';
import { changing, command, local, onHost, podsOn, type Step } from '../../../engine/explain/commands.ts';
import { showRules } from '../../../engine/explain/firewall-rules.ts';
import { showServiceRules } from '../../../engine/explain/service-rules.ts';
import { hostPort } from '../../../model/address.ts';
import { serviceLabel } from '../../../model/service.ts';
import type { FailingFlow } from '../../../model/traffic.ts';
import { distinct, type Group } from '../../../util/groups.ts';
import { listOf } from '../../../util/text.ts';
import type { Blame } from '../blame.ts';
import { caveats, flowsOf, ofFamily, podName, secret, type FlowAccount } from './words.ts';

const servicesOf = (flows: FailingFlow[]): string =>
  listOf(distinct(flows.flatMap(({ names }) => (names?.service ? serviceLabel(names.service) : []))).sort(), 3);

function proxySteps(flow: FailingFlow, evidence: Evidence): Step[] {
  const { namespace = '', name = '' } = flow.names?.service ?? {};
  return [
    local(
      command`kubectl -n ${namespace} get endpointslices -l kubernetes.io/service-name=${name}`,
      'what it should be',
    ),
    ...showServiceRules({ address: flow.destination.address, ...ofFamily(flow) }, evidence),
    podsOn(evidence.inventory.node, 'find the proxy: kube-proxy, or the network plugin'),
  ];
}

export function staleRule(blames: Group<Blame>, evidence: Evidence): FlowAccount {
  const { node } = evidence.inventory;
  const flows = flowsOf(blames);
  const [flow] = blames[0].flows;
  const departed = distinct(flows.flatMap(({ backend }) => backend?.address ?? [])).sort();
  const gone = departed.length > 1 ? 'are no longer ready endpoints' : 'is no longer a ready endpoint';
  const wrong = departed.length > 0 ? `${listOf(departed, 3)}, which ${gone}` : 'a replica that has gone';
  if (flows.some(({ protocol, isOneSocket }) => protocol === 'tcp' || !isOneSocket))
    return {
      summary: `On ${node}, Service ${servicesOf(flows)} still leads to ${wrong}: the Service proxy's rules are stale.`,
      next: proxySteps(flow, evidence),
    };
  const entries = command`-f ${ofFamily(flow).family} -p udp --orig-dst ${flow.destination.address}`;
  const ofClient = flow.backend ? command`--reply-src ${flow.backend.address}` : command`--orig-src ${flow.client}`;
  return {
    summary: `On ${node}, a DNS client of ${servicesOf(flows)} is stuck on ${wrong}: the Service proxy has not removed its connection-tracking entry.`,
    next: [
      secret(onHost(node, `conntrack -L ${entries} ${ofClient}`)),
      secret(changing(onHost(node, `conntrack -D ${entries} ${ofClient}`, 'sends the client to a live replica'))),
      podsOn(node, 'find the proxy: kube-proxy, or the network plugin'),
    ],
  };
}

export function noRule(blames: Group<Blame>, evidence: Evidence): FlowAccount {
  const { node } = evidence.inventory;
  const [flow] = blames[0].flows;
  const port = flow.names?.service?.via === 'node_port' ? `NodePort ${flow.destination.port} of ` : '';
  const some = blames.every(({ fault }) => fault.partial) ? 'some ' : '';
  const doubts = caveats(blames);
  const otherwise = doubts.length > 0 ? ', or a policy drops them' : '';
  return {
    summary: `On ${node}, ${some}connections to ${port}Service ${servicesOf(flowsOf(blames))} get to no backend, though it has ready endpoints: the Service proxy's rules are stale or missing${otherwise}.`,
    evidence: doubts,
    next: proxySteps(flow, evidence),
  };
}

export function hostPortBroken(blames: Group<Blame>, { inventory: { node } }: Evidence): FlowAccount {
  const [flow] = blames[0].flows;
  const { destination, backend, names } = flow;
  const pod = names?.hostPort?.pod;
  const owner = pod ? `pod ${podName(pod)}` : 'its pod';
  const filter = command`| grep -w ${destination.port}`;
  return {
    summary: backend
      ? `Host port ${destination.port} on ${node} leads to ${hostPort(backend)} and not to ${owner}: the rule of an earlier pod was left behind.`
      : `Host port ${destination.port} on ${node} no longer leads to ${owner}: its rule is missing, or that of an earlier pod was left behind.`,
    next: [
      showRules(node, ofFamily(flow), `-t nat ${filter}`, filter, 'the first rule that matches wins'),
      ...(pod ? [secret(local(command`kubectl -n ${pod.namespace} get pod ${pod.name} -o wide`, 'its address'))] : []),
    ],
  };
}
