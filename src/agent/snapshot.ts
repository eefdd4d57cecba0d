import type { Facts } from '../model/facts.ts';
import { REPORT_VERSION, type AgentReport } from '../model/report.ts';
import type { Series } from '../engine/results/series.ts';
import { MOST as MOST_IN_REPORT } from '../peers/report-schema.ts';
import { MOST, writeObservation } from '../peers/snapshot.ts';
import type { Prober } from './prober.ts';

/** What this agent tells the other one on its node. Past the limits, what fails goes first and the rest is counted. */
export function writeSnapshot(prober: Prober, report: AgentReport, facts: Facts | undefined, now: number): object {
  const { results, inventory, peerNews } = prober;
  const series = results.diagnosable().filter(({ tried }) => tried);
  // Checks of shared targets are few and say most, so they come before the echoes that work.
  const rankOf = ({ failing, check }: Series): number => 2 * Number(Boolean(check.instance)) + Number(!failing);
  if (series.length > MOST.observations) series.sort((a, b) => rankOf(a) - rankOf(b));
  return {
    version: REPORT_VERSION,
    node: inventory.node,
    report: withinLimit(report),
    troubled: results.hasTrouble(now),
    observations: series.slice(0, MOST.observations).map((one) => writeObservation(results.observe(one), now)),
    omitted: Math.max(0, series.length - MOST.observations),
    peerReports: peerNews.heardReports(now).slice(0, MOST.peerReports),
    facts,
    clusterWide: inventory.clusterWide,
  };
}

function withinLimit(report: AgentReport): AgentReport {
  const omitted = report.checks.length - MOST_IN_REPORT.checks;
  if (omitted <= 0) return report;
  return {
    ...report,
    checks: report.checks.toSorted((a, b) => a.ratio - b.ratio).slice(0, MOST_IN_REPORT.checks),
    notices: [
      ...report.notices,
      `The ${omitted} checks of the ${report.variant} agent with the best ratios are not shown. Ask that agent for all of them.`,
    ],
  };
}
