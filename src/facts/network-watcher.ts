import type { NameOfDevice, PacketPlace } from '../model/handshake.ts';
import {
  MOST_DROPS,
  MOST_ENTRIES,
  type EntryKind,
  type NetworkEntry,
  type NetworkState,
} from '../model/network-state.ts';
import { FAMILIES, type Family } from '../model/terms.ts';
import { ChangeLog } from './change-log.ts';
import { readDropCounters } from './drop-counters.ts';
import type { Netlink } from './netlink.ts';
import { NodeDevices } from './node-devices.ts';
import { rarest, readNodeRoutes, type RouteQuery } from './node-routes.ts';
import { PolicyRules } from './policy-rules.ts';
import { ReadBudget } from './read-budget.ts';
import type { DeletedRules } from './rule-events.ts';
import { readOtherSysctls, readSwitches } from './sysctls.ts';

/** The time until a source is read again, for each thing in it. These hold each source to about 0.1 millicore. */
const GAP_MS = {
  route: 60,
  rule: 100,

  listedDevice: 20,
  deviceEntry: 250,
  switch: 300,
  sysctl: 800,
  counter: 400,
};
/** What a list from netlink adds to that, however short it is. Trouble has it read at once. */
const LIST_GAP_MS = { main: 1000, others: 8000, rules: 8000 };
/** A source that could not be read may not exist at all, as with IPv6 turned off. */
const RETRY_MS = 4000;
const DROPS_OVER_MS = 45_000;

interface Reading {
  entries: NetworkEntry[];
  /** What has gone since the last reading, though it was not among its entries. */
  lost?: NetworkEntry[];
  gapMs: number;
  /** The size of a table that is too large to watch. */
  omitted?: number;
}

interface Source {
  read(): Reading | undefined;
  budget: ReadBudget;
  /** `shown` is kept, since choosing among thousands of routes takes time. */
  last?: Reading & { at: number; shown?: NetworkEntry[] };
}

const sourceOf = (read: Source['read']): Source => ({ read, budget: new ReadBudget() });

/**
 * Watches the node's routes and policy rules through `netlink`, and its devices, bridge ports, MTUs, sysctls and drop
 * counters in /proc and /sys under `root`, with no privilege. Without netlink it has only the routes that /proc shows.
 * It never throws: what cannot be read stays as it was.
 */
export class NetworkWatcher {
  private readonly root: string;
  private readonly netlink: Netlink | undefined;
  private readonly deletedRules: DeletedRules | undefined;
  private readonly policyRules: PolicyRules[] = [];
  private readonly ownAddresses: Partial<Record<Family, Set<string>>> = {};
  private readonly devices: NodeDevices;
  private readonly routeSources: Source[];
  private readonly ruleSources: Source[];
  private readonly otherSources: Source[];
  private readonly log = new ChangeLog();
  private readonly dropsBudget = new ReadBudget();
  /** Oldest first. */
  private readonly samples: { at: number; totals: Map<string, number> }[] = [];

  constructor(root = '/', netlink?: Netlink, deletedRules?: DeletedRules) {
    this.deletedRules = deletedRules;
    this.root = root;
    this.netlink = netlink;
    this.devices = new NodeDevices(root);
    this.routeSources = (netlink ? (['main', 'others'] as const) : (['main'] as const)).flatMap((tables) =>
      FAMILIES.map((family) => sourceOf(() => this.readRoutes({ family, tables }))),
    );
    this.ruleSources = netlink ? FAMILIES.map((family) => this.ruleSource(family, netlink)) : [];
    this.otherSources = [
      () => this.readDevices(),
      () => sysctlReading(readSwitches(root), GAP_MS.switch),
      () => sysctlReading(readOtherSysctls(root, this.devices.names), GAP_MS.sysctl),
    ].map(sourceOf);
  }

  /** Reads the sources that are due. It may be called at any rate. */
  poll(): void {
    this.refresh(false);
  }

  placeOf(device: string, nameOf: NameOfDevice): PacketPlace {
    // The routes show which veths are the node's own.
    this.poll();
    return this.devices.placeOf(device, nameOf);
  }

  /** The state is wanted when something is wrong, so this first reads what the budgets allow ahead of its turn. */
  state(): NetworkState {
    this.refresh(true);
    const all = [...this.ruleSources, ...this.otherSources].flatMap(({ last }) => last?.entries ?? []);
    const ofKind = (kind: EntryKind): NetworkEntry[] => all.filter((entry) => entry.kind === kind);
    const beyond = (kind: EntryKind): number => Math.max(0, ofKind(kind).length - MOST_ENTRIES[kind]);
    const routes = this.chooseRoutes();
    const omitted = {
      route: routes.omitted,
      device: this.devices.omitted,
      mtu: this.devices.omitted,
      sysctl: beyond('sysctl'),
      rule: this.ruleSources.reduce((sum, { last }) => sum + (last?.omitted ?? 0), beyond('rule')),
      port: beyond('port'),
    };
    return {
      entries: [
        ...routes.entries,
        ...all.filter(({ kind }) => kind === 'device' || kind === 'mtu'),
        ...(['sysctl', 'rule', 'port'] as const).flatMap((kind) => ofKind(kind).slice(0, MOST_ENTRIES[kind])),
      ],
      omitted: Object.fromEntries(Object.entries(omitted).filter(([, count]) => count > 0)),
      ...this.log.recent(performance.now()),
      ...this.drops(),
    };
  }

