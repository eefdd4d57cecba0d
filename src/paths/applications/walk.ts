// Asks every hop of a way, so that the broken one shows. The agents and `trace` both do it here.
import type { Way } from '../../model/application.ts';
import type { Reason } from '../../model/terms.ts';
import { groupBy, median } from '../../util/groups.ts';
import { frontOf, hopKey, hopsOf, isBehindController, type WayHop, type Vantage } from './hops.ts';
import type { Certificate, HopProbe } from './probe.ts';

export interface HopResult extends WayHop {
  /** Without those that the prober's own trouble spoilt. */
  sent: number;
  failed: number;
  /** The median of those that passed. */
  ms?: number;
  failure?: { reason: Reason; message: string; status?: number };
  certificate?: Certificate;
  deflectedWith?: number;
}

export interface Walker extends Vantage {
  /** From `hopProbe`. */
  probe: HopProbe;
  /** So many times the usual number of tries, for one walk that must tell all. */
  rounds?: number;
}

const TRIES = { front: 4, other: 2 };

async function tryHop(hop: WayHop, way: Way, walker: Walker, tries: number, connectOnly: boolean): Promise<HopResult> {
  const all = await Promise.all(
    Array.from({ length: tries * (walker.rounds ?? 1) }, () => walker.probe(hop, way, connectOnly)),
  );
  const times = all.flatMap((outcome) => (outcome.ok ? outcome.durationMs : []));
  const failures = all.flatMap((outcome) => (outcome.ok || outcome.discard ? [] : outcome));
  const [first] = failures;
  return {
    ...hop,
    sent: times.length + failures.length,
    failed: failures.length,
    ms: median(times),
    failure: first && { reason: first.reason, message: first.message, status: first.details?.status },
    certificate: all.find(({ certificate }) => certificate)?.certificate,
    deflectedWith: all.find(({ deflectedWith }) => deflectedWith)?.deflectedWith,
  };
}

export async function walkWay(way: Way, walker: Walker): Promise<HopResult[]> {
  const hops = hopsOf(way, walker);
  const front = frontOf(hops);
  const ask = (some: WayHop[], connectOnly: boolean): Promise<HopResult[]> =>
    Promise.all(
      some.map((hop) =>
        tryHop(hop, way, walker, front.length <= 2 && front.includes(hop) ? TRIES.front : TRIES.other, connectOnly),
      ),
    );
  const outer = await ask(
    hops.filter((hop) => !isBehindController(hop, way)),
    false,
  );
  // How the controller speaks to its backends is a guess, so they get a request only to place an error that it gives.
  const givesErrors = outer.some(({ kind, failure }) => kind !== 'health_port' && isAnswerOrHang(failure));
  const inner = hops.filter((hop) => isBehindController(hop, way));
  return [...outer, ...(await ask(inner, !givesErrors))];
}

/** Nothing took the connection, and nothing refused it. */
export const isSilent = ({ failure }: HopResult): boolean => ['timeout', 'blocked'].includes(failure?.reason ?? '');

/** The connection was made, and the request went wrong. */
export const isAnswerOrHang = (failure: HopResult['failure']): boolean =>
  failure?.reason === 'http_status' || failure?.reason === 'no_reply';

/** A controller has taken the request, and waited in vain for its backend. */
export const isTimedOut = (failure: HopResult['failure']): boolean =>
  failure?.status === 504 || failure?.reason === 'no_reply';

/** Adds up some walks of one way, oldest first, for the hops that the last one still has. */
export function together(walks: HopResult[][]): HopResult[] {
  const current = new Set(walks.at(-1)?.map(hopKey));
  return groupBy(
    walks.flat().filter((result) => current.has(hopKey(result))),
    hopKey,
  ).map((same) =>
    same.reduce((sum, next) => ({
      ...next,
      sent: sum.sent + next.sent,
      failed: sum.failed + next.failed,
      failure: next.failure ?? sum.failure,
    })),
  );
}
