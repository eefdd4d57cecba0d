import { setTimeout as sleep } from 'node:timers/promises';
import { VARIANTS } from '../../src/model/terms.ts';
import { firewall } from '../process/support/sealed.ts';
import { Peer } from '../process/support/stand-ins.ts';
import type { World } from '../process/support/world.ts';

/** More than the ring holds, so that the sweep runs too. */
const PEER_NODES = 10;
const CHURN_MS = 5000;
const FAULT = { onMs: 15_000, offMs: 10_000 };

/** Stand-in peers that never stay: each name and each pod is new, as in a cluster that scales all day. */
export class Chaos {
  readonly counts = { pods: 0, nodes: 0, faults: 0 };
  readonly #world: World;
  readonly #faults: (() => Promise<() => unknown>)[];
  /** Oldest first. */
  readonly #nodes: { number: number; peers: Peer[] }[] = [];
  #last = 1;

  constructor(world: World, dnsReplicas: string[]) {
    this.#world = world;
    const { api } = world;
    const rule = (text: () => string) => async () => {
      firewall(text());
      return () => firewall();
    };
    const victim = (): string =>
      this.#nodes
        .at(-1)!
        .peers.flatMap(({ seat }) => seat.addresses)
        .join();
    this.#faults = [
      rule(() => `ip daddr { ${victim()} } drop`),
      rule(() => `ip daddr ${dnsReplicas[0]} drop`),
      async () => api.down().then(() => () => api.up()),
      rule(() => `ip daddr { ${victim()} } numgen random mod 100 < 20 drop`),
      rule(() => `ip daddr { ${victim()} } meta length > 1200 drop`),
      async () => {
        api.intercept = ({ resource }) => (resource === 'readyz' ? { status: 500, body: '[-]etcd failed' } : undefined);
        return () => (api.intercept = undefined);
      },
      rule(() => `ip daddr ${world.address('pod', 0)}/24 ip daddr != ${world.address('pod', 1)} reject`),
      rule(() => `ip daddr != { 127.0.0.1, ${world.address('host', 1)}, ${world.address('pod', 1)} } drop`),
    ];
    world.keep(() => Promise.all(this.#nodes.flatMap(({ peers }) => peers.map((peer) => peer.stop()))));
  }

  /** One round of all the faults. */
  get roundMs(): number {
    return this.#faults.length * (FAULT.onMs + FAULT.offMs);
  }

  async populate(): Promise<void> {
    while (this.#nodes.length < PEER_NODES) await this.#join();
  }

  async runUntil(end: number): Promise<void> {
    await Promise.all([this.#churn(end), this.#breakAndMend(end)]);
  }

  async #churn(end: number): Promise<void> {
    for (let turn = 0; performance.now() < end; turn++) {
      await sleep(CHURN_MS);
      if (turn % 3 === 0) {
        const { number, peers } = this.#nodes.shift()!;
        // Every other node is switched off without a goodbye.
        await Promise.all(peers.map((peer) => (turn % 2 ? this.#leave(peer) : peer.stop())));
        this.#world.removeNode(number);
        await this.#join();
      } else {
        const { number, peers } = this.#nodes[turn % PEER_NODES]!;
        await this.#leave(peers[turn % 2]!);
        peers[turn % 2] = await new Peer(this.#world.addPod(number, VARIANTS[turn % 2]!)).start();
        this.counts.pods++;
      }
      this.#world.api.requests.length = 0;
    }
  }

  async #breakAndMend(end: number): Promise<void> {
    while (performance.now() + FAULT.onMs < end) {
      const mend = await this.#faults[this.counts.faults++ % this.#faults.length]!();
      await sleep(FAULT.onMs);
      await mend();
      await sleep(FAULT.offMs);
    }
  }

  async #join(): Promise<void> {
    // Numbers are addresses too; they come round again only after an hour.
    const number = (this.#last = this.#last < 254 ? this.#last + 1 : 2);
    this.#nodes.push({
      number,
      peers: await Promise.all(this.#world.addNode(number).map((seat) => new Peer(seat).start())),
    });
    this.counts.nodes++;
  }

  async #leave(peer: Peer): Promise<void> {
    peer.leaving = peer.seat.terminating = true;
    this.#world.publish();
    await sleep(700);
    await peer.stop();
  }
}
