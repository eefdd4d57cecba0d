// Gives names to the addresses of workloads' flows. It reads only when it is asked, and watches nothing.
import { setTimeout as sleep } from 'node:timers/promises';
import type { FlowNames, FlowQuestion, NameFlows } from '../../model/flow-names.ts';
import type { Inventory } from '../../model/inventory.ts';
import { unlessThrown } from '../../util/errors.ts';
import type { ApiClient } from '../api/client.ts';
import { stretchFor } from '../context.ts';
import { nameFlow } from './flow.ts';
import { FlowReads, SharedReads } from './reads.ts';

const DEADLINE_MS = 8000;
/** As many as the client keeps connections for. */
const AT_ONCE = 2;
/** For each step of `stretchFor`: a fault of the whole cluster has all agents ask in the same second. */
const SPREAD_MS = 400;

export interface FlowNamerOptions {
  client: Pick<ApiClient, 'get'>;
  inventory: () => Inventory;
  /** Of this node's devices. */
  ownAddresses: () => string[];
}

const keyOf = (question: FlowQuestion): string => JSON.stringify({ ...question, notBefore: undefined });

export function flowNamer({ client, inventory, ownAddresses }: FlowNamerOptions): NameFlows {
  const shared = new SharedReads(client, () => inventory().nodeCount);
  const lastTurn = (question: FlowQuestion): number => shared.cache.get(`turn of ${keyOf(question)}`) ?? 0;

  return async (batch) => {
    const calledAt = Date.now();
    const spreadMs = (stretchFor(inventory().nodeCount) - 1) * SPREAD_MS;
    if (spreadMs > 0) await sleep(Math.random() * spreadMs, undefined, { ref: false });
    const signal = AbortSignal.timeout(DEADLINE_MS);
    const call = { batch, ownAddresses: unlessThrown(ownAddresses) ?? [] };
    const answers = new Map<FlowQuestion, FlowNames>();
    // Where the budget does not reach for all, they take turns.
    const waiting = batch.toSorted((a, b) => lastTurn(a) - lastTurn(b)).values();

    async function work(): Promise<void> {
      for (const question of waiting) {
        const reads = new FlowReads(shared, inventory(), Math.min(question.notBefore, calledAt), signal);
        // Discovery tells of an API that is away.
        const names = await nameFlow(question, call, reads).catch(() => undefined);
        if (names) answers.set(question, names);
        if (names ?? reads.hasBegun) reads.remember(`turn of ${keyOf(question)}`, calledAt);
      }
    }

    await Promise.all(Array.from({ length: AT_ONCE }, work));
    shared.cache.sweep();
    return batch.map((question) => answers.get(question));
  };
}
