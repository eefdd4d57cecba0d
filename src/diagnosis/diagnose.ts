import { distinct } from '../util/groups.ts';
import { isTroubled, type Observation } from '../model/observation.ts';
import { withoutChanceOutages } from './chance.ts';
import type { Evidence, Rule, Verdict } from './evidence.ts';
import { apiUnreachableFromPods, hairpinRedirectMissing, loadBalancerHairpin } from './rules/api-paths.ts';
import { apiFrontRules, apiServerRules } from './rules/api-servers.ts';
import { conntrackFull } from './rules/conntrack.ts';
import { dnsDown, dnsReplicas, dnsWrongAnswer } from './rules/dns.ts';
import { portRejected, udpFiltered } from './rules/filtered.ts';
import { networkInDoubt, unexplained, userChecks } from './rules/leftovers.ts';
import { packetLoss } from './rules/loss.ts';
import { mtuBlackHole } from './rules/mtu.ts';
import { silentNodes } from './rules/node-network.ts';
import { reportedFromInside, reportedLoss } from './rules/peer-reports.ts';
import { forwardingOff, podNetworkMissing } from './rules/pod-network.ts';
import { localPodSilent, podsSilentToHost, podsSilentToPods } from './rules/pod-routing.ts';
import { addressConflict, agentUnresponsive } from './rules/responders.ts';
import { bridgeNetfilterOff, serviceHairpinBroken, serviceProxyBroken } from './rules/service-proxy.ts';
import { sharedWithoutContrast } from './rules/shared-targets.ts';

/** A cause comes before whatever could be its symptom. */
const RULES: Rule[] = [
  conntrackFull,
  silentNodes,
  podNetworkMissing,
  forwardingOff,
  reportedFromInside,
  localPodSilent,
  podsSilentToPods,
  apiUnreachableFromPods,
  podsSilentToHost,
  addressConflict,
  portRejected,
  agentUnresponsive,
  udpFiltered,
  mtuBlackHole,
  packetLoss,
  reportedLoss,
  networkInDoubt,
  ...apiServerRules,
  hairpinRedirectMissing,
  loadBalancerHairpin,
  ...apiFrontRules,
  bridgeNetfilterOff,
  serviceProxyBroken,
  serviceHairpinBroken,
  dnsDown,
  dnsReplicas,
  dnsWrongAnswer,
  userChecks,
];
/** These also get what the others only reserved. */
const LAST_RESORTS: Rule[] = [sharedWithoutContrast, unexplained];

export interface Conclusion extends Omit<Verdict, 'explains'> {
  symptoms: Observation[];
}

export interface Diagnosis {
  conclusions: Conclusion[];
  /** Failures that only a last resort accounts for, if anything. */
  undecided: Observation[];
}

export const identityOf = ({ cause, subject }: { cause: string; subject: string }): string => `${cause}|${subject}`;

/** A last resort does not count: thousands of workers reach it at once, and all would list anew from a sick API. */
export const castsDoubtOnInventory = ({ conclusions, undecided }: Diagnosis): boolean =>
  conclusions.some(
    ({ cause, symptoms }) =>
      (cause === 'api_server_not_ready' || cause === 'address_conflict') &&
      !symptoms.some((o) => undecided.includes(o)),
  );

/** Runs the rules in order, each on what the earlier ones left. */
export function diagnose(seen: Evidence): Diagnosis {
  const evidence = { ...seen, observations: withoutChanceOutages(seen.observations) };
  const conclusions = new Map<string, Conclusion>();
  const conclude = (verdict: Omit<Verdict, 'explains'>, symptoms: Observation[]): void => {
    // The same cause in both families is one finding.
    const twin = conclusions.get(identityOf(verdict));
    conclusions.set(identityOf(verdict), twin ? joined(twin, { ...verdict, symptoms }) : { ...verdict, symptoms });
  };

  let open = evidence.observations;
  const reserved: Observation[] = [];
  for (const rule of RULES) {
    const before = open;
    for (const result of rule(evidence, before)) {
      const symptoms = before.filter((o) => isTroubled(o) && result.explains(o));
      open = open.filter((o) => !symptoms.includes(o));
      if (result.cause) conclude(result, symptoms);
      else if (!result.harmless) reserved.push(...symptoms);
    }
  }
  const undecided = [...reserved, ...open].filter((o) => o.matters && isTroubled(o));
  let left = undecided;
  for (const rule of LAST_RESORTS) {
    for (const result of rule(evidence, left)) {
      if (result.cause) conclude(result, left.filter(result.explains));
      left = left.filter((o) => !result.explains(o));
    }
  }
  return { conclusions: [...conclusions.values()].map((conclusion) => softened(evidence, conclusion)), undecided };
}

function joined(first: Conclusion, second: Conclusion): Conclusion {
  const inBoth = first.summary.replace(' over IPv4', '') === second.summary.replace(' over IPv6', '');
  return {
    ...first,
    summary: inBoth ? first.summary.replace(' over IPv4', '') : first.summary,
    evidence: distinct([...first.evidence, ...second.evidence.slice(0, 2)]),
    symptoms: [...first.symptoms, ...second.symptoms],
  };
}

/** Nobody need wake up for a node that is on its way out. */
function softened({ inventory }: Evidence, conclusion: Conclusion): Conclusion {
  const node = conclusion.subjectKind === 'node' ? conclusion.subject : conclusion.node;
  if (!inventory.nodes.some(({ name, leaving }) => name === node && leaving)) return conclusion;
  return {
    ...conclusion,
    severity: 'warning',
    escalateAfterMs: undefined,
    evidence: [...conclusion.evidence, `${node} is cordoned or marked for removal`],
  };
}
