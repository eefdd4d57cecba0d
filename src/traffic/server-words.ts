// What this node tells others of a server. They ask by a hash, so a question names nothing that could be dialled.
import type { Endpoint } from '../model/address.ts';
import type { Handshake } from '../model/handshake.ts';
import { serverOf, TRAFFIC_LIMITS, type ServerOutage, type ServerWord } from '../model/traffic.ts';
import { isPublicAddress } from '../net/address-set.ts';
import { groupsOf } from '../util/groups.ts';
import { hash32 } from '../util/hash.ts';
import { attemptsOf, endpointKey, lastAttemptOf, type FlowRecord, type FlowTable } from './flow-table.ts';
import { lastWorked } from './suspects.ts';

export const WORD_MS = 60_000;
/** A server that has given no answer for this long is silent now. */
const ANSWERED_MS = 15_000;
/** A workload is cut off after so many failures in a row. Each of the flows that are looked into costs a search. */
const CUT = { failures: 3, mostFlows: 4 };
/** However many nodes ask, the table is gone through no more often than this. */
const INDEX_MS = 2000;

const codeOf = (text: string): string => hash32(text).toString(36);
const serverCode = (flow: Handshake): string => codeOf(endpointKey(flow.protocol, serverOf(flow)));
export const tcpServerCode = (server: Endpoint): string => codeOf(endpointKey('tcp', server));

/** Its server, and its client unless the other node cannot know that. */
export const questionAbout = (flow: Handshake): string =>
  flow.masqueraded ? serverCode(flow) : `${serverCode(flow)}-${codeOf(flow.client)}`;

export class ServerWords {
  private readonly table: FlowTable;
  /** This node does not look into what it drops of those, and so leaves that to the asking node. */
  private readonly isProbe: (handshake: Handshake) => boolean;
  private index: { at: number; byCode: Map<string, FlowRecord[]> } | undefined;

  constructor(table: FlowTable, isProbe: ServerWords['isProbe']) {
    this.isProbe = isProbe;
    this.table = table;
  }

  of(questions: string[], now: number): ServerWord[] {
    this.forgetOld(now);
    const recent = (): FlowRecord[] =>
      [...this.table.flows.values()].filter((one) => now - lastAttemptOf(one) < WORD_MS);
    const { byCode } = (this.index ??= { at: now, byCode: groupsOf(recent(), ({ latest }) => serverCode(latest)) });
    return questions.map((question) => {
      const [server = '', client] = question.split('-');
      const word = wordOn(
        (byCode.get(server) ?? []).filter(
          ({ latest }) => latest.origin !== 'network' || latest.reached !== 'node' || !this.isProbe(latest),
        ),
        client,
        now,
      );
      return this.cutsWorkloads(byCode.get(server) ?? []) ? { ...word, cutsWorkloads: true } : word;
    });
  }

  private cutsWorkloads(records: FlowRecord[]): boolean {
    const keepsFailing = ({ times }: FlowRecord): boolean =>
      times.length >= CUT.failures && times.slice(-CUT.failures).every((time) => time < 0);
    return records
      .filter((one) => one.latest.origin === 'pod' && keepsFailing(one) && !this.isProbe(one.latest))
      .slice(0, CUT.mostFlows)
      .some((one) => lastWorked(one, [...this.table.flows.values()]));
  }

  forgetOld(now: number): void {
    if (this.index && now - this.index.at > INDEX_MS) this.index = undefined;
  }
}

function wordOn(records: FlowRecord[], client: string | undefined, now: number): ServerWord {
  const ofPods = records.filter(({ latest }) => latest.origin === 'pod');
  const podTimes = ofPods.flatMap(({ times }) => times).sort((a, b) => Math.abs(a) - Math.abs(b));
  const incoming = { answered: 0, silent: 0, dropped: 0 };
  for (const { latest, times } of records.filter((record) => record.latest.origin === 'network')) {
    const { passed, failed } = attemptsOf(times, now, WORD_MS);
    incoming.answered += passed.filter((age) => age < ANSWERED_MS).length;
    // Clients with public addresses share a flow.
    if (client !== undefined && client !== codeOf(latest.client) && !isPublicAddress(latest.client)) continue;
    incoming[latest.reached === 'pod' && latest.outcome === 'lost' ? 'silent' : 'dropped'] += failed.length;
  }
  const attempts = attemptsOf(podTimes.slice(-TRAFFIC_LIMITS.attempts), now, WORD_MS);
  return { ...attempts, outage: outageOf(ofPods, now), incoming };
}

/** A flow remembers its last answer for longer than its attempts reach back. */
function outageOf(records: FlowRecord[], now: number): ServerOutage | undefined {
  const workedAt = Math.max(...records.map(({ answered }) => answered?.at ?? -Infinity));
  const failing = records.flatMap(({ failure, latest }) => (failure && latest.at > workedAt ? failure.since : []));
  if (workedAt === -Infinity || failing.length === 0) return undefined;
  const failedAt = Math.max(workedAt, Math.min(...failing));
  return { workedMs: Math.round(now - workedAt), failingMs: Math.round(now - failedAt) };
}
