// A policy of the plugin's own kind cannot be read, and may shut out the prober alone. So silent pods page only with proof.
import type { Way } from '../../model/application.ts';
import type { ServerHarm, SilentService } from '../../model/traffic.ts';
import { HARM_WORDS, MAY_BE_POLICY } from '../services/policy-doubt.ts';
import { isRouted } from './hops.ts';
import type { EarlierFinding } from './precedent.ts';
import type { Verdict } from './verdict.ts';
import { isSilent } from './walk.ts';

export type HarmTo = (service: SilentService) => Promise<ServerHarm | undefined>;

export class PossibleLockout {
  private readonly harmTo: HarmTo;
  private harm: ServerHarm | undefined;
  private wasSure = false;
  /** The doubt outlasts a look at the API that fails, and so says nothing of the cluster's kinds. */
  private wasInDoubt = false;

  constructor(harmTo: HarmTo) {
    this.harmTo = harmTo;
  }

  /** `raised` is the verdict that the incident has so far. */
  async qualify(verdict: Verdict, way: Way, raised: Verdict | undefined): Promise<Verdict> {
    const [service] = way.services;
    const areAllSilent = verdict.hop === 'backend' && !verdict.carriesFailures && verdict.failing.every(isSilent);
    // A controller is a client too, and the requests through it fail.
    if (!areAllSilent || isRouted(way) || !(way.hasOtherKinds || this.wasInDoubt) || !service) return verdict;
    this.harm ??= await this.harmTo({ ...service, port: Number(service.port) });
    if (this.harm) return { ...verdict, evidence: [HARM_WORDS[this.harm], ...verdict.evidence] };
    if (this.wasSure || (raised && !raised.isOpenQuestion)) return verdict;
    this.wasInDoubt = true;
    return { ...verdict, summary: `${verdict.summary} ${MAY_BE_POLICY}`, isOpenQuestion: true };
  }

  inherit({ summary }: EarlierFinding): void {
    this.wasInDoubt = summary.includes(MAY_BE_POLICY);
    this.wasSure = !this.wasInDoubt;
  }

  forget(): void {
    [this.harm, this.wasSure, this.wasInDoubt] = [undefined, false, false];
  }
}
