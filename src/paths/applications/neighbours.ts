// The other users of a controller tell whose fault its failures are, and who must hear of them.
import { applicationSubject, type Application, type ApplicationSource, type Way } from '../../model/application.ts';
import { anyOf } from '../../util/groups.ts';
import controllerFailing from './causes/ingress_controller_failing.ts';
import { hopsOf, nameOf } from './hops.ts';
import type { EarlierFinding } from './precedent.ts';
import type { Verdict } from './verdict.ts';
import { isTimedOut, type Walker } from './walk.ts';

/** Each costs the API a few reads, and the other application one request. */
const COMPARED = { most: 3, everyMs: 30_000 };

const QUESTION = 'No other watched application shows whether the controller or this one is at fault.';

/** Whether another application passes through the controller, or one of another namespace times out there too. */
type Comparison = 'passes' | 'fails' | 'unknown';

export class Neighbours {
  private readonly source: ApplicationSource;
  private readonly walker: Walker;
  private compared: { controller: string; at: number } | undefined;
  /** The last that told anything, in this incident. */
  private result: Comparison = 'unknown';
  private wasControllers = false;

  constructor(source: ApplicationSource, walker: Walker) {
    this.source = source;
    this.walker = walker;
  }

  async place(verdict: Verdict, way: Way, own: Application): Promise<Verdict> {
    const { controller } = way;
    if (!controller || !(verdict.isShared ?? verdict.isStuck)) return verdict;
    const all = this.source.neighboursOf(own, way);
    const isOnlyUser = all?.every(({ namespace }) => [own.namespace, controller.namespace].includes(namespace));
    if (verdict.isShared) return { ...verdict, isOnlyUser };
    if (isOnlyUser) return verdict;

    const name = nameOf(controller);
    if (this.compared?.controller !== name || Date.now() - this.compared.at > COMPARED.everyMs) {
      const result = await this.compare(name, own, new Set(all?.map(applicationSubject)));
      if (result !== 'unknown') this.result = result;
      this.compared = { controller: name, at: Date.now() };
    }
    const { result } = this;
    const adding = (sentence: string): Verdict => ({ ...verdict, summary: `${verdict.summary} ${sentence}` });
    if (result === 'passes') return adding('Requests for another application pass through it.');
    const shared = { hop: 'controller', service: controller, isShared: true } as const;
    if (result === 'fails') return { ...adding("Another namespace's requests time out there too."), ...shared };
    return this.wasControllers ? { ...verdict, ...shared } : { ...adding(QUESTION), ...shared, isOpenQuestion: true };
  }

  /** An earlier agent may have seen one controller pod fail before the others. */
  inherit({ cause, summary }: EarlierFinding): void {
    this.wasControllers = cause === controllerFailing.name && !summary.includes(QUESTION);
  }

  forget(): void {
    [this.compared, this.result, this.wasControllers] = [undefined, 'unknown', false];
  }

  private async compare(controller: string, own: Application, subjects: Set<string>): Promise<Comparison> {
    const isOwn = ({ namespace }: Application): boolean => namespace === own.namespace;
    const watched = this.source.all().filter(({ subject }) => subjects.has(subject));
    const others = watched.sort((a, b) => Number(isOwn(a)) - Number(isOwn(b))).slice(0, COMPARED.most);
    const results = await Promise.all(
      others.map(async (other): Promise<Comparison> => {
        const { ways = [] } = (await this.source.inspect(other, false)) ?? {};
        const way = ways.find((one) => one.controller && nameOf(one.controller) === controller);
        const hop = way && anyOf(hopsOf(way, this.walker).filter(({ kind }) => kind === 'controller'));
        if (!hop) return 'unknown';
        const outcome = await this.walker.probe(hop, way, false);
        if (outcome.ok) return outcome.deflectedWith ? 'unknown' : 'passes';
        const failure = { ...outcome, status: outcome.details?.status };
        return isTimedOut(failure) && !outcome.discard && !isOwn(other) ? 'fails' : 'unknown';
      }),
    );
    return (['passes', 'fails'] as const).find((one) => results.includes(one)) ?? 'unknown';
  }
}
