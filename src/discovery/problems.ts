import { messageOf } from '../util/errors.ts';
import type { Log } from '../model/log.ts';
import { distinct, groupBy } from '../util/groups.ts';
import { listOf, plain } from '../util/text.ts';
import { MalformedError, statusOf } from './api/errors.ts';

/** What is being read, for an operator, and the permission that it takes. */
export interface ProblemSource {
  what: string;
  needs: string;
}

/** Failures of one `kind` are one problem. The `text` may vary, as with the address that was tried last. */
interface Cause {
  kind: string;
  text: string;
}

function causeOf(error: unknown, { needs }: ProblemSource): Cause {
  const message = plain(messageOf(error));
  switch (statusOf(error)) {
    case 401:
      return {
        kind: 'unauthorized',
        text: 'the API server refuses the token (401). Check that the service account exists and its token is mounted',
      };
    case 403:
      return { kind: `forbidden: ${needs}`, text: `forbidden (403). Grant the service account ${needs}` };
    case 429:
      return { kind: 'throttled', text: 'the API server is shedding load (429). Waiting as long as it asks' };
    case undefined:
      return error instanceof MalformedError
        ? { kind: 'malformed', text: `${message}. Trying again` }
        : { kind: 'unreachable', text: `no working connection to an API server (${message}). Trying again` };
    default:
      return { kind: 'status', text: `${message}. Trying again` };
  }
}

/** What cannot be read now, and why. An outage is one line here and two in the log, however many reads it fails. */
export class Problems {
  readonly #log: Log;
  readonly #standing = new Map<ProblemSource, Cause>();

  constructor(log: Log) {
    this.#log = log;
  }

  failed(subject: ProblemSource, error: unknown): void {
    this.set(subject, causeOf(error, subject));
  }

  set(subject: ProblemSource, cause: Cause): void {
    const known = this.#isActive(cause.kind);
    this.#standing.set(subject, cause);
    if (!known) this.#log('warn', 'discovery_problem', { reading: subject.what, problem: cause.text });
  }

  solved(subject: ProblemSource): void {
    const cause = this.#standing.get(subject);
    this.forget(subject);
    if (cause && !this.#isActive(cause.kind)) this.#log('info', 'discovery_recovered', { from: cause.kind });
  }

  forget(subject: ProblemSource): void {
    this.#standing.delete(subject);
  }

  /** Those about the sources that `isWanted` picks. */
  lines(isWanted: (source: ProblemSource, isForbidden: boolean) => boolean = () => true): string[] {
    const wanted = [...this.#standing].filter(([source, { kind }]) => isWanted(source, kind.startsWith('forbidden')));
    return groupBy(wanted, ([, { kind }]) => kind).map((alike) => {
      const whats = distinct(alike.map(([{ what }]) => what)).sort();
      return `Cannot read ${listOf(whats, 3)}: ${alike.at(-1)?.[1].text}.`;
    });
  }

  get hasForbidden(): boolean {
    return [...this.#standing.values()].some(({ kind }) => kind.startsWith('forbidden'));
  }

  #isActive(kind: string): boolean {
    return [...this.#standing.values()].some((cause) => cause.kind === kind);
  }
}
