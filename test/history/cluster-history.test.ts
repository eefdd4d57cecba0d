import { expect, test } from 'vitest';
import { clusterHistory } from '../../src/agent/cluster-history.ts';
import { historyRecords } from '../../src/agent/history-exchange.ts';
import { SharedHistory } from '../../src/history/shared-history.ts';
import { envelope } from '../../src/peers/protocol.ts';
import { agentsOf } from '../support/plan-input.ts';

const NODES = 40;

function record(subject: string) {
  const [start, end] = [Date.now() - 120_000, Date.now() - 60_000];
  const words = { cause: 'custom_check_failing', subjectKind: 'check', severity: 'critical', summary: 'It fails.' };
  return { ...words, subject, start, end, open: false, seenBy: ['n1'] };
}

/** Asks a cluster whose agents all hold `shared` recent records. The last node alone has also seen `late`. */
async function historyWith(shared: number) {
  const agents = agentsOf(NODES).filter(({ variant }) => variant === 'host');
  const held = Array.from({ length: shared }, (_, index) => record(`check-${index}`));
  const agentOn = (node: string, own: object[] = []) => {
    const sharedHistory = new SharedHistory();
    sharedHistory.take({ findings: held }, true);
    return {
      sharedHistory,
      prober: { inventory: { node } },
      journal: { records: () => ({ findings: own, outages: [] }) },
    };
  };
  const received: number[] = [];
  const ask = async ([endpoint], { route, read }) => {
    const { node } = agents.find(({ addresses }) => addresses[0] === endpoint.address);
    const own = received.length === NODES - 2 ? [record('late')] : [];
    const records = historyRecords(agentOn(node, own), route.endsWith('=own') ? 'own' : 'recent');
    received.push(records.findings.length);
    return read(envelope({ node, zone: '' }, records));
  };
  const source = { current: () => ({ node: 'n0', agents }) };
  const options = { source, ask, settings: { variant: 'host', fanOut: 256 } };
  return { history: await clusterHistory({ ...agentOn('n0'), options }), received };
}

test('with few records, every agent gives all that are recent', async () => {
  const { received } = await historyWith(10);
  expect(received).toEqual([...Array(NODES - 2).fill(10), 11]);
});

test('with many, most give only their own, and none of those is lost', async () => {
  const { history, received } = await historyWith(190);
  expect(received.filter((count) => count >= 190).length).toBeLessThan(25);
  expect(history.answered).toBe(NODES);
  expect(history.findings.map(({ subject }) => subject)).toContain('late');
  expect(history.findings).toHaveLength(191);
});
