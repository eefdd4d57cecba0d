// What this node tells others of a server. They ask by a hash, so a question names nothing that could be dialled.
import { serverOf, TRAFFIC_LIMITS, type ServerWord, type WorkloadFlow } from '../model/traffic.ts';
import { groupsOf } from '../util/groups.ts';
import { hash32 } from '../util/hash.ts';
import { attemptsOf, endpointKey, lastAttemptOf, type FlowRecord, type FlowTable } from './flow-table.ts';

export const WORD_MS = 60_000;
/** However many nodes ask, the table is gone through no more often than this. */
const INDEX_MS = 2000;

const codeOf = (text: string): string => hash32(text).toString(36);

export const serverCode = (flow: Pick<WorkloadFlow, 'protocol' | 'destination' | 'backend'>): string =>
  codeOf(endpointKey(flow.protocol, serverOf(flow)));

export class ServerWords {
  private readonly table: FlowTable;
  private index: { at: number; byServer: Map<string, FlowRecord[]>; byVip: Map<string, FlowRecord[]> } | undefined;

  constructor(table: FlowTable) {
    this.table = table;
  }

  of(codes: string[], now: number): ServerWord[] {
    this.forgetOld(now);
    const { byServer, byVip } = (this.index ??= this.indexAt(now));
    return codes
      .slice(0, TRAFFIC_LIMITS.keys)
      .map((code) => wordOn([...(byServer.get(code) ?? []), ...(byVip.get(code) ?? [])], now));
  }

  forgetOld(now: number): void {
    if (this.index && now - this.index.at > INDEX_MS) this.index = undefined;
  }

  private indexAt(now: number): NonNullable<ServerWords['index']> {
    const recent = [...this.table.flows.values()].filter((record) => now - lastAttemptOf(record) < WORD_MS);
    const translated = recent.filter(({ latest }) => latest.backend);
    return {
      at: now,
      byServer: groupsOf(recent, ({ latest }) => serverCode(latest)),
      byVip: groupsOf(translated, ({ latest }) => codeOf(endpointKey(latest.protocol, latest.destination))),
    };
  }
}

function wordOn(records: FlowRecord[], now: number): ServerWord {
  const ofPods = records
    .filter(({ latest }) => latest.origin === 'pod')
    .flatMap(({ times }) => times)
    .sort((a, b) => Math.abs(a) - Math.abs(b));
  const incoming = { answered: 0, silent: 0, dropped: 0 };
  for (const { latest, times } of records.filter((record) => record.latest.origin === 'network')) {
    const { passed, failed } = attemptsOf(times, now, WORD_MS);
    incoming.answered += passed.length;
    // An answer that went astray was still given here.
    if (latest.outcome === 'answer_lost') incoming.answered += failed.length;
    else incoming[latest.reached === 'pod' ? 'silent' : 'dropped'] += failed.length;
  }
  return { ...attemptsOf(ofPods.slice(-TRAFFIC_LIMITS.attempts), now, WORD_MS), incoming };
}
