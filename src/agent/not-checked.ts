// The lines under "not checked": what this agent cannot tell, why, and what to do about it.
import type { Check } from '../model/check.ts';
import { MOST_NOT_CHECKED, type NotChecked } from '../model/not-checked.ts';
import type { Platform } from '../model/platform.ts';
import type { Settings } from '../config/schema.ts';
import { isSecondary, type Family } from '../model/terms.ts';
import { targetVariant } from '../engine/route/route.ts';
import type { AsideReason, Series } from '../engine/results/series.ts';
import { distinct, groupBy, type Group } from '../util/groups.ts';
import { listOf } from '../util/text.ts';
import { clusterWideLines, neverWorkedMessage } from './not-checked-secondary.ts';
import { settingsLines } from './not-checked-settings.ts';
import type { Prober } from './prober.ts';

/** One lost probe makes no blind spot. */
const LEAST_RESULTS = 2;

export interface Situation {
  prober: Prober;
  settings: Settings;
  families: Family[];
  platform: Platform;
  /** The keys of the checks behind a `port_filtered` finding. They stay in the ratios, and that is their warning. */
  filtered?: Set<string>;
}

interface BlindCheck {
  check: Check;
  reason: AsideReason | 'filtered';
}

type Words = Pick<NotChecked, 'message' | 'warns'>;

export function notChecked(situation: Situation): NotChecked[] {
  const { prober, settings } = situation;
  const all = [...prober.results.series.values()].filter(({ check }) => check.use === 'ratio');
  const blind = all.flatMap((series) => {
    const reason = reasonFor(series, situation);
    return reason ? [{ check: series.check, reason }] : [];
  });
  const keyOf = ({ check, reason }: BlindCheck): string =>
    [check.path, check.protocol, check.family, reason, targetVariant(check), check.mustFail && check.target].join();
  const lines = groupBy(blind, keyOf).map((group): NotChecked => {
    const [{ check, reason }] = group;
    const { message, warns } = wordsFor(group, all, situation);
    const { path, protocol, family } = check;
    const isAcknowledged = prober.results.coverage.isAcknowledged(check);
    return { variant: settings.variant, path, protocol, family, reason, message, warns: warns && !isAcknowledged };
  });
  const withoutChecks = [...settingsLines(situation), ...unplanned(situation), ...clusterWideLines(situation)];
  return [...lines, ...withoutChecks].slice(0, MOST_NOT_CHECKED);
}

function reasonFor({ check, aside }: Series, { prober, filtered }: Situation): BlindCheck['reason'] | undefined {
  if (aside)
    return aside.results >= (check.mustFail || isSecondary(check.path) ? 1 : LEAST_RESULTS) ? aside.reason : undefined;
  return filtered?.has(prober.results.keyOf(check)) ? 'filtered' : undefined;
}

function wordsFor(group: Group<BlindCheck>, all: Series[], situation: Situation): Words {
  const [{ check, reason }] = group;
  const { namespace } = situation.settings;
  const policies = listOf((check.deniedBy ?? []).map((name) => `${namespace}/${name}`));
  switch (reason) {
    case 'policy':
      if (check.protocol === 'icmp')
        return { message: 'A NetworkPolicy cannot name ICMP, so pings do not pass it.', warns: false };
      return {
        message: policies ? policyMessage(policies, check, situation) : 'A NetworkPolicy has only just been changed.',
        warns: true,
      };
    case 'isolated':
      return {
        message:
          "This pod agent has never reached the API or its node's host agent. Either a network policy blocks it (set the chart's networkPolicy.enabled to true), or the network of this node's pods is broken.",
        warns: true,
      };
    case 'no_proof':
      return { message: `Check ${check.target} must fail, ${whyNoProof(policies, situation)}`, warns: false };
    case 'forbidden':
      return {
        message: `The API refuses a read of a log (403). Grant the service account get on pods/log in namespace ${namespace}.`,
        warns: false,
      };
    default:
      if (isSecondary(check.path) || check.path === 'service_backend')
        return { message: neverWorkedMessage(group.map((one) => one.check)), warns: false };
      return check.path === 'service_hairpin'
        ? hairpinWords(check, situation.platform)
        : firewallWords(group, all, situation);
  }
}

