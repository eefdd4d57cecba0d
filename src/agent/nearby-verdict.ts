import { mergeFindings } from '../engine/track/merge.ts';
import type { NearbyVerdict } from '../notify/witness.ts';
import { REGISTRY } from '../registry.ts';
import type { Agent } from './agent.ts';
import { summaryQuestion } from './cluster-report.ts';
import { fanOut } from './fan-out.ts';
import { rarePaths } from './rare-paths.ts';

const MOST_ASKED = 10;
const TIMEOUT_MS = 2500;

/** Asks only this node's peers. Were every witness to ask the node of a failing server, that one would be swamped. */
export async function nearbyVerdict(agent: Agent): Promise<NearbyVerdict> {
  const { inventory, agents, peers } = agent.prober;
  const own = { node: inventory.node, zone: inventory.zone, ...agent.verdict(), rarePaths: rarePaths(agent.prober) };
  const asked = peers.slice(0, MOST_ASKED);
  const answers = await fanOut(agent.options.ask, agents, asked, (node) => summaryQuestion(node, TIMEOUT_MS));
  const others = answers.filter((answer) => answer !== undefined);
  return {
    findings: mergeFindings([own, ...others], own.zone, Date.now(), REGISTRY),
    asked: asked.length,
    answered: others.length,
  };
}
