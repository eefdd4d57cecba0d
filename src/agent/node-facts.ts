import { isControlPlane } from '../engine/plan/input.ts';
import type { FactsReader } from '../facts/reader.ts';
import type { Facts } from '../model/facts.ts';
import { DNS } from '../paths/dns/index.ts';
import type { Prober } from './prober.ts';

const FRESH_MS = 1000;
/** With all well the facts are still read now and then, so that the platform is known before a fault hides it. */
const CALM = { firstMs: 60_000, atFirstMs: 5000, laterMs: 60_000 };
const PROXY_MS = { known: 600_000, unknown: 60_000 };

export interface NodeFactsOptions {
  factsReader: Pick<FactsReader, 'read'>;
  /** Absent outside a cluster. */
  askProxyMode?: () => Promise<string | undefined>;
}

/** What the host agent reads of its node. */
export class NodeFacts {
  private held: { facts: Facts; at: number } | undefined;
  private proxy: { mode?: string; dueAt: number } = { dueAt: 0 };
  private readonly createdAt = performance.now();
  private readonly options: NodeFactsOptions;
  private readonly prober: Prober;

  constructor(options: NodeFactsOptions, prober: Prober) {
    this.options = options;
    this.prober = prober;
  }

  fresh(now: number): Facts {
    return this.noOlderThan(FRESH_MS, now);
  }

  recent(now: number): Facts {
    return this.noOlderThan(now - this.createdAt < CALM.firstMs ? CALM.atFirstMs : CALM.laterMs, now);
  }

  private noOlderThan(ageMs: number, now: number): Facts {
    if (!this.held || now - this.held.at >= ageMs) this.held = { facts: this.read(now), at: now };
    return this.held.facts;
  }

  private read(now: number): Facts {
    this.refreshProxyMode(now);
    const { results, inventory } = this.prober;
    const routed = [...results.series.values()]
      .map(({ check }) => check)
      .filter(({ definition, protocol }) => protocol === 'tcp' && (definition.echo || definition === DNS));
    const pods = routed.filter(({ toPod }) => toPod);
    return this.options.factsReader.read([...new Set(routed.map(({ address }) => address))], {
      localPod: pods.find(({ node }) => node === inventory.node)?.address,
      remotePods: pods.filter(({ node }) => node !== inventory.node).map(({ address }) => address),
      proxyMode: this.proxy.mode,
      isControlPlane: isControlPlane(inventory),
    });
  }

  private refreshProxyMode(now: number): void {
    if (now < this.proxy.dueAt) return;
    this.proxy.dueAt = now + PROXY_MS.unknown;
    void this.options.askProxyMode?.().then((mode) => {
      // A kube-proxy that has crashed has not been replaced.
      if (mode === 'absent') this.proxy.mode ??= mode;
      else if (mode) this.proxy = { mode, dueAt: now + PROXY_MS.known };
    });
  }
}
