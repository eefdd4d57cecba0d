// A prober that is new in an outage has never seen the silent hop answer. The Events on the object may say that it did.
import type { Application, ApplicationSource } from '../../model/application.ts';
import certificateExpiring from './causes/certificate_expiring.ts';
import { NEVER_ANSWERED } from './closed-hops.ts';
import type { EarlierFinding } from './precedent.ts';
import type { Verdict } from './verdict.ts';

const ONLY_AN_EVENT = 'Only an Event says that it ever answered.';

export class Recall {
  private hasRead = false;
  private restsOnEvent = false;

  /** `closed` are the sentences about the hops that are not checked. It gives a finding at most once. */
  async read(
    application: Application,
    closed: string[],
    source: ApplicationSource,
  ): Promise<EarlierFinding | undefined> {
    if (this.hasRead || application.isInSettings || !closed.some((why) => why.includes(NEVER_ANSWERED)))
      return undefined;
    const open = await source.openIncidentsOf(application);
    const told = open?.find(({ cause }) => cause !== certificateExpiring.name);
    [this.hasRead, this.restsOnEvent] = [open !== undefined, told !== undefined];
    return told && { ...told, subject: application.subject };
  }

  /** Another agent's word is better than an Event, unless it rested on one. */
  inherit({ summary }: EarlierFinding): void {
    [this.hasRead, this.restsOnEvent] = [true, summary.includes(ONLY_AN_EVENT)];
  }

  /** A team can write such an Event, and must not be able to page the platform with it. */
  qualify(verdict: Verdict, hasAnswered: boolean): Verdict {
    if (!this.restsOnEvent || !verdict.isShared || hasAnswered) return verdict;
    return { ...verdict, summary: `${verdict.summary} ${ONLY_AN_EVENT}`, isOpenQuestion: true };
  }

  end(): void {
    this.restsOnEvent = false;
  }
}
