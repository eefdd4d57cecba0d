// A cluster on loopback, with real agents on n1 and stand-ins on every other node. In an outage three nodes in ten are
// dead, and the rest have much to tell.
import assert from 'node:assert/strict';
import { createServer } from 'node:net';
import { VARIANTS } from '../../../src/model/terms.ts';
import { hash32 } from '../../../src/util/hash.ts';
import type { Agent } from '../../process/support/agent.ts';
import { until } from '../../process/support/expectations.ts';
import { listenAt, type Peer, type Seat } from '../../process/support/stand-ins.ts';
import type { World } from '../../process/support/world.ts';
import { node } from '../../support/fake-api-objects.ts';

const PEERS = 8;
const RECORDS = 200;

export interface Scene {
  world: World;
  size: number;
  /** The host agent of n1. */
  agent: Agent;
  dead: Set<string>;
  /** Ends once the agent's verdict agrees. An outage is for good. */
  enter(isOutage: boolean): Promise<void>;
}

export const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

function seatsOf(world: World, size: number): Seat[] {
  const prefix = world.address('host', 1).split('.', 2).join('.');
  return range(size).flatMap((index) =>
    VARIANTS.map((variant, network) => ({
      node: `n${index + 1}`,
      zone: 'abc'[index % 3]!,
      variant,
      pod: `pathprobe-${variant}-${String(index).padStart(4, '0')}`,
      addresses: [`${prefix}.${1 + network + 10 * Math.floor(index / 250)}.${1 + (index % 250)}`],
      ...world.ports,
    })),
  );
}

const unreachable = (subject: string) => ({
  cause: 'node_unreachable',
  subject,
  subjectKind: 'node',
  severity: 'critical',
  summary: `Node ${subject} does not answer on its own address or on its pods' addresses, from any of ${PEERS} nodes.`,
});

/** Every agent soon holds the same recent records, which fill its history. */
function recordsOf(dead: string[], now: number) {
  const times = (index: number) => ({ start: now - 300_000 + 1000 * index, end: now - 60_000 + index, open: false });
  const seenBy = range(PEERS).map((index) => `n${index + 1}`);
  const failure = { paths: ['node_ip', 'pod'], reason: 'timeout', message: 'no answer to the connect within 900 ms' };
  return {
    began: now - 86_400_000,
    dropped: { findings: 0, outages: 0 },
    findings: dead
      .slice(0, RECORDS)
      .map((name, index) => ({ ...unreachable(name), ...times(index), open: true, seenBy })),
    outages: dead.slice(0, RECORDS).map((_, index) => ({ ...failure, ...times(index), target: `n${index}`, seenBy })),
  };
}

/** The real agent's summary, with this node's own links and findings. */
function summaryOf(real: object, { node: name, zone }: Seat, size: number, dead: Set<string>) {
  const peers = range(Math.min(PEERS, size)).map((index) => `n${1 + (hash32(`${name} ${index}`) % size)}`);
  const links = peers.flatMap((target) =>
    VARIANTS.flatMap((variant) =>
      ['node_ip', 'pod', 'mtu'].map((path) => ({ variant, path, target, ratio: +!dead.has(target), latencyMs: 0.412 })),
    ),
  );
  const findings = peers
    .filter((peer) => dead.has(peer))
    .map((peer) => ({
      ...unreachable(peer),
      since: new Date(Date.now() - 120_000).toISOString(),
      evidence: range(6).map((line) => `${name} to ${peer}, check ${line}: 12 of 12 failed, no answer within 900 ms`),
      next: range(4).map((line) => `kubectl describe node ${peer}  # step ${line}, for its conditions and its events`),
    }));
  return { ...real, zone, status: findings.length > 0 ? 'failing' : 'ok', settled: true, findings, links };
}

function answer(
  peer: Peer,
  real: object,
  records: ReturnType<typeof recordsOf>,
  size: number,
  dead: Set<string>,
): void {
  const own = (all: object[]) => all.filter((_, index) => hash32(`${peer.seat.node} ${index}`) % size < PEERS);
  const ownRecords = { ...records, findings: own(records.findings), outages: own(records.outages) };
  const answers = {
    '/v1/summary': Buffer.from(peer.says(summaryOf(real, peer.seat, size, dead))),
    '/v1/incidents': Buffer.from(peer.says(records)),
    '/v1/incidents?recent=own': peer.says(ownRecords),
    '/v1/lead': peer.says({}),
  };
  peer.serve = ({ url = '' }, response) => {
    const body = answers[url] ?? answers[url.split('?')[0]!];
    response.writeHead(body ? 200 : 404).end(body);
  };
}

/** A dead node refuses nothing, so whoever asks it waits. */
async function silence(world: World, peer: Peer): Promise<void> {
  await peer.stop();
  const { addresses, httpPort, echoPort } = peer.seat;
  for (const port of [httpPort, echoPort]) world.keep(await listenAt(createServer(), { address: addresses[0]!, port }));
}

export async function stage(world: World, size: number): Promise<Scene> {
  world.seats = seatsOf(world, size);
  const [own, others] = [world.seats.slice(0, 2), world.seats.slice(2)];
  for (const { node: name, zone, addresses } of world.seats.filter(({ variant }) => variant === 'host'))
    world.api.put(node(name, { addresses, zone }));
  const peers = await world.peers(others);
  const [agent] = (await world.start(own)) as [Agent];
  const dead = new Set<string>();

  async function enter(isOutage: boolean): Promise<void> {
    await until(async () => assert.equal((await agent.report()).status, 'ok'));
    const real = JSON.parse(await agent.text('/v1/summary')).message;
    for (const { node: name } of others) if (isOutage && hash32(name) % 10 < 3) dead.add(name);
    const records = recordsOf([...dead], Date.now());
    for (const peer of peers) {
      if (dead.has(peer.seat.node)) await silence(world, peer);
      else answer(peer, real, records, size, dead);
    }
    await until(async () => assert.equal((await agent.cluster()).status, isOutage ? 'failing' : 'ok'));
  }
  return { world, size, agent, dead, enter };
}
