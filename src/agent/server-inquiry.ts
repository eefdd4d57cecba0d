// Asks the host agents what they see of a Service that is silent to the agents, which a policy that cannot be read may mean.
import { agentOn } from '../engine/plan/input.ts';
import type { Endpoint } from '../model/address.ts';
import { trafficAnswerSchema, type ServerHarm, type ServerWord, type SilentService } from '../model/traffic.ts';
import { messageFrom } from '../peers/protocol.ts';
import { tcpServerCode } from '../traffic/server-words.ts';
import { distinct } from '../util/groups.ts';
import { endpointsOf, type AskAgent } from './agent-client.ts';
import type { Prober } from './prober.ts';

const QUESTION = { timeoutMs: 1500, maxBytes: 64 << 10 };
/** Besides this node: those of some backends, and others in turn, since a client may be anywhere. */
const ASKED = { ofBackends: 3, others: 3 };
const MOST_BACKENDS = 12;
const LEAST_UNANSWERED = 3;

const isStuck = ({ incoming }: ServerWord): boolean => incoming.silent >= LEAST_UNANSWERED && incoming.answered === 0;

export const backendNodes = ({ backends }: Pick<SilentService, 'backends'>): string[] =>
  distinct(backends.flatMap(({ node }) => node ?? [])).slice(0, ASKED.ofBackends);

export class ServerInquiry {
  private turn = 0;
  private readonly ask: AskAgent;
  private readonly prober: Prober;

  constructor(ask: AskAgent, prober: Prober) {
    this.ask = ask;
    this.prober = prober;
  }

  /** Undefined if nothing shows that more than the agents fail. It never rejects. */
  async harmTo(service: SilentService, asksOthers = true): Promise<ServerHarm | undefined> {
    const { clusterIps, port, backends } = service;
    const servers = [...backends.slice(0, MOST_BACKENDS), ...clusterIps.map((address) => ({ address, port }))];
    const nodes = [this.prober.inventory.node, ...(asksOthers ? [...backendNodes(service), ...this.nextOthers()] : [])];
    const words = (await Promise.all(distinct(nodes).map((node) => this.wordsFrom(node, servers)))).flat();
    if (words.some(({ cutsWorkloads }) => cutsWorkloads)) return 'clients_fail';
    return words.some(isStuck) ? 'pod_is_silent' : undefined;
  }

  private nextOthers(): string[] {
    const { others } = this.prober;
    return Array.from({ length: ASKED.others }, () => others[this.turn++ % others.length]?.name ?? []).flat();
  }

  private wordsFrom(node: string, servers: Endpoint[]): Promise<ServerWord[]> {
    return this.ask(endpointsOf(agentOn(this.prober.agents, node, 'host')), {
      ...QUESTION,
      route: `/v1/traffic?${servers.map(tcpServerCode).join('.')}`,
      read: messageFrom(node, trafficAnswerSchema),
    }).then(
      ({ words }) => words,
      () => [],
    );
  }
}
