import { incidentsOf } from '../history/incidents.ts';
import type { ClusterHistory } from '../model/history.ts';
import { REPORT_VERSION } from '../model/report.ts';
import { VARIANTS } from '../model/terms.ts';
import { successors } from '../engine/plan/ring.ts';
import type { Agent } from './agent.ts';
import { fanOut } from './fan-out.ts';
import { historyQuestion } from './history-exchange.ts';

/**
 * After a wide outage every agent holds the same hundreds of recent records. Once about so many have been asked for, the
 * other agents give only their own, since reading all the copies would take tens of megabytes.
 */
const MOST_COPIES = 4000;

/** This agent's copy of the cluster's history, with the recent records of every node, or past `fanOut` of a sample. */
export async function clusterHistory(agent: Agent): Promise<ClusterHistory> {
  const { node: self, agents, groups, nodeCount } = agent.options.source.current();
  const zones = new Map(agents.map(({ node, zone }) => [node, zone]));
  const asked = successors(self, zones.keys()).slice(0, agent.options.settings.fanOut - 1);
  // Each of a node's agents has its own records, and this node's other agent has too.
  const { variant } = agent.options.settings;
  let copies = 0;
  const partToAsk = (): 'recent' | 'own' => {
    if (copies >= MOST_COPIES) return 'own';
    const { findings, outages } = agent.sharedHistory.records('recent');
    copies += findings.length + outages.length;
    return 'recent';
  };
  const answers = await Promise.all(
    VARIANTS.map((one) => {
      const ofVariant = agents.filter((other) => other.variant === one);
      const nodes = one === variant ? asked : [...asked, self];
      return fanOut(agent.options.ask, ofVariant, nodes, (node) => historyQuestion(agent, node, partToAsk()));
    }),
  );
  const answered = 1 + asked.filter((_, index) => answers.some((ofVariant) => ofVariant[index])).length;

  const total = Math.max(groups ? nodeCount : 0, zones.size);
  agent.sharedHistory.take(agent.journal.records(self), true);
  const records = agent.sharedHistory.show(answered >= total);
  const since = (dropped: number): string => new Date(Math.max(records.began, dropped)).toISOString();
  return {
    version: REPORT_VERSION,
    time: new Date().toISOString(),
    answeredBy: self,
    since: since(records.dropped.findings),
    outagesSince: since(records.dropped.outages),
    answered,
    total,
    ...incidentsOf(records, { zones, nodeCount: total }),
  };
}
