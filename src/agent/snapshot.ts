import type { Check } from '../engine/check.ts';
import type { Facts } from '../model/facts.ts';
import { REPORT_LIMITS, type AgentReport, type CheckReport } from '../model/report.ts';
import type { Series } from '../engine/results/series.ts';
import { writeCheck, writeProbes } from '../peers/observations.ts';
import { SNAPSHOT_LIMITS } from '../peers/snapshot.ts';
import { groupBy } from '../util/groups.ts';
import type { Prober } from './prober.ts';

const MOST_USERS_ROWS = 300;
/** The failing checks that the other agent has heard of. If one gave way to another, its finding there would end. */
const toldFailing = new WeakSet<Series>();

/** Which of the user's targets do not page, and which fail for the other agent. */
export interface Interest {
  warnings: Set<string>;
  failingThere: Set<string>;
}

/** What this agent tells the other one on its node. Past the limits, what fails goes first and the rest is counted. */
export function writeSnapshot(
  prober: Prober,
  report: AgentReport,
  facts: Facts | undefined,
  now: number,
  interest: Interest,
  isAwaited: (check: Check) => boolean = () => false,
): object {
  const { results, peerInbox } = prober;
  // The other agent holds the same findings, and must know that a check of theirs has yet to run.
  const series = [...results.series.values()].filter(
    ({ tried, excluded, check }) => !excluded && check.use !== 'optional' && (tried || isAwaited(check)),
  );
  const [own, users] = [series.filter((one) => !isUsers(one)), series.filter(isUsers)];
  const told = [...mostTelling(own, SNAPSHOT_LIMITS.observations, rankOf), ...usersTold(users, interest)];
  return {
    report: withinLimit(report, new Set(users.map(({ check }) => check.target))),
    troubled: results.hasTrouble(now),
    observations: told
      .map((one) => results.observe(one))
      .map((observation) => [writeCheck(observation), writeProbes(observation, now)]),
    omitted: series.length - told.length,
    peerReports: peerInbox.heardReports(now).slice(0, SNAPSHOT_LIMITS.peerReports),
    leavingNodes: peerInbox
      .withLeavingNodes(prober.inventory.nodes)
      .flatMap(({ name, leaving }) => (leaving ? name : []))
      .slice(0, SNAPSHOT_LIMITS.leavingNodes),
    facts,
    clusterWide: prober.clusterWide(),
  };
}

/** The user's checks have room of their own, so that they cannot crowd out the rest. */
const isUsers = ({ check }: Series): boolean => check.role === 'user';

/** Checks of shared targets are few and say most, so they come before the echoes. */
const rankOf = ({ failing, check }: Series): number => 2 * Number(Boolean(check.instance)) + Number(!failing);

/** Failures that page, those that do not, and the successes that may place the other agent's each have a third of the room. */
function usersTold(users: Series[], { warnings, failingThere }: Interest): Series[] {
  const room = SNAPSHOT_LIMITS.userObservations / 3;
  const kindOf = ({ failing, check }: Series): string => (failing ? `fails ${warnings.has(check.target)}` : 'passes');
  const isWanted = (one: Series): boolean =>
    toldFailing.has(one) || (!one.failing && failingThere.has(one.check.target));
  const told = groupBy(users, kindOf).flatMap((kind) => mostTelling(kind, room, (one) => Number(!isWanted(one))));
  for (const one of users) toldFailing.delete(one);
  for (const one of told) if (one.failing) toldFailing.add(one);
  return told;
}

const mostTelling = <T>(all: T[], most: number, rank: (one: T) => number): T[] =>
  all.length > most ? all.sort((a, b) => rank(a) - rank(b)).slice(0, most) : all;

function withinLimit(report: AgentReport, usersTargets: Set<string>): AgentReport {
  const worst = (ofUser: boolean, most: number): CheckReport[] =>
    mostTelling(
      report.checks.filter(({ target }) => usersTargets.has(target) === ofUser),
      most,
      ({ ratio }) => ratio,
    );
  const users = worst(true, MOST_USERS_ROWS);
  const checks = [...worst(false, REPORT_LIMITS.checks - users.length), ...users];
  const omitted = report.checks.length - checks.length;
  if (omitted === 0) return report;
  const notice = `The ${omitted} checks of the ${report.variant} agent with the best ratios are not shown. Ask that agent for all of them.`;
  return { ...report, checks, notices: [...report.notices, notice] };
}