function whyNoProof(policies: string, { prober }: Situation): string {
  if (policies) return `and NetworkPolicy ${policies} stops the agent itself, which proves nothing about other pods.`;
  if (prober.results.coverage.isIsolated) return 'but this agent reaches too little for that to prove anything.';
  return 'and is refused. That proves no block: an open way to a port where nothing listens looks the same.';
}

function policyMessage(policies: string, { deniedBy = [] }: Check, { settings }: Situation): string {
  const fix = deniedBy.includes(settings.name)
    ? "Widen the chart's networkPolicy.from, networkPolicy.apiPorts, networkPolicy.dnsPorts or networkPolicy.extraEgress."
    : "Set the chart's networkPolicy.enabled to true.";
  return `NetworkPolicy ${policies} selects the pod agents, and does not allow this. ${fix}`;
}

function hairpinWords({ family }: Check, { plugin, bridge }: Platform): Words {
  const never = 'No pod agent has ever reached itself through its own Service';
  if (plugin === 'cilium' && family === 'ipv6')
    return { message: `${never}. Older releases of Cilium cannot do that over IPv6.`, warns: false };
  const advice = bridge ? "turn on the bridge's hairpin mode" : 'see whether the network plugin supports that';
  return { message: `${never}. If your pods need to, ${advice}.`, warns: true };
}

/** Where TCP passes, the path itself is checked, so the lack of UDP or ICMP is worth no warning. */
function firewallWords(group: Group<BlindCheck>, all: Series[], { settings, prober }: Situation): Words {
  const [{ check, reason }] = group;
  const isFiltered = reason === 'filtered';
  if (check.protocol === 'icmp')
    return { message: 'No ping has ever been answered. Allow ICMP echo to get this extra evidence.', warns: false };
  if (check.protocol === 'udp') {
    const message = `UDP port ${check.port} ${isFiltered ? 'is blocked' : 'has never answered'}. Open it to check UDP too; where TCP passes, that tests the MTU.`;
    return { message, warns: false };
  }
  const isAlike = (other: Check): boolean =>
    other.path === check.path &&
    other.protocol === check.protocol &&
    other.family === check.family &&
    targetVariant(other) === targetVariant(check);
  const isPartial = all.some(
    (other) =>
      isAlike(other.check) &&
      !other.aside &&
      other.tried &&
      !other.failing &&
      other.check.node !== prober.inventory.node,
  );
  const nodes = distinct(group.flatMap((one) => one.check.node ?? [])).sort();
  const from = settings.variant === 'pod' ? 'pods' : 'nodes';
  let to = targetVariant(check) === 'pod' ? 'pods on other nodes' : 'nodes';
  if (isPartial) to = `${targetVariant(check) === 'pod' ? 'the pods of ' : ''}${listOf(nodes)}`;
  return {
    message: `A firewall or policy ${isFiltered ? 'stops' : 'has always stopped'} this. Open TCP ports ${settings.httpPort} and ${check.port} from ${from} to ${to}.`,
    warns: !isFiltered,
  };
}

/** What has no check at all. */
function unplanned({ prober, settings, families }: Situation): NotChecked[] {
  const { inventory, awaitedTaint } = prober;
  const lines = (path: string, reason: string, message: string, only = families): NotChecked[] =>
    only.map((family) => ({ variant: settings.variant, path, protocol: 'any', family, reason, message, warns: false }));
  if (awaitedTaint)
    return lines(
      'pod',
      'waiting',
      `The pod agent probes nothing until the network plugin removes the taint ${awaitedTaint}.`,
    );
  const hasNoReplicas =
    prober.hasWholeInventory && inventory.dns.nameservers.length > 0 && inventory.dns.replicas.length === 0;
  return [
    ...settings.disable.flatMap(({ path, family }) =>
      lines(
        path,
        'disabled',
        'It is switched off by the setting disable.',
        families.filter((own) => own === (family ?? own)),
      ),
    ),
    ...(hasNoReplicas && !settings.disable.some(({ path }) => path === 'dns_endpoint')
      ? lines(
          'dns_endpoint',
          'no_replicas',
          'No DNS replica was found. If DNS runs in pods, set dnsNamespace and dnsSelector.',
          families.slice(0, 1),
        )
      : []),
  ];
}
