import type { Context } from '../context.ts';
import { takesRequest, oldestFirst } from './matching.ts';
import { isOffLimits, type Ownership } from './ownership.ts';
import type { RouteObject } from './routes.ts';
import type { Guard } from './ways.ts';

/** As a rule may name it: itself, each wildcard above it, and any host. */
const patternsFor = (host: string): string[] => [
  host,
  ...[...host.matchAll(/\./g)].map(({ index }) => `*${host.slice(index)}`),
  '',
];

/** `validUntil` hears when each of its verdicts runs out. */
export function guardOf(
  { settings }: Context,
  ownership: Ownership,
  routesFor: (host: string) => Iterable<RouteObject>,
  validUntil: (time: number) => void = () => {},
): Guard {
  return {
    async refusal(service, { slices }, isSharedController) {
      const { refusal, onNode, until } = await ownership.judge(service, slices);
      validUntil(until);
      if (refusal ?? (isSharedController || !onNode)) return refusal;
      return `its endpoint ${onNode} is a node's address (hostNetwork)`;
    },
    rival: (route, rule, request) =>
      patternsFor(request.host)
        .flatMap((host) => [...routesFor(host)])
        .filter((other) => takesRequest(other, route, rule, request))
        .sort(oldestFirst)[0],
    isOffLimits: (address) => isOffLimits(address, settings),
  };
}
