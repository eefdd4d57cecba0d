// All of the golden tests' contact with the product. It turns internal objects into plain facts, so that a move or a
// rename in src/ changes this file and no golden file.
import { fileURLToPath } from 'node:url';
import { loadSettings } from '../support/settings.ts';
import { traitNames } from '../../src/engine/route/components.ts';
import { NO_FURTHER_CHECKS } from '../../src/engine/plan/input.ts';
import { calmTurns } from '../../src/engine/plan/intervals.ts';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { routeOf } from '../../src/engine/route/route.ts';

export { PATH_NAMES as PATHS } from '../../src/registry.ts';
export { openRecording } from '../../src/recording/open.ts';
export { replay } from '../../src/recording/replay.ts';
export { clusterText } from '../../src/views/cluster-text.ts';
export { clusterHistoryText, historyText } from '../../src/views/history-text.ts';
export { replayText } from '../../src/views/replay-text.ts';
export { reportText } from '../../src/views/report-text.ts';
import { REGISTRY } from '../../src/registry.ts';

/** The settings in a file of this folder, or else the defaults. */
const settingsIn = (file) => loadSettings(file ? ['--config', fileURLToPath(new URL(file, import.meta.url))] : [], {});

const hopFacts = ({ component: { kind, name, other }, traits, share, certainty }) => ({
  component: [kind, name, other].filter(Boolean).join(' '),
  traits: traitNames(traits),
  share,
  certainty,
});

function checkFacts(check) {
  const { kind, replicas, ...parameters } = check.probe;
  return {
    path: check.path,
    target: check.target,
    protocol: check.protocol,
    address: check.address,
    port: check.port,
    family: check.family,
    details: {
      use: check.use,
      node: check.node,
      role: check.role,
      instance: check.instance,
      everyMs: check.intervalMs,
      calmTurns: calmTurns(check) > 1 && calmTurns(check),
      leastMs: check.leastIntervalMs,
      cron: check.cron,
      budget: check.budget,
      phase: check.phase,
      timeoutMs: check.timeoutMs,
      slowAfterMs: check.slowAfterMs,
      graceUntil: check.graceUntil,
      listedAt: check.listedAt,
      replicas,
      deniedBy: check.deniedBy,
      heavy: check.protocol === 'https',
      mustFail: check.mustFail,
      awaitsLate: check.awaitsLateAnswer,
      everyAddress: check.definition.userDefined,
    },
    probe: kind,
    parameters,
  };
}

/** The plan of one agent in one of `CLUSTERS`, with each check's route. */
export function planOf({ inventory, settingsFile, settings, further, families = ['ipv4'], ...traits }, variant) {
  const { checks, peers, allowances, unplanned } = makePlan(
    {
      settings: { ...settingsIn(settingsFile), ...settings, variant },
      inventory,
      agents: inventory.agents,
      further: { ...NO_FURTHER_CHECKS, ...further },
      families,
      icmpFamilies: traits.noIcmp ? [] : families,
      resident: !traits.oneShot,
      handshakes: variant === 'host' && !traits.oneShot && traits.origin !== 'file' ? true : undefined,
      hairpinApplies: traits.hairpinApplies ?? false,
      hadRedirect: traits.hadRedirect,
      origin: traits.origin,
      podMayMissRedirect: traits.podMayMissRedirect,
      apiTunnel: traits.apiTunnel,
      mtuOverTcp: traits.mtuOverTcp,
    },
    REGISTRY,
  );
  const topology = {
    inventory,
    zones: new Map(inventory.agents.flatMap(({ node, zone }) => (zone ? [[node, zone]] : []))),
    controlPlane: new Set(inventory.controlPlane.map(({ name }) => name)),
    own: [],
  };
  const prerequisitesOf = (check) => [
    ...routeOf(check, topology),
    ...(check.definition.prerequisites?.(check, topology) ?? []),
  ];
  const hopsOf = (find, check) => find({ ...check, source: inventory.node, variant }, topology).map(hopFacts);
  return {
    peers,
    unplanned,
    allowances: Object.entries(allowances).map(([budget, { perSecond, burst }]) => ({ budget, perSecond, burst })),
    checks: checks.map((check) => ({
      ...checkFacts(check),
      route: hopsOf(routeOf, check),
      prerequisites: check.definition.secondary ? hopsOf(prerequisitesOf, check) : [],
    })),
  };
}
