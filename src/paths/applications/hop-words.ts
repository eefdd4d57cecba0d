// What the verdicts say of hops, and the tests of their results that they share.
import { hostPort } from '../../model/address.ts';
import type { Way } from '../../model/application.ts';
import { listOf } from '../../util/text.ts';
import type { WayHop } from './hops.ts';
import type { HopResult } from './walk.ts';

/** Below this share, failures are an application's ordinary errors. */
const LEAST_SHARE = 0.25;
/** A hop is singled out only if it fails nearly always. */
const BROKEN_SHARE = 0.75;

export function failedShare(results: HopResult[]): number {
  const sent = results.reduce((sum, one) => sum + one.sent, 0);
  return sent === 0 ? 0 : results.reduce((sum, one) => sum + one.failed, 0) / sent;
}

export const isBroken = (result: HopResult): boolean => failedShare([result]) >= BROKEN_SHARE;
export const failsOften = (results: HopResult[]): boolean => failedShare(results) >= LEAST_SHARE;
export const allBroken = (results: HopResult[]): boolean => results.length > 0 && results.every(isBroken);

const SHARES: [number, string][] = [
  [0.95, 'All'],
  [0.7, 'Most'],
  [0.38, 'Half'],
  [0, 'Some'],
];

export const shareWord = (share: number): string => SHARES.find(([least]) => share >= least)?.[1] ?? 'Some';

export const requestName = ({ request }: Way): string =>
  request ? `${request.host}${request.path === '/' ? '' : request.path}` : '';

const podName = ({ pod, node, address }: WayHop): string => `${pod ?? address}${node ? ` on ${node}` : ''}`;

/** `pod web-1 on w1`, or `pods web-1 on w1 and web-2 on w2`. */
export const podsNamed = (hops: WayHop[]): string =>
  `${hops.length > 1 ? 'pods' : 'pod'} ${listOf(hops.map(podName).sort(), 3)}`;

export const howItFails = (results: HopResult[]): string =>
  results.find(({ failure }) => failure)?.failure?.message ?? 'no answer';

export function hopName(hop: WayHop): string {
  const address = hostPort(hop);
  return {
    balancer: `Balancer ${address}`,
    node_port: `NodePort ${hop.port} on ${hop.node}`,
    health_port: `Health port ${hop.port} on ${hop.node}`,
    controller_service: `Controller Service ${hop.service} (${address})`,
    controller: `Controller pod ${podName(hop)} (${address})`,
    name: `Name ${hop.address}`,
    service: `Service ${hop.service} (${address})`,
    backend: `Backend ${podName(hop)} (${address})`,
  }[hop.kind];
}

export const resultLine = (result: HopResult): string =>
  result.failed > 0
    ? `${hopName(result)}: ${result.failed} of ${result.sent} failed (${howItFails([result])})`
    : `${hopName(result)}: ${result.sent} of ${result.sent} passed`;
