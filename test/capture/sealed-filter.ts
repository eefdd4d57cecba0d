// Sends odd packets at a packet socket whose opener has given up root, and prints what the kernel passed of each.
import { handshakeFilter } from '../../src/capture/filter.ts';
import { PacketSocket } from '../../src/capture/packet-socket.ts';
import { Packet } from '../../src/capture/packet.ts';
import { ECHO_PORT } from './cases.ts';
import { FILTER_CASES } from './filter-cases.ts';
import { libc, library, RAW, send, setOption, shell, socketIn } from './namespaces.ts';
import { FLAGS, tcp } from './packets.ts';
import { isSealed } from '../process/support/sealed.ts';
import { openSync, readFileSync, writeSync } from 'node:fs';

export interface FilterResults {
  /** In hex, by the case's name. */
  passed: Record<string, string[]>;
  passedWithoutEthernet: string[];
  passedWhileParked: number;
  /** The results of the calls, as root. */
  tampering: number[];
  /** The ids of the requests and answers in a sample of one in four. */
  sampled: { request: number[]; answered: number[]; refused: number[] };
  overflow: { read: number; dropped: number; capacity: number; readAfter: number };
}

if (!isSealed()) throw new Error('packets are captured only in a sealed namespace');
const [TUNSETIFF, TUN_WITHOUT_INFO] = [0x400454ca, 0x1001];
const SOCKET = { level: 1, detachFilter: 27, lockFilter: 44 };

const tun = openSync('/dev/net/tun', 'r+');
const request = Buffer.alloc(40);
request.write('tun0');
request.writeUInt16LE(TUN_WITHOUT_INFO, 16);
library.func('int ioctl(int, unsigned long, void *)')(tun, TUNSETIFF, request);
// The far end of the veth is in this namespace too, so each frame is seen going out and coming in.
shell('ip link set tun0 up; ip link add near up type veth peer name far; ip link set far up');
const wire = socketIn('node', 17, RAW);
const near = Buffer.alloc(20);
near.writeUInt16LE(17);
near.writeInt32LE(Number(readFileSync('/sys/class/net/near/ifindex', 'utf8')), 4);
libc.bind(wire, near, near.length);

function transmit(packet: Buffer, vlan = false): void {
  const type = packet[0] >> 4 === 6 ? '86dd' : '0800';
  send(wire, Buffer.concat([Buffer.from(`020000000001020000000002${vlan ? '81000005' : ''}${type}`, 'hex'), packet]));
}

/** Keeps all the bytes that the kernel passed. */
class Copying extends Packet {
  copies: string[] = [];

  override parse(view: DataView, start: number, end: number): boolean {
    this.copies.push(Buffer.from(view.buffer, start, end - start).toString('hex'));
    return super.parse(view, start, end);
  }
}

function copiesAt(socket: PacketSocket): string[] {
  const packet = new Copying();
  socket.read(packet, () => {});
  return packet.copies;
}

const [all, quarter] = [1, 4].map(
  (oneIn) => new PacketSocket(libc, handshakeFilter({ echoPort: ECHO_PORT, oneIn, salt: 7 }), 1000),
);
const tampering = [SOCKET.detachFilter, SOCKET.lockFilter].map((option) => setOption(all.fd, SOCKET.level, option, 0));
process.setuid!(65_532);

const [CLIENT, SERVER] = [['10.0.0.1', 40_000] as [string, number], ['10.0.0.2', 80] as [string, number]];
const syn = (seq: number): Buffer => tcp(CLIENT, SERVER, { flags: FLAGS.syn, seq });
transmit(syn(1));
await all.listen();
await all.park();
transmit(syn(2));
await all.listen();
const passedWhileParked = copiesAt(all).length;

const passed: FilterResults['passed'] = {};
for (const { name, packet, vlan } of FILTER_CASES) {
  transmit(packet, vlan);
  passed[name] = copiesAt(all);
}
writeSync(tun, FILTER_CASES[0].packet);
const passedWithoutEthernet = copiesAt(all);

await quarter.listen();
const sampled: FilterResults['sampled'] = { request: [], answered: [], refused: [] };
const packet = new Packet();
for (let seq = -200; seq < 200; seq++) {
  transmit(syn(seq));
  for (const flags of [FLAGS.synAck, FLAGS.resetAck]) transmit(tcp(SERVER, CLIENT, { flags, seq: 5, ack: seq + 1 }));
  quarter.read(packet, () => sampled[packet.kind].push(packet.id));
}
const [read, dropped] = [copiesAt(all).length, all.dropped()];
transmit(syn(3));
const overflow = { read, dropped, capacity: all.capacity, readAfter: copiesAt(all).length };
const results: FilterResults = { passed, passedWithoutEthernet, passedWhileParked, tampering, sampled, overflow };
process.stdout.write(JSON.stringify(results), () => process.exit());
