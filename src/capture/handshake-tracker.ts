import type { Handshake, PacketPlace } from '../model/handshake.ts';
import { mix } from './address-cache.ts';
import { Trail, type CaptureDevice } from './trail.ts';
import type { FairShare } from './fair-share.ts';
import { PACKET_TYPE } from './numbers.ts';
import type { Packet } from './packet.ts';
import { UnseenWays } from './unseen-ways.ts';

export interface NodeView {
  /** The same object for as long as the device exists. */
  device(index: number): CaptureDevice;
  isOwnAddress(address: string): boolean;
}

/** A busy client cannot take all the room. */
const MOST_TRAILS = { all: 2048, busy: 1024 };
/** A scanner may give all its SYNs one sequence number, and each packet walks through those that share its own. */
const MOST_IN_BUCKET = 32;
const BUCKET_BITS = 11;
const HASH_SETS = { bits: 11, slots: 4 };

const setOf = (hash: number): number => (hash >>> (32 - HASH_SETS.bits)) * HASH_SETS.slots;

/** Remembers hashes in a fixed space. A new one pushes out the oldest of its set. */
class RecentHashes {
  private readonly slots = new Int32Array(HASH_SETS.slots << HASH_SETS.bits).fill(-1);

  add(hash: number): void {
    const first = setOf(hash);
    for (let at = first + HASH_SETS.slots - 1; at > first; at--) this.slots[at] = this.slots[at - 1] ?? -1;
    this.slots[first] = hash;
  }

  has(hash: number): boolean {
    const first = setOf(hash);
    for (let at = first; at < first + HASH_SETS.slots; at++) if (this.slots[at] === hash) return true;
    return false;
  }
}

const bucketOf = (id: number): number => mix(0, id) >>> (32 - BUCKET_BITS);
/** The same for one packet on every device. */
const copyHash = (packet: Packet): number => mix(mix(0, packet.id), packet.mark);

/** Follows each request across the node's devices, and says how it ended. It has no clock but the packets' times. */
export class HandshakeTracker {
  /** Only requests that begin in this time are followed. */
  from = 0;
  readonly until = { tcp: Infinity, udp: Infinity };
  private readonly node: NodeView;
  private readonly fairShare: FairShare;
  private readonly buckets = new Array<Trail | undefined>(1 << BUCKET_BITS).fill(undefined);
  private readonly open = { tcp: [] as Trail[], udp: [] as Trail[] };
  private readonly spare: Trail[] = [];
  /** Packets that are not followed, whose copies on later devices must not pass for new requests. */
  private readonly skipped = new RecentHashes();
  /** Failed SYNs, which their clients repeat for up to two minutes. */
  private readonly reported = new RecentHashes();
  private readonly unseenWays: UnseenWays;

  constructor(node: NodeView, fairShare: FairShare) {
    this.node = node;
    this.fairShare = fairShare;
    this.unseenWays = new UnseenWays((address) => node.isOwnAddress(address));
  }

  get size(): number {
    return this.open.tcp.length + this.open.udp.length;
  }

  /** Whether a query will still be open at that time, unless its answer comes. */
  awaitsQueryAt(time: number): boolean {
    return this.open.udp.some((trail) => trail.dueAt(false) > time);
  }

  take(packet: Packet): void {
    if (packet.kind === 'request') return this.takeRequest(packet);
    if (this.takeAnswer(packet) || !packet.isQuote) return;
    // The node's own request is on no device if a rule rejects it, or if its neighbour is missing.
    const device = this.node.device(packet.deviceIndex);
    if (device.isLoopback && !this.skipped.has(copyHash(packet)))
      this.begin(packet, device)?.takeAnswer(packet, device);
  }

  /** Reports those whose outcome is known, given every packet up to `now`. */
  settle(now: number, isPatient: boolean, report: (handshake: Handshake) => void): void {
    for (const trails of [this.open.tcp, this.open.udp]) {
      let kept = 0;
      for (const trail of trails) {
        if (trail.dueAt(isPatient) > now) trails[kept++] = trail;
        else this.finish(trail, now, report);
      }
      trails.length = kept;
    }
  }

  /** After packets were missed, nothing can be said of those that are open. */
  forgetOpen(): void {
    for (const trails of [this.open.tcp, this.open.udp]) this.spare.push(...trails.splice(0));
    this.buckets.fill(undefined);
  }

