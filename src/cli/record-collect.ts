// Chooses the nodes to record, and asks their agents.
import { nodesNamed } from '../engine/explain/cause.ts';
import { MOST, type Recording } from '../recording/format.ts';
import { readNodeRecording } from '../recording/read.ts';
import { messageOf, OperatorError } from '../util/errors.ts';
import { distinct } from '../util/groups.ts';
import { plain } from '../util/text.ts';
import type { AgentPod, AgentPods } from './agent-pods.ts';
import { askInTurn, clusterReportFrom, noAgents } from './fetch-reports.ts';

/** The nodes that findings name may all be dead, so they leave room for those that saw it. */
const MOST_NAMED = 8;
/** Each request can be a kubectl process. */
const AT_ONCE = 6;

export interface ChosenNodes {
  nodes: string[];
  /** Those that may well be dead. */
  suspects: string[];
}

/** Those that findings name, then those that report them, then any. `total` is the size of the cluster. */
export async function chooseNodes(pods: AgentPods, listed: AgentPod[]): Promise<ChosenNodes & { total: number }> {
  if (listed.length === 0) throw noAgents(pods);
  // Recordings are wanted most when things are broken, so it goes on without a verdict.
  const cluster = await clusterReportFrom(pods, listed).catch(() => undefined);
  const findings = cluster?.findings ?? [];
  const named = distinct(findings.flatMap(nodesNamed));
  const all = distinct([
    ...named.slice(0, MOST_NAMED),
    ...findings.flatMap(({ seenBy = [] }) => seenBy),
    ...named,
    ...listed.filter(({ ready }) => ready).map(({ node }) => node),
    ...listed.map(({ node }) => node),
  ]);
  return { nodes: all.slice(0, MOST.nodes), suspects: named, total: Math.max(all.length, cluster?.total ?? 0) };
}

/** The recordings are as the agents sent them, so that nothing is lost which only a newer release knows. */
export async function collect(
  pods: AgentPods,
  listed: AgentPod[],
  { nodes, suspects }: ChosenNodes,
): Promise<{ recordings: unknown[]; missing: Recording['missing'] }> {
  const recordings: unknown[] = [];
  const missing: Recording['missing'] = [];
  const turns: Promise<unknown>[] = [];
  const answers = await Promise.allSettled(
    nodes.map((node, index) => {
      const ask = (): Promise<unknown> => askNode(pods, listed, node);
      // A dead node takes a whole deadline, so those that may be dead all wait together, and hold up no other.
      if (suspects.includes(node)) return ask();
      return (turns[index % AT_ONCE] = turns[index % AT_ONCE]?.then(ask, ask) ?? ask());
    }),
  );
  for (const [index, answer] of answers.entries()) {
    if (answer.status === 'fulfilled') recordings.push(answer.value);
    else missing.push({ node: plain(nodes[index] ?? '', 300), why: plain(messageOf(answer.reason), 1000) });
  }
  return { recordings, missing };
}

async function askNode(pods: AgentPods, listed: AgentPod[], node: string): Promise<unknown> {
  const known = listed.filter((agent) => agent.node === node);
  // In a large cluster the listing is only a part. Either listing has the host agent first.
  const agents = distinct(known.map(({ variant }) => variant)).length > 1 ? known : await pods.list(node);
  if (agents.length === 0) throw new Error(`no agent of the namespace ${pods.namespace} is running there`);
  const [recording] = await askInTurn(pods, agents, '/v1/recording', verified, () => true);
  return recording;
}

function verified(json: unknown): unknown {
  try {
    readNodeRecording(json);
    return json;
  } catch (error) {
    throw error instanceof OperatorError ? new Error(`its answer ${error.message}`) : error;
  }
}
