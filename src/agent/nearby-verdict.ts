import { mergeFindings } from '../engine/track/merge.ts';
import type { NodeSummary } from '../model/report.ts';
import type { NearbyVerdict } from '../notify/witness.ts';
import { readSummary } from '../peers/report-schema.ts';
import { endpointsOf } from './agent-client.ts';
import type { Agent } from './agent.ts';
import { SUMMARY_QUESTION } from './fan-out.ts';

const MOST_ASKED = 10;
const QUESTION = { ...SUMMARY_QUESTION, timeoutMs: 2500 };

/** Asks only this node's peers. Were every witness to ask the node of a failing server, that one would be swamped. */
export async function nearbyVerdict(agent: Agent): Promise<NearbyVerdict> {
  const { inventory, agents, peers } = agent.prober;
  const own = { node: inventory.node, zone: inventory.zone, ...agent.verdict() };
  const asked = peers.slice(0, MOST_ASKED);
  const answers = await Promise.all(
    asked.map((node) => {
      const read = (json: unknown): NodeSummary | undefined => {
        const summary = readSummary(json);
        return summary?.node === node ? summary : undefined;
      };
      const endpoints = agents.filter((other) => other.node === node).flatMap(endpointsOf);
      return agent.options.ask(endpoints, { ...QUESTION, read }).catch(() => undefined);
    }),
  );
  const others = answers.filter((answer) => answer !== undefined);
  return { findings: mergeFindings([own, ...others], own.zone), asked: asked.length, answered: others.length };
}
