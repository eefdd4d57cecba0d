import type { Series } from '../../engine/results/series.ts';

/** So many UDP echoes in a row must fail, while TCP passes. */
const LEAST_FAILURES = 3;

function keepsFailing({ excluded, attempts }: Series): boolean {
  if (excluded) return excluded.results > 0;
  return attempts.length >= LEAST_FAILURES && attempts.slice(-LEAST_FAILURES).every(({ reason }) => reason);
}

/** The agents' addresses that TCP reaches and UDP does not. One of `known` stays so until UDP passes. */
export function closedToUdp(all: Iterable<Series>, known: string[]): string[] {
  const echoes = [...all].filter(({ check }) => check.probe.kind === 'echo' && !check.role);
  const passesTcp = ({ check: { address }, attempts }: Series): boolean =>
    echoes.some(
      ({ check, tried, failing, lastOkAt }) =>
        check.address === address &&
        check.protocol === 'tcp' &&
        tried &&
        !failing &&
        lastOkAt >= (attempts.at(-LEAST_FAILURES)?.at ?? 0),
    );
  return echoes
    .filter((series) => series.check.protocol === 'udp' && keepsFailing(series))
    .filter((series) => known.includes(series.check.address) || passesTcp(series))
    .map(({ check }) => check.address)
    .sort();
}
