// Looks for proof of an outage of those Services of the settings whose failures a policy may mean.
import { isInDoubt } from '../engine/explain/conclusion.ts';
import type { Tracked } from '../engine/track/tracker.ts';
import { serviceNamed } from '../model/inventory.ts';
import { knownBackends } from '../model/service.ts';
import type { HarmedService } from '../model/traffic.ts';
import checkFailing from '../paths/custom/causes/custom_check_failing.ts';
import { serviceKey } from '../paths/services/pace.ts';
import type { Prober } from './prober.ts';
import { backendNodes, type ServerInquiry } from './server-inquiry.ts';

/** Between two inquiries, of all Services together. A policy that was meant lasts for good, and must cost little. */
const GAP_MS = { young: 3000, old: 20_000 };
const YOUNG_MS = 120_000;

interface Case {
  since: number;
  askedAt: number;
  harm?: HarmedService['harm'];
}

export class SilentServices {
  /** Those of the backends that were last asked about. In a large cluster, the API must say where their agents are. */
  nodes: string[] = [];
  /** By the finding's subject. A proof lasts as long as the finding does. */
  private cases = new Map<string, Case>();
  private askedAt = -Infinity;
  private readonly inquiry: ServerInquiry;
  private readonly prober: Prober;

  constructor(inquiry: ServerInquiry, prober: Prober) {
    this.inquiry = inquiry;
    this.prober = prober;
  }

  get harmed(): HarmedService[] | undefined {
    const all = [...this.cases].flatMap(([subject, { harm }]) => (harm ? { subject, harm } : []));
    return all.length > 0 ? all : undefined;
  }

  review(tracked: Tracked[], now: number): void {
    this.cases = new Map(
      tracked
        .map(({ conclusion }) => conclusion)
        .filter((one) => one.cause === checkFailing.name && (isInDoubt(one) || this.cases.get(one.subject)?.harm))
        .map(({ subject }) => [subject, this.cases.get(subject) ?? { since: now, askedAt: -Number.MAX_VALUE }]),
    );
    const open = [...this.cases].filter(([, { harm }]) => !harm).sort(([, a], [, b]) => a.askedAt - b.askedAt);
    const young = open.filter(([, { since }]) => now - since < YOUNG_MS);
    const next = young[0] ?? open[0];
    if (!next) this.nodes = [];
    else if (now - this.askedAt >= (young.length > 0 ? GAP_MS.young : GAP_MS.old)) void this.inquire(...next, now);
  }

  private async inquire(subject: string, one: Case, now: number): Promise<void> {
    const { inventory, visits } = this.prober;
    this.askedAt = one.askedAt = now;
    const known = serviceNamed(subject, inventory.services);
    if (!known) return;
    const service = { ...known, backends: knownBackends(known) };
    // In the end every node stays at such a Service, so only its few probers may ask around.
    const isProber = !visits.stays().includes(serviceKey(known));
    this.nodes = isProber ? backendNodes(service).filter((node) => node !== inventory.node) : [];
    one.harm ??= await this.inquiry.harmTo(service, isProber);
  }
}
