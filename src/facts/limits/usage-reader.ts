import type { Resource, Usage } from '../../model/shortage.ts';
import { FAMILIES } from '../../model/terms.ts';
import type { Netlink } from '../netlink.ts';
import { readConntrack } from '../reader.ts';
import { Allowances } from './allowances.ts';
import type { Ethtool } from './ethtool.ts';
import { Growth } from './growth.ts';
import { LocalPorts } from './local-ports.ts';
import { NeighbourTable } from './neighbours.ts';
import { readPodAddresses, type PodRangeClues } from './pod-addresses.ts';

/** Just under three calm diagnoses. */
const GAP_MS = 14_000;
/** While probes fail, an overflow of a neighbour table must be known before they get another name. */
const TROUBLED_GAP_MS = 1000;
const UNSENT_OVER_MS = 20_000;
/** Sockets come and go during a scan. */
const ALL_PORTS_SHARE = 0.95;

export interface UsageClues {
  troubled: boolean;
  podRange(): PodRangeClues;
  /** The probes that the kernel has had no means to send, since the agent started. */
  unsentProbes: number;
  /** What a finding from before a restart says is running out. */
  inherited: Resource[];
}

/** Reads how much the node uses of what it can run out of, with no privilege. What cannot be read is left out. */
export class UsageReader {
  private readonly neighbours: NeighbourTable[];
  private readonly ports: LocalPorts;
  private readonly allowances: Allowances | undefined;
  private readonly unsent = new Growth(UNSENT_OVER_MS);
  private tables = { at: -Infinity, usages: [] as Usage[] };
  private others = { at: -Infinity, usages: [] as Usage[] };
  private readonly root: string;

  constructor(root = '/', netlink?: Netlink, ethtool?: Ethtool) {
    this.root = root;
    this.neighbours = FAMILIES.map((family) => new NeighbourTable(root, family, netlink));
    this.ports = new LocalPorts(root);
    this.allowances = ethtool && new Allowances(root, ethtool);
  }

  /** It may be called at any rate. */
  read(clues: UsageClues, now: number): Usage[] {
    if (now - this.tables.at >= (clues.troubled ? TROUBLED_GAP_MS : GAP_MS))
      this.tables = { at: now, usages: this.neighbours.flatMap((table) => table.read(now)) };
    if (now - this.others.at >= GAP_MS) this.others = { at: now, usages: this.readOthers(clues, now) };
    return [...this.tables.usages, ...this.others.usages];
  }

  private readOthers(clues: UsageClues, now: number): Usage[] {
    const { count = 0, max = 0 } = readConntrack(this.root) ?? {};
    const unsent = this.unsent.add(clues.unsentProbes, now);
    return [
      { resource: 'conntrack', of: '', used: count, limit: max },
      // A probe can also go unsent for want of descriptors or memory.
      ...this.ports
        .read(now)
        .map((ports) => (ports.used >= ALL_PORTS_SHARE * ports.limit ? { ...ports, refused: unsent } : ports)),
      ...readPodAddresses(this.root, clues.podRange()),
      ...(this.allowances?.read(now, count, clues.inherited.includes('nic_conntrack')) ?? []),
    ];
  }
}
