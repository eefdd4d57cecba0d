// A made-up node, and what its devices show of a handshake.
import { FairShare } from '../../src/capture/fair-share.ts';
import { HandshakeTracker, type NodeView } from '../../src/capture/handshake-tracker.ts';
import { Packet } from '../../src/capture/packet.ts';
import type { Handshake } from '../../src/model/handshake.ts';
import { dnsMessage, FLAGS, tcp, udp, type Socket } from './packets.ts';

const PLACES = { lo: 'node', eth0: 'network', tunnel: 'network', cni0: 'node', a: 'pod', b: 'pod', c: 'pod' } as const;
export type DeviceName = keyof typeof PLACES;
export const DEVICE_NAMES = Object.keys(PLACES) as DeviceName[];
const DEVICES = DEVICE_NAMES.map((name) => ({ name, place: PLACES[name], isLoopback: name === 'lo' }));
const TYPES = { in: 0, stray: 3, out: 4 };

export const NODE_IP = '192.0.2.1';
export const NODE: NodeView = { device: (index) => DEVICES[index], isOwnAddress: (address) => address === NODE_IP };

export type Sighting = [at: number, device: DeviceName, way: keyof typeof TYPES, bytes: Buffer];

export function load(packet: Packet, [at, device, way, bytes]: Sighting): boolean {
  Object.assign(packet, { at, deviceIndex: DEVICE_NAMES.indexOf(device), type: TYPES[way] });
  return packet.parse(new DataView(bytes.buffer, bytes.byteOffset), 0, bytes.length);
}

export const inOrder = (sightings: Sighting[]): Sighting[] => sightings.toSorted((a, b) => a[0] - b[0]);

/** Settles every 250 ms, and at the end. */
export function track(sightings: Sighting[], budget = 1000): Handshake[] {
  const [tracker, packet] = [new HandshakeTracker(NODE, new FairShare(budget)), new Packet()];
  const handshakes: Handshake[] = [];
  let settledAt = 0;
  const settleUntil = (time: number): void => {
    for (; settledAt + 250 < time; settledAt += 250)
      tracker.settle(settledAt + 250, true, (one) => handshakes.push(one));
  };
  for (const sighting of inOrder(sightings)) {
    settleUntil(sighting[0]);
    if (load(packet, sighting)) tracker.take(packet);
  }
  settleUntil(settledAt + 10_000);
  if (tracker.size > 0) throw new Error('a handshake never ended');
  return handshakes;
}

export const request = (from: Socket, to: Socket, id: number, mark = 1): Buffer =>
  to[1] === 53 ? udp(from, to, dnsMessage(id), { mark }) : tcp(from, to, { flags: FLAGS.syn, seq: id, mark });

export const answer = (to: Socket, from: Socket, id: number, flags = FLAGS.synAck): Buffer =>
  from[1] === 53 ? udp(from, to, dnsMessage(id, true)) : tcp(from, to, { flags, ack: id + 1 });

/** From pod a to the network. With `answerMs` it is answered. */
export function outbound(at: number, client: Socket, server: Socket, id: number, answerMs?: number): Sighting[] {
  const asked = request(client, server, id);
  const sightings: Sighting[] = [
    [at, 'a', 'in', asked],
    [at, 'eth0', 'out', asked],
  ];
  if (answerMs === undefined) return sightings;
  const answered = answer(client, server, id);
  return [...sightings, [at + answerMs, 'eth0', 'in', answered], [at + answerMs, 'a', 'out', answered]];
}