  private takeRequest(packet: Packet): void {
    const device = this.node.device(packet.deviceIndex);
    const isEntering = packet.type !== PACKET_TYPE.outgoing && (device.place !== 'node' || device.isLoopback);
    if (!isEntering && this.skipped.has(copyHash(packet))) return;
    let translated: Trail | undefined;
    for (let trail = this.buckets[bucketOf(packet.id)]; trail; trail = trail.next) {
      if (trail.id !== packet.id || trail.protocol !== packet.protocol || trail.isOver()) continue;
      if (trail.hasClientOf(packet) && trail.hasServerOf(packet)) return trail.takeRequest(packet, device);
      if (!isEntering && trail.mayBecome(packet, device)) translated ??= trail;
    }
    if (translated) translated.takeRequest(packet, device);
    else this.begin(packet, device);
  }

  /** Whether it belongs to any. */
  private takeAnswer(packet: Packet): boolean {
    let isTaken = false;
    if (packet.isQuote && packet.protocol === 'udp') {
      // The quote has no id. The error ends every query of that socket, as it does for the client.
      for (const trail of this.open.udp) if (this.offer(trail, packet)) isTaken = true;
      return isTaken;
    }
    for (let trail = this.buckets[bucketOf(packet.id)]; trail; trail = trail.next)
      if (trail.id === packet.id && trail.protocol === packet.protocol && this.offer(trail, packet)) isTaken = true;
    return isTaken;
  }

  private offer(trail: Trail, packet: Packet): boolean {
    if (!trail.hasClientOf(packet)) return false;
    const device = this.node.device(packet.deviceIndex);
    // Only a sequence number is sure enough for an answer from the network.
    const mayLeadToBackend = device.place === 'pod' || (device.place === 'network' && packet.protocol === 'tcp');
    const isFromUnseenBackend = trail.hasStayed() && mayLeadToBackend && packet.type !== PACKET_TYPE.outgoing;
    if (!trail.hasServerOf(packet) && !isFromUnseenBackend) return false;
    trail.takeAnswer(packet, device);
    return true;
  }

  private begin(packet: Packet, device: CaptureDevice): Trail | undefined {
    const bucket = bucketOf(packet.id);
    const side = packet.type === PACKET_TYPE.outgoing ? 'node' : device.place;
    const weight = this.canFollow(packet, bucket) ? this.fairShare.weigh(packet.at, side, packet.clientHash()) : 0;
    if (weight === 0 || this.size >= (weight > 1 ? MOST_TRAILS.busy : MOST_TRAILS.all)) {
      this.skipped.add(copyHash(packet));
      return undefined;
    }
    const trail = this.spare.pop() ?? new Trail();
    trail.begin(packet, device, side === 'node' ? this.originOf(packet, device) : side, weight);
    trail.next = this.buckets[bucket];
    this.buckets[bucket] = trail;
    this.open[packet.protocol].push(trail);
    return trail;
  }

  private canFollow(packet: Packet, bucket: number): boolean {
    // The answer to a SYN with data may acknowledge that too, and so be in another sample.
    if (packet.at < this.from || packet.at > this.until[packet.protocol] || packet.hasData) return false;
    let length = 0;
    for (let trail = this.buckets[bucket]; trail; trail = trail.next) length++;
    return length < MOST_IN_BUCKET && !(packet.protocol === 'tcp' && this.reported.has(packet.requestHash()));
  }

  /** A request that was not seen to enter is the node's own, unless it came by eBPF, macvlan or another port. */
  private originOf(packet: Packet, device: CaptureDevice): PacketPlace {
    if (device.isLoopback || this.node.isOwnAddress(packet.client())) return 'node';
    return device.place === 'network' ? 'pod' : 'network';
  }

  private finish(trail: Trail, now: number, report: (handshake: Handshake) => void): void {
    this.unlink(trail);
    const handshake = this.unseenWays.handshakeOf(trail, now);
    if (trail.protocol === 'tcp' && handshake?.outcome !== 'answered') this.reported.add(trail.requestHash);
    if (handshake && !trail.isForeign()) report(handshake);
  }

  private unlink(trail: Trail): void {
    const bucket = bucketOf(trail.id);
    let before = this.buckets[bucket];
    if (before === trail) this.buckets[bucket] = trail.next;
    while (before && before.next !== trail) before = before.next;
    if (before) before.next = trail.next;
    this.spare.push(trail);
  }
}
