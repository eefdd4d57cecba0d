import type { Handshake, PacketPlace } from '../model/handshake.ts';
import { NO_DEVICE, type CaptureDevice, type Trail } from './trail.ts';

/** For so long after its last use, a hidden way is taken to be there. */
const KEPT_MS = 300_000;
const MOST_SERVERS = 512;

/**
 * eBPF, IPsec and a DNS port that the filter lacks can each hide a step of a packet's way. The handshakes that work
 * show which steps are hidden, so that one which fails there does not pass for the node's drop.
 */
export class UnseenWays {
  private readonly isOwnAddress: (address: string) => boolean;
  /** By server: the device that requests take unseen, or `NO_DEVICE` if they are also translated unseen. */
  private readonly exits = new Map<string, CaptureDevice>();
  /** When a request last got to each place unseen. One to a server that has never answered may take such a way too. */
  private readonly hiddenAt = new Map<PacketPlace, number>();
  private shortcutAt = -Infinity;

  constructor(isOwnAddress: (address: string) => boolean) {
    this.isOwnAddress = isOwnAddress;
  }

  /** Nothing for a failure of which too little was seen. */
  handshakeOf(trail: Trail, now: number): Handshake | undefined {
    if (trail.showsShortcut()) this.shortcutAt = now;
    if (trail.isAnswered()) this.learn(trail, now);
    else if (trail.hasStayed()) {
      const exit = this.exits.get(trail.lastServer);
      if (exit === NO_DEVICE) return undefined;
      trail.exit = exit;
    }
    const handshake = trail.toHandshake(now - this.shortcutAt < KEPT_MS);
    // The node's own requests take no shortcut to a pod, and those that IPsec hides are not seen at all.
    if (handshake.outcome !== 'lost' || !trail.hasStayed() || trail.origin === 'node') return handshake;
    const hidden = [...this.hiddenAt].flatMap(([place, at]) => (now - at < KEPT_MS ? place : []));
    return hidden.length > 0 ? { ...handshake, mayHaveReached: hidden } : handshake;
  }

  private learn(trail: Trail, now: number): void {
    const { exits } = this;
    const server = trail.vanishedTowards ?? trail.lastServer;
    exits.delete(server);
    if (trail.vanishedTowards === undefined) return;
    if (trail.exit) this.hiddenAt.set(trail.exit.place, now);
    if (trail.exit) exits.set(server, server === trail.lastServer ? trail.exit : NO_DEVICE);
    else if (trail.protocol === 'udp' && !this.isOwnAddress(server)) exits.set(server, NO_DEVICE);
    if (exits.size > MOST_SERVERS) exits.delete(exits.keys().next().value ?? server);
  }
}
