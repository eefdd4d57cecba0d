// Flows that are not small and fresh.
import type { AgentBudget } from '../../engine/check.ts';
import { ownObservations, type Observed } from '../../engine/evidence.ts';
import { always, PODS } from '../../engine/localise/modes.ts';
import { isFailing } from '../../engine/observations.ts';
import type { Path } from '../../engine/path.ts';
import { noPeer, SINGLE_LOOK } from '../../engine/plan/no-checks.ts';
import { TRAIT } from '../../engine/route/components.ts';
import { agentDestination, POD } from '../mesh/index.ts';
import { meshRoute } from '../mesh/routes.ts';
import { probeBulk, probeBurstFirst } from './bulk.ts';
import { bulkChecks, bulkGapMs, idleChecks, idleSecondsOf, type BulkProbe } from './checks.ts';
import { probeIdle, type IdleProbe } from './idle.ts';
import transferBroken from './causes/bulk_transfer_broken.ts';
import connectionsDropped from './causes/idle_connections_dropped.ts';

/** Extra transfers may take twice the budget. The burst confirms a failure with each of three peers. */
const BULK_TRANSFERS: AgentBudget = {
  name: 'bulk',
  extras: (settings) => ({ perSecond: 2000 / bulkGapMs(settings), burst: 10 }),
};

const STREAM = {
  group: undefined,
  secondary: true,
  whyNoChecks: (input) => (input.resident ? noPeer(input, `${input.settings.variant} agent`) : SINGLE_LOOK),
  countsOnce: 'path-worked',
  destination: agentDestination,
  sameWayAs: POD.name,
  route: meshRoute,
  // One failing peer is put down to the link. That peer then tries others, and says so if the fault is its own.
  faults: { link: always(11, PODS), node: always(12, PODS), zone: always(13, PODS) },
  toPeers: undefined,
} satisfies Partial<Path>;

export const BULK: Path<BulkProbe> = {
  ...STREAM,
  name: 'bulk',
  wireId: 16,
  meaning: 'bulk transfers',
  question: 'Do large transfers between nodes finish in time?',
  monitoring: { dependsOn: ['node', 'pod-network', 'large-packets'], panel: 'packets' },
  plan: bulkChecks,
  probe: (to, { expect, burstFirst }, context) => (burstFirst ? probeBurstFirst : probeBulk)(to, expect, context),
  budget: [{ pool: BULK_TRANSFERS }],
  timeouts: 'may-be-slowness',
  traits: TRAIT.large,
  // A transfer has hundreds of packets.
  spoiltByAnyLoss: true,
  causes: [transferBroken],
};

/** The shortest idle time that these connections do not survive. */
function failingSeconds(checks: Observed[]): number | undefined {
  const failing = checks.filter(isFailing);
  return failing.length > 0 ? Math.min(...failing.map(idleSecondsOf)) : undefined;
}

/** It expands to more peers, for connections that are idle for so many seconds. */
export const IDLE: Path<IdleProbe, number> = {
  ...STREAM,
  name: 'idle',
  wireId: 17,
  meaning: 'idle connections',
  question: 'Do idle connections stay open?',
  // Connections that die have a warning of their own, and hold the ratio down for as long.
  monitoring: { dependsOn: ['pod-network'], panel: 'packets', noRatioAlert: true },
  plan: idleChecks,
  probe: probeIdle,
  publicParams: ({ seconds }) => ({ seconds }),
  budget: 'per-peer',
  timeouts: 'final',
  comparable: (checks) => [checks.filter((check) => idleSecondsOf(check) === failingSeconds(checks))],
  // A connection that dies after one minute of silence dies after two as well.
  followsFrom: (check, others) => idleSecondsOf(check) > (failingSeconds(others) ?? Infinity),
  expand: (_, evidence) =>
    failingSeconds(
      ownObservations(evidence).filter(
        ({ path, variant, temporary }) => path === IDLE.name && variant === evidence.variant && !temporary,
      ),
    ),
  causes: [connectionsDropped],
};
