// The findings that real traffic leads to. Faults with one cause and subject are one finding.
import type { Evidence } from '../../engine/evidence.ts';
import { identityOf } from '../../engine/explain/cause.ts';
import { isAt, type Fault } from '../../engine/fault.ts';
import type { WatchedExplanation } from '../../engine/path.ts';
import type { FailingFlow, Traffic } from '../../model/traffic.ts';
import { groupBy, type Group } from '../../util/groups.ts';
import { blame, type Blame, type SeenFault } from './blame.ts';
import { classify, mayHaveGoneOn, podOf, streakOf } from './classify.ts';
import { areNewPods, cutOff, egress, farPod, newPods, unseen } from './accounts/ways.ts';
import { hostPortBroken, noRule, staleRule } from './accounts/rules.ts';
import { policyBlocks, silentPod } from './accounts/applications.ts';
import { flowLines, type FlowAccount } from './accounts/words.ts';

/** Of the accounts that one finding could have, the first is given. */
const ACCOUNTS: Record<Blame['account'], (blames: Group<Blame>, evidence: Evidence) => FlowAccount> = {
  stale_rule: staleRule,
  no_rule: noRule,
  host_port: hostPortBroken,
  policy: policyBlocks,
  silent_pod: silentPod,
  egress,
  cut_off: cutOff,
  far_pod: farPod,
  unseen,
};

export function explain(faults: Fault[], evidence: Evidence): WatchedExplanation[] {
  const traffic = evidence.readings?.traffic;
  if (!traffic) return [];
  const blames = faults
    .flatMap((fault) => byKind(fault, traffic, evidence))
    .flatMap((seen) => blame(seen, traffic, evidence) ?? []);
  const order = Object.keys(ACCOUNTS);
  const whole = withoutParts(blames, traffic, evidence).map((one) => withDoubt(one, evidence));
  const findings = groupBy(whole, ({ cause, place }) => identityOf({ cause, subject: place.subject }));
  return findings.map((all) => {
    const [told = all] = groupBy(
      all.toSorted((a, b) => order.indexOf(a.account) - order.indexOf(b.account)),
      ({ account }) => account,
    );
    const [{ account, cause, place }] = told;
    const isNew = account === 'cut_off' && areNewPods(told, traffic, evidence);
    const words = (isNew ? newPods : ACCOUNTS[account])(told, evidence);
    return {
      ...place,
      ...words,
      cause: isNew ? 'new_pods_get_no_network' : cause,
      severity: all.every(({ isUnsure }) => isUnsure) ? 'warning' : words.severity,
      evidence: [
        ...flowLines(
          all.flatMap(({ flows }) => flows),
          evidence,
        ),
        ...(words.evidence ?? []),
      ],
      faults: all.map(({ fault }) => fault),
    };
  });
}

/** These accounts say that the node has stopped the packets, which is a guess where it may have sent them on unseen. */
const OF_A_DROP: Blame['account'][] = ['no_rule', 'host_port', 'egress', 'cut_off'];

function withDoubt(one: Blame, { inventory: { node } }: Evidence): Blame {
  const isUnseen = OF_A_DROP.includes(one.account) && one.flows.every((flow) => mayHaveGoneOn(flow, node));
  return isUnseen ? { ...one, account: 'unseen', isUnsure: true } : one;
}

const flowsIn = (fault: Fault, { failing }: Traffic): FailingFlow[] =>
  failing.filter((flow) => fault.failing.some(({ key }) => key === flow.key));

/** A pod that is cut off fails in the cluster and outside it. Its failures inside say more. */
function byKind(fault: Fault, traffic: Traffic, { inventory }: Evidence): SeenFault[] {
  return groupBy(flowsIn(fault, traffic), (flow) => classify(flow, inventory, traffic.at) ?? '').flatMap((same) => {
    const kind = classify(same[0], inventory, traffic.at);
    return kind ? { fault, kind, flows: same } : [];
  });
}

/** One fault is one finding. A pod that is cut off also fails outside, and as one of a Service's backends. */
function withoutParts(blames: Blame[], traffic: Traffic, { inventory }: Evidence): Blame[] {
  const stopped = traffic.failing.filter((flow) => streakOf(flow) > 1);
  const isInside = (flow: FailingFlow): boolean =>
    ['inside', 'no_rule'].includes(classify(flow, inventory, traffic.at) ?? '');
  const inside = stopped.filter(isInside);
  const hasCutServer = inside.some(({ names }) => podOf(names?.server)?.node === inventory.node);
  const hasCutPods = traffic.standing.some(
    (cause) => cause === 'pod_routing_broken' || cause === 'new_pods_get_no_network',
  );
  // Where the node samples, each of a pod's flows may have failed only once.
  const isCutInside = (fault: Fault): boolean => hasCutPods || flowsIn(fault, traffic).some(isInside);
  const clientOf = ({ names, client }: FailingFlow): string => podOf(names?.client)?.name ?? client;
  const forDns = blames.filter(({ cause }) => cause === 'policy_blocks_dns').map(({ place }) => place.subject);
  return blames.filter(({ account, cause, place, flows, fault }) => {
    if (cause === 'policy_blocks_traffic') return !forDns.includes(place.subject);
    if (traffic.standing.includes(cause)) return true;
    const isCut = (flow: FailingFlow): boolean => inside.some((other) => clientOf(other) === clientOf(flow));
    if (account === 'egress') return !flows.every(isCut) && !(isAt(fault, 'pod_link') && isCutInside(fault));
    return (
      account !== 'no_rule' ||
      !hasCutServer ||
      flows.some(({ reached, outcome }) => reached === 'network' || outcome === 'refused')
    );
  });
}
