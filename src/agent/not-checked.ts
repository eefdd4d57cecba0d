// The lines under "not checked": what this agent cannot tell, why, and what to do about it.
import { NODES, targetVariant, type Check } from '../engine/check.ts';
import { wholePathLine, type CoverageInput, type NotCheckedWords } from '../engine/path.ts';
import type { ExclusionReason, Series } from '../engine/results/series.ts';
import type { NotChecked } from '../model/not-checked.ts';
import type { Family } from '../model/terms.ts';
import { POD } from '../paths/mesh/index.ts';
import { REGISTRY } from '../registry.ts';
import { distinct, groupBy, type Group } from '../util/groups.ts';
import { listOf } from '../util/text.ts';
import type { Prober } from './prober.ts';
import { refusedLines } from './refused-settings.ts';

/** One lost probe makes no blind spot. */
const LEAST_RESULTS = 2;

export interface NotCheckedInput extends CoverageInput {
  prober: Pick<Prober, 'results' | 'awaitedTaint' | 'settingsProblem' | 'refusedEntries' | 'unplanned'>;
  /** The keys of the checks behind a `port_filtered` finding. They stay in the ratios, and that is their warning. */
  filtered?: Set<string>;
}

interface BlindCheck {
  check: Check;
  reason: ExclusionReason | 'filtered' | 'not_yet_run';
}

export function notChecked(situation: NotCheckedInput): NotChecked[] {
  const { prober, settings } = situation;
  const all = [...prober.results.series.values()].filter(({ check }) => check.use === 'ratio');
  const blind = all.flatMap((series) => {
    const reason = reasonFor(series, situation);
    return reason ? [{ check: series.check, reason }] : [];
  });
  const keyOf = ({ check, reason }: BlindCheck): string =>
    [
      check.path,
      check.protocol,
      check.family,
      reason,
      targetVariant(check),
      check.mustFail && check.target,
      reason === 'target_policy' && `${check.gate?.target} ${check.gate?.from}`,
    ].join();
  const lines = groupBy(blind, keyOf).map((group): NotChecked => {
    const [{ check, reason }] = group;
    const { warns, ...words } = wordsFor(group, all, situation);
    const { path, protocol, family } = check;
    const isAcknowledged = prober.results.coverage.isAcknowledged(check);
    return { variant: settings.variant, path, protocol, family, reason, ...words, warns: warns && !isAcknowledged };
  });
  const withoutChecks = [
    ...REGISTRY.paths.flatMap(
      (path) => path.notChecked?.(situation, (prefix) => prober.results.coverage.provenTargets(prefix)) ?? [],
    ),
    ...unplanned(situation),
  ];
  const listed = [...lines, ...withoutChecks];
  return [...blindPaths(situation, listed), ...listed];
}

/** The paths that say why they plan nothing, where that is a blind spot and no other line tells of it. */
function blindPaths(situation: NotCheckedInput, listed: NotChecked[]): NotChecked[] {
  if (situation.prober.awaitedTaint) return [];
  return [...situation.prober.unplanned].flatMap(([path, lack]) =>
    lack.status === 'not_checked' && !listed.some((line) => line.path === path)
      ? wholePathLine(situation, { path, reason: lack.reason, message: lack.why })
      : [],
  );
}

function reasonFor(
  { check, excluded, tried }: Series,
  { prober, filtered }: NotCheckedInput,
): BlindCheck['reason'] | undefined {
  if (excluded)
    return excluded.results >= (check.mustFail || check.definition.secondary ? 1 : LEAST_RESULTS)
      ? excluded.reason
      : undefined;
  if (check.cron && !tried) return 'not_yet_run';
  return filtered?.has(prober.results.keyOf(check)) ? 'filtered' : undefined;
}