  private refresh(urgent: boolean): void {
    const now = performance.now();
    const deleted = this.deletedRules?.() ?? [];
    for (const body of deleted) for (const rules of this.policyRules) rules.hearDeleted(body);
    // In this order: routes show which devices and addresses are the node's, and those have rules and sysctls.
    for (const source of [...this.routeSources, ...this.ruleSources, ...this.otherSources]) {
      if (!source.budget.allows(now, urgent || (deleted.length > 0 && this.ruleSources.includes(source)))) continue;
      const [last, reading] = [source.last, source.read()];
      source.budget.spend(now, reading?.gapMs ?? RETRY_MS);
      if (!reading) continue;
      if (last && !last.omitted && !reading.omitted)
        this.log.record(last.entries.concat(reading.lost ?? []), reading.entries, now, now - last.at);
      source.last = { ...reading, at: now };
    }
    if (this.dropsBudget.allows(now, urgent)) this.sampleDrops(now);
  }

  private readRoutes(query: RouteQuery): Reading | undefined {
    const table = readNodeRoutes(this.netlink ?? this.root, query, this.devices);
    if (!table) return undefined;
    const isMain = query.tables === 'main';
    if (!isMain) this.ownAddresses[query.family] = table.ownAddresses;
    const gapMs = table.cost * GAP_MS.route + (this.netlink ? LIST_GAP_MS[query.tables] : 0);
    return { entries: table.entries, omitted: table.omitted, gapMs };
  }

  private ruleSource(family: Family, netlink: Netlink): Source {
    let routesRead = 0;
    const rules = new PolicyRules(family, netlink, {
      isOwnAddress: (address) => this.ownAddresses[family]?.has(address) ?? false,
      isOwnDevice: (name) => this.devices.isOwn(name),
      routedPods: () => {
        const table = readNodeRoutes(netlink, { family, tables: 'main' }, this.devices);
        routesRead = table?.cost ?? 0;
        return table?.podAddresses ?? new Set();
      },
    });
    this.policyRules.push(rules);
    return sourceOf(() => {
      routesRead = 0;
      const found = rules.read();
      return found && { ...found, gapMs: LIST_GAP_MS.rules + found.messages * GAP_MS.rule + routesRead * GAP_MS.route };
    });
  }

  private readDevices(): Reading | undefined {
    const found = this.devices.read();
    if (!found) return undefined;
    const { entries, unplugged, listed } = found;
    return {
      entries: [...entries, ...unplugged],
      gapMs: listed * GAP_MS.listedDevice + entries.length * GAP_MS.deviceEntry,
    };
  }

  private chooseRoutes(): { entries: NetworkEntry[]; omitted: number } {
    const choose = (routes: NetworkEntry[]): NetworkEntry[] => rarest(routes, ({ value }) => value, MOST_ENTRIES.route);
    const tables = this.routeSources.flatMap(({ last }) => last ?? []);
    for (const table of tables) table.shown ??= choose(table.entries);
    const entries = choose(tables.flatMap(({ shown }) => shown ?? []));
    const total = tables.reduce((sum, table) => sum + table.entries.length + (table.omitted ?? 0), 0);
    return { entries, omitted: total - entries.length };
  }

  private sampleDrops(now: number): void {
    const totals = readDropCounters(this.root, this.devices.names);
    this.dropsBudget.spend(now, totals.size * GAP_MS.counter);
    if (totals.size === 0) return;
    this.samples.push({ at: now, totals });
    while (this.samples.length > 2 && now - (this.samples[0]?.at ?? now) > DROPS_OVER_MS) this.samples.shift();
  }

  private drops(): Pick<NetworkState, 'drops' | 'dropsOverMs'> {
    const [first, last] = [this.samples[0], this.samples.at(-1)];
    if (!first || !last) return { drops: [], dropsOverMs: 0 };
    const drops = [...last.totals]
      .map(([counter, total]) => ({ counter, count: total - (first.totals.get(counter) ?? total) }))
      .filter(({ count }) => count > 0)
      .sort((a, b) => b.count - a.count);
    return { drops: drops.slice(0, MOST_DROPS), dropsOverMs: Math.round(last.at - first.at) };
  }
}

/** No sysctl at all means that files could not be opened, not that they have gone. */
function sysctlReading(entries: NetworkEntry[], gapMsEach: number): Reading | undefined {
  return entries.length > 0 ? { entries, gapMs: entries.length * gapMsEach } : undefined;
}
