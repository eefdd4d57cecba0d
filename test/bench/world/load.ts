// Sends traffic through nodes that `addWorkload` has wired, for a given time. It runs in a process of its own.
// Usage: load.ts connections|syn-flood|port-scan RATE SECONDS NODE..., or load.ts packets 0 SECONDS NODE...
import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import * as sockets from '../../capture/namespaces.ts';
import { FLAGS, tcp } from '../../capture/packets.ts';
import { WORKLOAD } from './workload.ts';

const { libc, library, sockaddr, socketIn } = sockets;
const accept = library.func('int accept(int, void *, void *)');
const [kind, rate, seconds, ...nodes] = process.argv.slice(2);
const end = performance.now() + 1000 * Number(seconds);
/** Nodes take turns this briefly, so that the machine's noise falls on all alike. */
const TURN_MS = 10;

function connections(node: string): () => void {
  const server = sockets.tcpServer(`${node}-server`, WORKLOAD.port);
  const to = sockaddr(WORKLOAD.server, WORKLOAD.port);
  const home = sockets.openNamespace(`${node}-pod`);
  return () => {
    sockets.enter(home);
    const fd = libc.socket(2, sockets.STREAM | sockets.NONBLOCK, 0);
    libc.connect(fd, ...to);
    for (let taken = accept(server, null, null); taken >= 0; taken = accept(server, null, null)) libc.close(taken);
    libc.close(fd);
  };
}

/** From the network to the pod. The checksums are wrong, so the pod stays silent, which costs the agent most. */
function syns(node: string, vary: (packet: Buffer) => void): () => void {
  const fd = socketIn(`${node}-server`, 2, sockets.RAW, 255);
  libc.connect(fd, ...sockaddr(WORKLOAD.pod, 0));
  const packet = tcp([WORKLOAD.server, 40_000], [WORKLOAD.pod, WORKLOAD.port], { flags: FLAGS.syn, mark: 0 });
  return () => {
    packet.writeUInt32BE(randomInt(2 ** 32), 24);
    vary(packet);
    sockets.send(fd, packet);
  };
}

function smallPackets(node: string): () => void {
  sockets.bound(`${node}-server`, sockets.DATAGRAM, WORKLOAD.port);
  const fd = sockets.client('udp', `${node}-pod`, 0, [WORKLOAD.server, WORKLOAD.port]);
  const payload = Buffer.alloc(18);
  return () => sockets.send(fd, payload);
}

/** Gives each node's rate. */
async function paced(senders: (() => void)[]): Promise<number[]> {
  const start = performance.now();
  let sent = 0;
  while (performance.now() < end) {
    const due = ((performance.now() - start) * Number(rate)) / 1000;
    for (; sent < due && performance.now() < end; sent++) for (const send of senders) send();
    await sleep(TURN_MS);
  }
  return senders.map(() => sent / Number(seconds));
}

/** The rates are for each second on a CPU, so that being preempted does not count. */
function flatOut(senders: (() => void)[]): number[] {
  const totals = senders.map((send) => ({ send, sent: 0, micros: 0 }));
  while (performance.now() < end) {
    for (const total of totals) {
      const [before, turnEnd] = [process.cpuUsage(), performance.now() + TURN_MS];
      for (; performance.now() < turnEnd; total.sent += 100) for (let count = 0; count < 100; count++) total.send();
      const { user, system } = process.cpuUsage(before);
      total.micros += user + system;
    }
  }
  return totals.map(({ sent, micros }) => (1e6 * sent) / micros);
}

const SENDERS: Record<string, (node: string) => () => void> = {
  connections,
  'syn-flood': (node) => syns(node, (packet) => packet.writeUInt16BE(randomInt(256, 65_536), 14)),
  'port-scan': (node) => syns(node, (packet) => packet.writeUInt16BE(randomInt(65_536), 22)),
  packets: smallPackets,
};
const senders = nodes.map(SENDERS[kind]);
console.log(JSON.stringify(kind === 'packets' ? flatOut(senders) : await paced(senders)));