function wordsFor(group: Group<BlindCheck>, all: Series[], situation: NotCheckedInput): NotCheckedWords {
  const [{ check, reason }] = group;
  const { namespace } = situation.settings;
  const policies = listOf((check.deniedBy ?? []).map((name) => `${namespace}/${name}`));
  switch (reason) {
    case 'policy':
      if (check.protocol === 'icmp')
        return { message: 'A NetworkPolicy cannot name ICMP, so pings do not pass it.', warns: false };
      return {
        message: policies ? policyMessage(policies, check, situation) : 'A NetworkPolicy has only just been changed.',
        // A rare check is still set aside for a policy that has gone, and the policies that are left are not to blame.
        warns: policies !== '' && !passesOnSameWay(check, all),
      };
    case 'target_policy':
      return lockoutWords(check, situation);
    case 'isolated':
      return {
        message:
          "This pod agent has never reached the API or its node's host agent. Either a network policy blocks it (set the chart's networkPolicy.enabled to true), or the network of this node's pods is broken.",
        warns: true,
      };
    case 'not_yet_run':
      return {
        message: `Not yet run since this agent started, and waiting for the time in cron: ${listOf(
          group.map((one) => one.check.target),
          8,
        )}.`,
        warns: false,
      };
    case 'no_proof':
      return { message: `Check ${check.target} must fail, ${whyNoProof(policies, situation)}`, warns: false };
    default: {
      const checks = group.map((one) => one.check);
      const own = REGISTRY.path(check.path)?.whyNotChecked?.(checks, reason, situation);
      // An agent that reaches none of the others cannot know that it never worked for them.
      const echoes = all.filter((series) => series.check.definition.echo);
      const isCutOff = echoes.length > 0 && echoes.every(({ lastOkAt }) => lastOkAt === -Infinity);
      if (own) return isCutOff && check.definition.countsOnce === 'family-worked' ? { ...own, warns: false } : own;
      if (check.definition.group === NODES) return firewallWords(group, all, situation);
      return { message: 'This has never worked, for this agent or its peers.', warns: false };
    }
  }
}

/** Then it fails for a reason of its own, as upstream DNS does in an air-gapped cluster, and not for the policy. */
function passesOnSameWay({ definition, protocol }: Check, all: Series[]): boolean {
  const way = definition.backendPath ?? definition.sameWayAs;
  const others = all.filter(({ check }) => check.path === way && check.protocol === protocol && check.deniedBy);
  return others.length > 0 && others.every(({ excluded }) => !excluded);
}

/** Where only the nodes are kept out, the pod agents check the target. */
function lockoutWords({ gate }: Check, { settings }: NotCheckedInput): NotCheckedWords {
  const admits = `NetworkPolicy ${listOf(gate?.lockout?.policies ?? [])} admits other clients to ${gate?.target}`;
  if (gate?.from !== 'pod') return { message: `${admits}, and not the nodes.`, warns: false };
  return {
    message: `${admits}, and not pathprobe. To have it checked, admit the pods with the label app.kubernetes.io/name=pathprobe from namespace ${settings.namespace}.`,
    warns: true,
    service: gate.target,
  };
}

function whyNoProof(policies: string, { prober }: NotCheckedInput): string {
  if (policies) return `and NetworkPolicy ${policies} stops the agent itself, which proves nothing about other pods.`;
  if (prober.results.coverage.isIsolated) return 'but this agent reaches too little for that to prove anything.';
  return 'and is refused. That proves no block: an open way to a port where nothing listens looks the same.';
}

function policyMessage(policies: string, { deniedBy = [] }: Check, { settings }: NotCheckedInput): string {
  const fix = deniedBy.includes(settings.name)
    ? "Widen the chart's networkPolicy.from, networkPolicy.apiPorts, networkPolicy.dnsPorts or networkPolicy.extraEgress."
    : "Set the chart's networkPolicy.enabled to true.";
  return `NetworkPolicy ${policies} selects the pod agents, and does not allow this. ${fix}`;
}

/** Where TCP passes, the path itself is checked, so the lack of UDP or ICMP is worth no warning. */
function firewallWords(
  group: Group<BlindCheck>,
  all: Series[],
  { settings, inventory }: NotCheckedInput,
): NotCheckedWords {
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
      isAlike(other.check) && !other.excluded && other.tried && !other.failing && other.check.node !== inventory.node,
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
function unplanned(situation: NotCheckedInput): NotChecked[] {
  const { prober, settings, families, inventory } = situation;
  const line = (path: string, reason: string, message: string, family?: Family): NotChecked =>
    wholePathLine(situation, { path, reason, message, ...(family && { family }) });
  const { awaitedTaint: taint, settingsProblem: problem } = prober;
  const waiting = `The pod agent probes nothing until the network plugin removes the taint ${taint}.`;
  const disabled = settings.disable.flatMap(({ path, family }) =>
    families
      .filter((own) => own === (family ?? own))
      .map((own) => line(path, 'disabled', 'It is switched off by the setting disable.', own)),
  );
  return [
    ...refusedLines(situation, problem, prober.refusedEntries),
    ...(taint ? families.map((family) => line(POD.name, 'waiting', waiting, family)) : disabled),
    ...(inventory.clusterWide?.blindSpots ?? []).map((spot) => wholePathLine(situation, spot)),
  ];
}
