import { incidentsOf } from '../history/incidents.ts';
import type { ClusterHistory } from '../model/history.ts';
import { REPORT_VERSION } from '../model/report.ts';
import { successors } from '../engine/plan/ring.ts';
import type { Agent } from './agent.ts';
import { fanOut } from './fan-out.ts';
import { historyQuestion, historyRecords } from './history-exchange.ts';

/** This agent's copy of the cluster's history, with the recent records of every node, or past `fanOut` of a sample. */
export async function clusterHistory(agent: Agent): Promise<ClusterHistory> {
  const { node: self, agents, groups, nodeCount } = agent.options.source.current();
  const zones = new Map(agents.map(({ node, zone }) => [node, zone]));
  const asked = successors(self, zones.keys()).slice(0, agent.options.settings.fanOut - 1);
  const answers = await fanOut(agent.options.ask, agents, asked, (node) => historyQuestion(agent, node, 'recent'));

  const records = historyRecords(agent, 'all');
  const total = Math.max(groups ? nodeCount : 0, zones.size);
  const since = (dropped: number): string => new Date(Math.max(records.began, dropped)).toISOString();
  return {
    version: REPORT_VERSION,
    time: new Date().toISOString(),
    answeredBy: self,
    since: since(records.dropped.findings),
    outagesSince: since(records.dropped.outages),
    answered: 1 + answers.filter(Boolean).length,
    total,
    ...incidentsOf(records, { zones, nodeCount: total }),
  };
}
