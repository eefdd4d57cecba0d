import type { Facts } from '../model/facts.ts';
import { REPORT_LIMITS, type AgentReport } from '../model/report.ts';
import type { Series } from '../engine/results/series.ts';
import { writeCheck, writeProbes } from '../peers/observations.ts';
import { SNAPSHOT_LIMITS } from '../peers/snapshot.ts';
import type { Prober } from './prober.ts';

/** What this agent tells the other one on its node. Past the limits, what fails goes first and the rest is counted. */
export function writeSnapshot(prober: Prober, report: AgentReport, facts: Facts | undefined, now: number): object {
  const { results, inventory, peerInbox } = prober;
  const series = results.diagnosable().filter(({ tried }) => tried);
  // Checks of shared targets are few and say most, so they come before the echoes that work.
  const rankOf = ({ failing, check }: Series): number => 2 * Number(Boolean(check.instance)) + Number(!failing);
  if (series.length > SNAPSHOT_LIMITS.observations) series.sort((a, b) => rankOf(a) - rankOf(b));
  return {
    report: withinLimit(report),
    troubled: results.hasTrouble(now),
    observations: series
      .slice(0, SNAPSHOT_LIMITS.observations)
      .map((one) => results.observe(one))
      .map((observation) => [writeCheck(observation), writeProbes(observation, now)]),
    omitted: Math.max(0, series.length - SNAPSHOT_LIMITS.observations),
    peerReports: peerInbox.heardReports(now).slice(0, SNAPSHOT_LIMITS.peerReports),
    facts,
    clusterWide: inventory.clusterWide,
  };
}

function withinLimit(report: AgentReport): AgentReport {
  const omitted = report.checks.length - REPORT_LIMITS.checks;
  if (omitted <= 0) return report;
  return {
    ...report,
    checks: report.checks.toSorted((a, b) => a.ratio - b.ratio).slice(0, REPORT_LIMITS.checks),
    notices: [
      ...report.notices,
      `The ${omitted} checks of the ${report.variant} agent with the best ratios are not shown. Ask that agent for all of them.`,
    ],
  };
}
