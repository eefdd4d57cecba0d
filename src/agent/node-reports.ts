import { historySchema, type History } from '../model/history.ts';
import type { AgentInfo } from '../model/inventory.ts';
import { reportSchema, type Report } from '../model/report.ts';
import { read } from '../model/schema-parts.ts';
import type { AskAgent } from './agent-client.ts';
import { nodeEndpoints } from './fan-out.ts';
import { withoutCommands } from './local-commands.ts';

/** A report gives up to a thousand checks of each variant, indented. */
const LIMITS = { timeoutMs: 2800, maxBytes: 2 << 20 };
const KEEP_MS = 2000;
/** With `maxBytes`, this bounds the memory that callers can make the agent use. */
export const MOST_HELD = 4;

/** Something that an agent tells of its own node. */
export interface NodeDocument<T> {
  route: string;
  read(json: unknown): T | undefined;
}

export const NODE_REPORT: NodeDocument<Report> = {
  route: '/v1/report',
  read(json) {
    const report = read(reportSchema, json);
    return report && { ...report, findings: report.findings.map(withoutCommands) };
  },
};

export const NODE_HISTORY: NodeDocument<History> = { route: '/v1/history', read: (json) => read(historySchema, json) };

interface Entry {
  answer: Promise<unknown>;
  settled: boolean;
}

/** Fetches other nodes' reports and histories for people. Those who ask for the same share an answer. */
export class NodeReports {
  private readonly held = new Map<string, Entry>();
  private readonly ask: AskAgent;

  constructor(ask: AskAgent) {
    this.ask = ask;
  }

  /** Rejects if the node is silent. Undefined if too many other nodes have yet to answer. */
  of<T extends { node: string }>(node: string, agents: AgentInfo[], wanted: NodeDocument<T>): Promise<T> | undefined {
    const key = `${wanted.route} ${node}`;
    const known = this.held.get(key);
    if (known) return known.answer as Promise<T>;
    if (!this.makeRoom()) return undefined;

    const readOwn = (json: unknown): T | undefined => {
      const document = wanted.read(json);
      return document?.node === node ? document : undefined;
    };
    const answer = this.ask(nodeEndpoints(agents), { ...LIMITS, route: wanted.route, read: readOwn }).finally(() => {
      entry.settled = true;
      this.forgetSoon(key, new WeakRef(entry));
    });
    const entry: Entry = { settled: false, answer };
    this.held.set(key, entry);
    return answer;
  }

  /** The timer must not keep a report alive that has already made room for another. */
  private forgetSoon(key: string, entry: WeakRef<Entry>): void {
    setTimeout(() => {
      if (this.held.get(key) === entry.deref()) this.held.delete(key);
    }, KEEP_MS).unref();
  }

  private makeRoom(): boolean {
    if (this.held.size < MOST_HELD) return true;
    const oldest = [...this.held].find(([, { settled }]) => settled);
    return oldest !== undefined && this.held.delete(oldest[0]);
  }
}
