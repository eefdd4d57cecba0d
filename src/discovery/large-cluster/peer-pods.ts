import type { AgentInfo, ApiQuestions } from '../../model/inventory.ts';
import type { Variant } from '../../model/terms.ts';
import { cached, list } from '../api/lists.ts';
import { type Context, jittered } from '../context.ts';
import { NodeTasks } from '../node-tasks.ts';
import { agentPodsOn, agentsInPods, podRights, readPod } from '../objects/pod.ts';
import { serialQueue, Task } from '../task.ts';

const QUICK_MS = 3000;
const SUSPECT_MS = 10_000;
const SLOW_MS = 60_000;
/** Beyond the peers, for suspects and the sweep. */
const SPARE = 24;

interface Peer {
  task: Task;
  agents: AgentInfo[];
  /** What the watched slices said of the node when last looked at. */
  listed: string | undefined;
  suspect: boolean;
  /** Reads since something last happened to it. */
  reads: number;
}

/** Both variants and both families of a few nodes, from a small list of each one's Pods. */
export class PeerPods {
  readonly #context: Context;
  readonly #variants: () => readonly Variant[];
  readonly #peers: NodeTasks<Peer>;
  readonly #inTurn = serialQueue();

  constructor(context: Context, variants: () => readonly Variant[]) {
    this.#context = context;
    this.#variants = variants;
    this.#peers = new NodeTasks(context.settings.peers + SPARE, (node) => {
      const run = (signal: AbortSignal): Promise<number> => this.#read(node, peer, signal);
      const task = new Task(context, { what: "the peers' Pods", needs: podRights(context.settings), gapMs: 1000, run });
      const peer: Peer = { task, agents: [], listed: undefined, suspect: false, reads: 0 };
      return peer;
    });
  }

  update({ peers, suspects }: ApiQuestions, inSlices: readonly AgentInfo[]): void {
    this.#peers.want([...peers, ...suspects].filter((node) => node !== this.#context.node));
    for (const [node, peer] of this.#peers.wanted()) {
      const listed = JSON.stringify(inSlices.filter((agent) => agent.node === node));
      const suspect = suspects.includes(node);
      if (peer.listed !== undefined && (listed !== peer.listed || (suspect && !peer.suspect))) {
        peer.reads = 0;
        peer.task.soon();
      }
      peer.listed = listed;
      peer.suspect = suspect;
    }
  }

  agents(): AgentInfo[] {
    return this.#peers.wanted().flatMap(([, { agents }]) => agents);
  }

  stop(): void {
    this.#peers.stop();
  }

  async #read(node: string, peer: Peer, signal: AbortSignal): Promise<number> {
    const { client, settings } = this.#context;
    const { items } = await this.#inTurn(() => list(client, cached(agentPodsOn(node, settings)), readPod, signal));
    const agents = agentsInPods(items, settings);
    if (JSON.stringify(agents) !== JSON.stringify(peer.agents)) peer.reads = 0;
    peer.agents = agents;
    const settled = this.#variants().every((variant) =>
      agents.some((agent) => agent.variant === variant && agent.ready),
    );
    const longest = (peer.suspect ? SUSPECT_MS : SLOW_MS) * this.#context.stretch();
    return jittered(settled && !peer.suspect ? longest : Math.min(QUICK_MS * 1.4 ** peer.reads++, longest));
  }
}
