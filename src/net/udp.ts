import { createSocket, type RemoteInfo, type Socket, type SocketOptions } from 'node:dgram';
import { type Endpoint, familyOf } from '../model/address.ts';
import type { RunningProbe } from './attempt.ts';

/** Addresses here are always literal. Node's own lookup would cost a turn of the tick queue each time. */
const literal: SocketOptions['lookup'] = (address, _options, done) =>
  done(null, address, address.includes(':') ? 6 : 4);

export const udpSocketFor = (address: string): Socket =>
  createSocket({ type: familyOf(address) === 'ipv4' ? 'udp4' : 'udp6', lookup: literal });

/** A fresh socket that lives as long as the attempt. */
export function openUdp(
  current: RunningProbe,
  address: string,
  read: (packet: Buffer, from: RemoteInfo) => void,
): Socket {
  const socket = udpSocketFor(address);
  current.holds(() => socket.close());
  socket.on('message', (packet, from) => current.guard(() => read(packet, from)));
  return socket;
}

/** A connected socket hears only its peer, and learns of ICMP errors such as a closed port. */
export function connectUdp(current: RunningProbe, socket: Socket, { address, port }: Endpoint, then: () => void): void {
  socket.connect(port, address, (error?: Error) => {
    if (error) current.error(error);
    else if (!current.ended) current.guard(then);
  });
}

/** Node drops the error of a send that has no callback. */
export const onSent =
  (current: RunningProbe) =>
  (error: Error | null): void => {
    if (error) current.error(error);
  };
