// A hop that is closed to the prober alone says nothing of what clients meet.
import { hostPort } from '../../model/address.ts';
import type { Way } from '../../model/application.ts';
import { groupBy, type Group } from '../../util/groups.ts';
import { listOf } from '../../util/text.ts';
import { hopName, requestName } from './hop-words.ts';
import {
  frontOf,
  hasTooManyForNodePort,
  isBehindController,
  isRouted,
  MOST_SHARING_PODS,
  nameOf,
  openingOf,
} from './hops.ts';
import { isAnswerOrHang, isSilent, type HopResult } from './walk.ts';

/** Whether hops with this `openingOf` have ever answered. */
export type HasWorked = (opening: string) => boolean;

export const NEVER_ANSWERED = 'never answered from here';

function whyClosed(same: Group<HopResult>, way: Way, all: HopResult[], hasWorked: HasWorked): string | undefined {
  const [first] = same;
  if (first.kind === 'name' || same.some(({ failed, sent }) => failed < sent)) return undefined;
  const isPods = openingOf(first).startsWith('pods');
  const service = [way.controller, ...way.services].find((one) => one && nameOf(one) === first.service);
  if (isPods && !service?.backends.length) return undefined;
  const isApplication = isPods && service !== way.controller;
  const hasAnswered = same.some(({ failure }) => isAnswerOrHang(failure));
  const what = isPods ? `The pods of Service ${first.service}` : hopName(first);

  if (isPods && !hasAnswered && service?.deniesProber?.length)
    return `${what} are not checked: NetworkPolicy ${listOf(service.deniesProber)} admits other clients, and not this one.`;
  const front = frontOf(all);
  const passesOutside = front.every((one) => one.sent > 0 && one.failed === 0);
  const reachesBackends = front.every(({ deflectedWith }) => !deflectedWith);
  // A controller may insist on the PROXY protocol, and its backends on a mesh's TLS.
  if (
    isPods &&
    passesOutside &&
    (!isApplication || (reachesBackends && isBehindController(first, way) && same.every(isSilent)))
  )
    return `${what} are not checked: they do not answer directly, while requests through them pass.`;
  if (hasWorked(openingOf(first)) || (isApplication ? !same.every(isSilent) : hasAnswered)) return undefined;
  return `${what} ${isPods ? 'are not checked: they have' : 'is not checked: it has'} ${NEVER_ANSWERED}. A firewall or a policy may mean that, or it was already broken.`;
}

/** By `openingOf`: why those hops are not checked. */
export function closedHops(way: Way, results: HopResult[], hasWorked: HasWorked): Map<string, string> {
  return new Map(
    groupBy(results, openingOf).flatMap((same) => {
      const why = whyClosed(same, way, results, hasWorked);
      return why ? [[openingOf(same[0]), why] as const] : [];
    }),
  );
}

/** What no probe from inside the cluster can tell of this way. */
export function unseenLegs(way: Way): string[] {
  const { controller } = way;
  if (!controller?.nodePort || !hasTooManyForNodePort(controller)) return unseenOutside(way);
  const why = `with externalTrafficPolicy Local and more than ${MOST_SHARING_PODS} controller pods, it seldom answers a pod`;
  return [...unseenOutside(way), `The controller's NodePort is not checked by itself: ${why}.`];
}

function unseenOutside(way: Way): string[] {
  const inside = way.balancers.filter(({ isShortCircuited }) => isShortCircuited).map(hostPort);
  if (inside.length > 0)
    return [
      `The way from outside to ${listOf(inside)} is not checked: the cluster short-circuits that address, so no request from a pod gets to the balancer.`,
    ];
  if (!isRouted(way)) return [];
  if (way.balancers.length === 0 && !way.controller)
    return ['The way in is not checked: no controller has written an address into its status.'];
  return way.controller ? [] : ["The controller's pods are not checked: no Service has the address in its status."];
}

export const deflectionLine = (way: Way, status: number): string =>
  `The backends' answers are not checked: ${requestName(way)} answers ${status}, which the way in may do by itself. Give pathprobe.io/path a path that answers 200.`;
