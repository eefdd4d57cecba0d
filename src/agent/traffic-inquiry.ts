// Asks other agents and the API about failing flows.
import { agentOn } from '../engine/plan/input.ts';
import type { FlowNames, FlowQuestion, NameFlows } from '../model/flow-names.ts';
import type { Handshake } from '../model/handshake.ts';
import { trafficAnswerSchema, type ServerWord } from '../model/traffic.ts';
import { isPublicAddress } from '../net/address-set.ts';
import { messageFrom } from '../peers/protocol.ts';
import type { FlowRecord } from '../traffic/flow-table.ts';
import { questionAbout } from '../traffic/server-words.ts';
import { distinct } from '../util/groups.ts';
import { endpointsOf, type AskAgent } from './agent-client.ts';
import type { Prober } from './prober.ts';

const QUESTION = { timeoutMs: 1500, maxBytes: 256 << 10 };
/** Nodes to ask each time: those that knew a server before, others in turn, and the servers' own. */
const ASKED = { again: 3, inAll: 6, ofServers: 4 };

/** `at` is when it was asked for, on the monotonic clock. */
export interface HeardWord extends ServerWord {
  node: string;
  share: number;
  at: number;
}

export interface InquiryAnswer {
  words: HeardWord[];
  names: FlowNames | undefined;
}

export interface Inquired {
  record: FlowRecord;
  /** It has worked for its client, or works for another one on this node. */
  hasLocalContrast: boolean;
}

export const serverNodeOf = (names: FlowNames | undefined): string | undefined =>
  names?.server?.kind === 'none' ? undefined : names?.server?.node;

export function questionOn(handshake: Handshake, notBefore: number): FlowQuestion {
  const { protocol, client, origin, destination, backend, masqueraded } = handshake;
  return { protocol, client, origin, destination, backend, masqueraded, notBefore };
}

export class TrafficInquiry {
  private knowing: string[] = [];
  private turn = 0;
  private readonly ask: AskAgent;
  private readonly nameFlows: NameFlows | undefined;
  private readonly prober: Prober;

  constructor(ask: AskAgent, nameFlows: NameFlows | undefined, prober: Prober) {
    this.ask = ask;
    this.nameFlows = nameFlows;
    this.prober = prober;
  }

  /** One answer for each flow. It never rejects. */
  async about(flows: Inquired[]): Promise<InquiryAnswer[]> {
    const notBefore = Date.now();
    const codes = distinct(flows.map(({ record }) => questionAbout(record.latest)));
    const asked = this.nodesToAsk();
    const heard = await this.wordsFrom(asked, codes);
    const wordsOn = ({ record }: Inquired): HeardWord[] =>
      heard.flatMap((words) => words[codes.indexOf(questionAbout(record.latest))] ?? []);

    const wanted = flows.filter((flow) => needsNames(flow, wordsOn(flow)));
    const questions = wanted.map(({ record }) => questionOn(record.latest, notBefore));
    const names = (questions.length > 0 && (await this.nameFlows?.(questions))) || [];

    const serverNodes = distinct(names.flatMap((one) => serverNodeOf(one) ?? []));
    const unasked = serverNodes.filter((node) => !asked.includes(node) && node !== this.prober.inventory.node);
    heard.push(...(await this.wordsFrom(unasked.slice(0, ASKED.ofServers), codes)));
    this.knowing = distinct(heard.flat().flatMap((word) => (hasHadAnswers(word) ? word.node : [])));
    return flows.map((flow) => ({ words: wordsOn(flow), names: names[wanted.indexOf(flow)] }));
  }

  private nodesToAsk(): string[] {
    const others = this.prober.others.map(({ name }) => name);
    const from = this.turn % others.length;
    const known = this.knowing.slice(0, ASKED.again);
    this.turn += ASKED.inAll - known.length;
    return distinct([...known, ...others.slice(from), ...others.slice(0, from)]).slice(0, ASKED.inAll);
  }

  private wordsFrom(nodes: string[], codes: string[]): Promise<HeardWord[][]> {
    const at = performance.now();
    return Promise.all(
      nodes.map((node) =>
        this.ask(endpointsOf(agentOn(this.prober.agents, node, 'host')), {
          ...QUESTION,
          route: `/v1/traffic?${codes.join('.')}`,
          read: messageFrom(node, trafficAnswerSchema),
        }).then(
          ({ words, share }) => words.map((word) => ({ ...word, node, share, at })),
          () => [],
        ),
      ),
    );
  }
}

const hasHadAnswers = ({ passed, outage }: ServerWord): boolean => passed.length > 0 || outage !== undefined;

/** An address on the internet that answers nobody is an application's own matter, whatever the API might say. */
function needsNames({ record: { latest }, hasLocalContrast }: Inquired, words: HeardWord[]): boolean {
  if (hasLocalContrast || latest.backend || words.some(hasHadAnswers)) return true;
  return latest.reached !== 'network' || !isPublicAddress(latest.destination.address);
}
