import type { Handshake, HandshakeOutcome, PacketPlace } from '../model/handshake.ts';
import { PACKET_TYPE } from './numbers.ts';
import type { Packet, PacketKind } from './packet.ts';

export interface CaptureDevice {
  name: string;
  /** Where it leads. `node` is one that leads on to other devices, as a bridge does, and the loopback device. */
  place: PacketPlace;
  isLoopback: boolean;
}

export const WAIT_MS = {
  /** A SYN and a SYN-ACK are first repeated after 1 s. */
  repeat: 1300,
  /** For the answer to that repeat. */
  roundTrip: 600,
  /** The kernel asks for a neighbour for 3 s, and then says that it is unreachable. */
  neighbour: 3300,
  /** Resolvers wait this long, and a slow upstream can take nearly as long. */
  dns: 5000,
};
/** Packets that are closer than this are copies of one, or have crossed on their way. */
const APART_MS = 200;
export const NO_DEVICE: CaptureDevice = { name: '', place: 'node', isLoopback: false };

/** One connect or query, from the packets that belong to it. The tracker uses the object again for another. */
export class Trail {
  /** The next in the tracker's bucket. */
  next: Trail | undefined = undefined;
  at = 0;
  protocol: 'tcp' | 'udp' = 'tcp';
  id = 0;
  mark = 0;
  requestHash = 0;
  origin: PacketPlace = 'node';
  weight = 1;
  private firstDevice = NO_DEVICE;
  private firstType = 0;

  private client = '';
  private clientPort = 0;
  private server = '';
  private serverPort = 0;
  /** The same four as the request was last seen, after any translation. */
  private lastClient = '';
  private lastClientPort = 0;
  lastServer = '';
  private lastServerPort = 0;
  /** The device by which it left the node, or went to a pod. */
  exit: CaptureDevice | undefined = undefined;
  /** The server that it was last seen to be for, if it was answered without being seen to leave. */
  vanishedTowards: string | undefined = undefined;
  private isForThisHost = false;

  private repeatedAt = 0;
  private isRepeated = false;
  private answer: Exclude<PacketKind, 'request'> | undefined = undefined;
  private answeredAt = 0;
  /** The answer was seen on its last step to the client. */
  private isBack = false;
  private isAnswerRepeated = false;
  /** It took that step from an address that the client had not asked. */
  private isMisaddressed = false;
  private isAskedAgain = false;

  begin(packet: Packet, device: CaptureDevice, origin: PacketPlace, weight: number): void {
    this.at = packet.at;
    this.protocol = packet.protocol;
    this.id = packet.id;
    this.mark = packet.mark;
    this.requestHash = packet.requestHash();
    this.origin = origin;
    this.weight = weight;
    this.firstDevice = device;
    this.firstType = packet.type;
    this.client = this.lastClient = packet.client();
    this.server = this.lastServer = packet.server();
    this.clientPort = this.lastClientPort = packet.clientPort;
    this.serverPort = this.lastServerPort = packet.serverPort;
    this.exit = packet.type === PACKET_TYPE.outgoing && device.place !== 'node' ? device : undefined;
    this.isForThisHost = packet.type !== PACKET_TYPE.otherHost;
    this.answer = this.vanishedTowards = undefined;
    this.isRepeated = this.isBack = false;
    this.isAnswerRepeated = this.isMisaddressed = this.isAskedAgain = false;
  }

  hasClientOf(packet: Packet): boolean {
    return (
      (packet.clientPort === this.clientPort && packet.client() === this.client) ||
      (packet.clientPort === this.lastClientPort && packet.client() === this.lastClient)
    );
  }

  hasServerOf(packet: Packet): boolean {
    return this.hasFirstServerOf(packet) || this.hasLastServerOf(packet);
  }

  /** Whether a request with the same id and other addresses can be this one, further on its way. */
  mayBecome(packet: Packet, device: CaptureDevice): boolean {
    if (this.isAtStart(packet, device) || (this.protocol === 'udp' && this.answer)) return false;
    return packet.mark === this.mark || this.hasClientOf(packet);
  }

  /** A client may use a query's socket and id again as soon as it has its answer. */
  isOver(): boolean {
    return this.protocol === 'udp' && (this.isBack || (this.answer ?? 'answered') !== 'answered');
  }

  isAnswered(): boolean {
    return this.answer === 'answered';
  }

  /** The request was seen to go nowhere: the node took it, dropped it, or sent it on unseen. */
  hasStayed(): boolean {
    return this.exit === undefined;
  }

  /** An answer that nobody repeated, and that was not seen to reach its pod, got there by a shortcut. */
  showsShortcut(): boolean {
    const isQuiet = !this.isRepeated && !this.isAnswerRepeated && !this.isMisaddressed;
    return this.protocol === 'tcp' && this.origin === 'pod' && this.answer === 'answered' && !this.isBack && isQuiet;
  }

  /** A switch that floods, or a promiscuous device, shows the node other machines' requests. */
  isForeign(): boolean {
    return this.origin === 'network' && !this.isForThisHost && this.reached() === 'node' && !this.answer;
  }

  takeRequest(packet: Packet, device: CaptureDevice): void {
    if (packet.type === PACKET_TYPE.host) this.isForThisHost = true;
    if (this.isAtStart(packet, device) && packet.requestHash() === this.requestHash) return this.takeRepeat(packet);
    if (this.answer) return;
    const isOutgoing = packet.type === PACKET_TYPE.outgoing;
    if (!isOutgoing && device.place === 'network') return;
    // A dropped SYN leaves no connection behind, so its repeat can be given another backend.
    if (!this.hasLastServerOf(packet)) this.exit = undefined;
    this.takeAddresses(packet);
    if (!isOutgoing || device.place === 'node' || this.exit?.place === 'network') return;
    const isReflected = device === this.firstDevice && packet.requestHash() === this.requestHash;
    // A bridge that does not know the link address sends the request to every pod, which is to none.
    const isFlooded = device.place === 'pod' && (isReflected || (this.exit !== undefined && this.exit !== device));
    this.exit = isFlooded ? NO_DEVICE : device;
  }

