import type { Endpoint } from './address.ts';

/** Where a packet came from or got to: a pod of this node, the node itself, or the network beyond it. */
export const PLACES = ['pod', 'node', 'network'] as const;
export type PacketPlace = (typeof PLACES)[number];

/** By its index. Undefined if the node has no such device. */
export type NameOfDevice = (index: number) => string | undefined;

export const HANDSHAKE_OUTCOMES = [
  // A SYN-ACK, or a DNS response with any code, came, and nothing shows that the client missed it.
  'answered',
  // A reset, or ICMP's "port unreachable".
  'refused',
  // Any other ICMP error that ends it, such as "host unreachable" or "prohibited".
  'unreachable',
  // No answer was seen.
  'lost',
  // The server answered, and that did not get to the client: it never came back the way that the request went out, or
  // a client on this node asked again.
  'answer_lost',
  // It was answered, but by whoever now has the address that a stale rule leads to. The packets alone do not show this.
  'misdirected',
] as const;
export type HandshakeOutcome = (typeof HANDSHAKE_OUTCOMES)[number];

/** One TCP connect or one DNS query over UDP, followed across the node's devices. */
export interface Handshake {
  /** When it was first seen, on the clock of `performance.now()`. */
  at: number;
  /** `udp` is DNS. */
  protocol: 'tcp' | 'udp';
  origin: PacketPlace;
  /** These three are as first seen, before any translation on this node. */
  client: string;
  clientPort: number;
  destination: Endpoint;
  /** What this node translated the destination to. Absent if it did not, or dropped the packet before that showed. */
  backend?: Endpoint;
  /** The last place that the request was sent to. `node`: it was for the node itself, or the node dropped it. */
  reached: PacketPlace;
  /** It was not seen to go on, but other requests have got to these places unseen. */
  mayHaveReached?: PacketPlace[];
  /** The device by which it left for the network: the first, where a tunnel is in front of another. */
  device?: string;
  /** It went on with another source address. */
  masqueraded: boolean;
  outcome: HandshakeOutcome;
  /** The client sent its SYN again. Without that, a lost connect may only be one whose answer takes another way. */
  repeated: boolean;
  /** Above 1 where only some of a busy client's handshakes are followed: how many it stands for in a ratio. */
  weight?: number;
}

/** The handshakes that pass a node. */
export interface HandshakeSource {
  /** Called once for each, when its outcome is known. One that was not watched to its end is left out. */
  onHandshake: (handshake: Handshake) => void;
  /** About what share of all handshakes it has seen of late, from 0 to 1. */
  share(): number;
  /** While something fails, it may spend more to see more. */
  listenClosely(isWanted: boolean): void;
  stop(): void;
}
