// What a cloud allows a machine's network cards. The counters are known by their names, which are those of AWS's ENA.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Usage } from '../../model/shortage.ts';
import { namesIn, readNumber } from '../files.ts';
import type { Ethtool } from './ethtool.ts';
import { Growth } from './growth.ts';
import { POD_LINK } from './pod-addresses.ts';

const AVAILABLE = 'conntrack_allowance_available';
const DROPS = { conntrack: 'conntrack_allowance_exceeded', linkLocal: 'linklocal_allowance_exceeded' };
/** These count packets that were queued or dropped. Each is weighed against the packets of its directions. */
const RATES = {
  bw_in_allowance_exceeded: ['rx'],
  bw_out_allowance_exceeded: ['tx'],
  pps_allowance_exceeded: ['rx', 'tx'],
};
/** A machine that is as quiet as this is at no limit. */
const LEAST_PACKETS_A_SECOND = 1000;
const DROPS_OVER_MS = 45_000;
/** So few connections are a small part of any machine's allowance. */
const FEW_CONNECTIONS = 5000;
/** Cards are attached while a node runs. */
const CARDS_AGE_MS = 120_000;
const MOST_CARDS = 16;

interface Card {
  /** How many counters it had when their names were read. */
  count: number;
  /** Of those about allowances. */
  positions: Map<string, number>;
  growths: Map<string, Growth>;
}

export class Allowances {
  private cards = new Map<string, Card>();
  private listedAt = -Infinity;
  /** No counter gives the allowance of connections, so this is the most that were known to be available. */
  private mostConnections = 0;
  private readonly directory: string;
  private readonly ethtool: Ethtool;

  constructor(root: string, ethtool: Ethtool) {
    this.directory = join(root, 'sys/class/net');
    this.ethtool = ethtool;
  }

  /** `tracked` is the kernel's own count of connections. `wasShort` says that an earlier agent found the cloud's running out. */
  read(now: number, tracked: number, wasShort: boolean): Usage[] {
    if (now - this.listedAt >= CARDS_AGE_MS) this.listCards(now);
    return [...this.cards].flatMap(([device, card]) => {
      const counters = this.countersOf(device, card);
      const growth = (key: string, overMs: number, total = counters.get(key)): Usage['refused'] => {
        if (total === undefined) return undefined;
        if (!card.growths.has(key)) card.growths.set(key, new Growth(overMs));
        return card.growths.get(key)?.add(total, now);
      };
      if (counters.size === 0) return [];
      const packets = new Map(
        ['rx', 'tx'].map((way) => [
          way,
          growth(way, 0, readNumber(`${this.directory}/${device}/statistics/${way}_packets`)),
        ]),
      );
      const rates = Object.entries(RATES).flatMap(([counter, ways]): Usage[] => {
        const held = growth(counter, 0);
        const passed = ways.reduce((sum, way) => sum + (packets.get(way)?.count ?? 0), 0);
        if (!held || passed < held.seconds * LEAST_PACKETS_A_SECOND) return [];
        return [
          { resource: 'nic_rate', of: `${device} ${counter}`, used: held.count, limit: Math.max(passed, held.count) },
        ];
      });
      const connections = this.connections(counters.get(AVAILABLE), tracked, wasShort);
      return [
        { resource: 'nic_conntrack', of: device, ...connections, refused: growth(DROPS.conntrack, DROPS_OVER_MS) },
        { resource: 'nic_link_local', of: device, used: 0, limit: 0, refused: growth(DROPS.linkLocal, DROPS_OVER_MS) },
        ...rates,
      ] satisfies Usage[];
    });
  }

  private connections(
    available: number | undefined,
    tracked: number,
    wasShort: boolean,
  ): Pick<Usage, 'used' | 'limit'> {
    // A card that does not fill this counter in leaves it at 0.
    if (available === undefined || available + this.mostConnections === 0) return { used: 0, limit: 0 };
    // The cloud need not track all that the kernel does, so the kernel's count only stands in for what a new agent missed.
    const missed = this.mostConnections === 0 && (wasShort || available < FEW_CONNECTIONS) ? tracked : 0;
    this.mostConnections = Math.max(this.mostConnections, available + missed);
    return { used: this.mostConnections - available, limit: this.mostConnections };
  }

  private listCards(now: number): void {
    this.listedAt = now;
    const devices = namesIn(this.directory)?.filter(
      (name) => !POD_LINK.test(name) && existsSync(join(this.directory, name, 'device')),
    );
    if (!devices) return;
    this.cards = new Map(
      devices
        .slice(0, MOST_CARDS)
        .map((name) => [name, this.cards.get(name) ?? { ...this.layoutOf(name), growths: new Map() }]),
    );
  }

  private layoutOf(device: string): Omit<Card, 'growths'> {
    const names = this.ethtool.names(device) ?? [];
    const positions = new Map(names.flatMap((name, i) => (name.includes('_allowance_') ? [[name, i] as const] : [])));
    return { count: names.length, positions };
  }

  private countersOf(device: string, card: Card): Map<string, number | undefined> {
    const values = card.positions.size > 0 ? this.ethtool.values(device) : undefined;
    if (!values) return new Map();
    if (values.length !== card.count) Object.assign(card, this.layoutOf(device));
    return new Map([...card.positions].map(([name, position]) => [name, values[position]]));
  }
}