  takeAnswer(packet: Packet, device: CaptureDevice): void {
    if (packet.kind === 'request') return;
    // The first answer decides, so a reset after the SYN-ACK is the application's. A client may outlast an ICMP error.
    if (!this.answer || (packet.kind === 'answered' && this.answer !== 'answered')) {
      this.answer = packet.kind;
      this.answeredAt = packet.at;
      if (this.hasStayed()) this.vanishedTowards = this.lastServer;
      // Where eBPF, IPsec or a flood took the request on, only the answer shows where to.
      if (device.place !== 'node' && packet.type !== PACKET_TYPE.outgoing && this.reached() === 'node') {
        this.exit = device;
        this.takeAddresses(packet);
      }
    }
    if (packet.kind !== 'answered') return;
    if (packet.at - this.answeredAt > APART_MS) this.isAnswerRepeated = true;
    if (!this.leadsToClient(packet, device)) return;
    if (this.hasFirstServerOf(packet)) this.isBack = true;
    else if (this.firstType !== PACKET_TYPE.outgoing) this.isMisaddressed = true;
  }

  /** When its outcome is known. With `isPatient`, a SYN that has not left may yet turn out to have no neighbour. */
  dueAt(isPatient: boolean): number {
    if (this.protocol === 'udp') return this.isOver() ? this.at : this.at + WAIT_MS.dns;
    if (this.answer) return (this.answer === 'answered' && !this.isBack ? this.answeredAt : this.at) + WAIT_MS.repeat;
    const wait = isPatient && this.hasStayed() ? WAIT_MS.neighbour : WAIT_MS.repeat;
    return Math.max(this.at + wait, this.isRepeated ? this.repeatedAt + WAIT_MS.roundTrip : 0);
  }

  /** With `hasShortcuts`, an answer can reach a pod unseen. */
  toHandshake(hasShortcuts: boolean): Handshake {
    const isTranslated = this.lastServer !== this.server || this.lastServerPort !== this.serverPort;
    const handshake: Handshake = {
      at: this.at,
      protocol: this.protocol,
      origin: this.origin,
      client: this.client,
      clientPort: this.clientPort,
      destination: { address: this.server, port: this.serverPort },
      reached: this.reached(),
      masqueraded: this.lastClient !== this.client,
      outcome: this.outcome(hasShortcuts && this.origin === 'pod'),
      repeated: this.isRepeated,
      weight: this.weight,
    };
    if (isTranslated) handshake.backend = { address: this.lastServer, port: this.lastServerPort };
    if (this.exit?.place === 'network') handshake.device = this.exit.name;
    return handshake;
  }

  private outcome(mayArriveUnseen: boolean): HandshakeOutcome {
    if (this.answer !== 'answered') return this.answer ?? 'lost';
    // What becomes of an answer that has left the node is for its client's node to say.
    if (this.protocol === 'tcp' && this.isAskedAgain && this.origin !== 'network') return 'answer_lost';
    if (this.isBack) return 'answered';
    // Many resolvers ask again with a new id, so for a pod's lookup no repeat is awaited.
    const hasSign = this.protocol === 'tcp' ? this.isAnswerRepeated : this.origin === 'pod';
    const isMissed = !mayArriveUnseen && (this.isAskedAgain || hasSign);
    return isMissed || this.isMisaddressed ? 'answer_lost' : 'answered';
  }

  private reached(): PacketPlace {
    return this.exit?.place ?? 'node';
  }

  private takeRepeat(packet: Packet): void {
    this.mark = packet.mark;
    if (packet.at - this.at < APART_MS) return;
    if (!this.isRepeated) this.repeatedAt = packet.at;
    this.isRepeated = true;
    if (this.answer && packet.at - this.answeredAt > APART_MS) this.isAskedAgain = true;
  }

  private takeAddresses(packet: Packet): void {
    this.lastClient = packet.client();
    this.lastClientPort = packet.clientPort;
    this.lastServer = packet.server();
    this.lastServerPort = packet.serverPort;
  }

  private hasFirstServerOf(packet: Packet): boolean {
    return packet.serverPort === this.serverPort && packet.server() === this.server;
  }

  private hasLastServerOf(packet: Packet): boolean {
    return packet.serverPort === this.lastServerPort && packet.server() === this.lastServer;
  }

  private isAtStart(packet: Packet, device: CaptureDevice): boolean {
    const isSameWay = (packet.type === PACKET_TYPE.outgoing) === (this.firstType === PACKET_TYPE.outgoing);
    return isSameWay && this.isFirstDevice(device);
  }

  /** The network may use any of the node's links. */
  private isFirstDevice(device: CaptureDevice): boolean {
    return device === this.firstDevice || (device.place === 'network' && this.firstDevice.place === 'network');
  }

  private leadsToClient(packet: Packet, device: CaptureDevice): boolean {
    if (this.origin === 'node') return packet.type === PACKET_TYPE.host;
    const isOtherWay = (packet.type === PACKET_TYPE.outgoing) !== (this.firstType === PACKET_TYPE.outgoing);
    return isOtherWay && this.isFirstDevice(device);
  }
}
