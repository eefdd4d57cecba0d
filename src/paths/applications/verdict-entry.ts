// What is wrong on the way in: at the controller, the nodes' ports, the balancer or the certificate.
import { hostPort } from '../../model/address.ts';
import type { Way } from '../../model/application.ts';
import { listOf } from '../../util/text.ts';
import type { BrokenHop } from './broken-hop.ts';
import { allBroken, failsOften, howItFails, isBroken, podsNamed } from './hop-words.ts';
import { frontOf, isRouted, nameOf, type HopKind } from './hops.ts';
import type { Certificate } from './probe.ts';
import { isAnswerOrHang, type HopResult } from './walk.ts';

/** The usual issuers renew with a third of the lifetime to spare, so by now a renewal has been missed. */
const EXPIRES_SOON = { share: 1 / 6, mostMs: 14 * 86_400_000 };

const ofKind = (kind: HopKind, results: HopResult[]): HopResult[] => results.filter((one) => one.kind === kind);

const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

export function certificateFault(
  way: Way,
  certificate: Certificate | undefined,
  wallClock: number,
): string | undefined {
  if (!certificate) return undefined;
  const host = way.request?.host;
  if (certificate.expiry <= wallClock) return `the certificate of ${host} expired on ${dayOf(certificate.expiry)}`;
  // A Service's clients may know it by any of its names.
  return certificate.fitsHost || !isRouted(way)
    ? undefined
    : `the certificate that is served for ${host} is not valid for that name`;
}

export function certificateWarning(
  way: Way,
  certificate: Certificate | undefined,
  wallClock: number,
): string | undefined {
  if (!certificate || certificateFault(way, certificate, wallClock)) return undefined;
  const { expiry, issuedAt = 0 } = certificate;
  if (expiry - wallClock > Math.min((expiry - issuedAt) * EXPIRES_SOON.share, EXPIRES_SOON.mostMs)) return undefined;
  return `The certificate of ${way.request?.host} expires on ${dayOf(expiry)}.`;
}

/** Clients see only the front's: a balancer may end TLS itself. */
export function faultInCertificate(way: Way, results: HopResult[], wallClock: number): BrokenHop | undefined {
  const [words] = frontOf(results).flatMap(({ certificate }) => certificateFault(way, certificate, wallClock) ?? []);
  return words ? { hop: 'certificate', words, failing: [] } : undefined;
}

export function faultInController({ controller, services }: Way, results: HopResult[]): BrokenHop | undefined {
  if (!controller) return undefined;
  const pods = ofKind('controller', results);
  const failing = pods.filter(isBroken);
  const base = { hop: 'controller', failing, service: controller, isShared: true } as const;
  if (!controller.problem && controller.backends.length === 0)
    return { ...base, words: `the controller's Service ${nameOf(controller)} has no ready pod` };
  const denied = services.find(({ deniesController }) => deniesController?.length);
  const isRelayed = failing.every(({ failure }) => isAnswerOrHang(failure));
  if (denied && isRelayed && failsOften(results.filter(({ kind }) => ['balancer', 'controller'].includes(kind)))) {
    const words = `NetworkPolicy ${listOf(denied.deniesController ?? [])} keeps the controller from the pods of Service ${nameOf(denied)}`;
    return { hop: 'policy', words, failing, service: denied, policies: denied.deniesController };
  }
  if (allBroken(pods))
    return isRelayed
      ? undefined
      : { ...base, words: `every pod of the controller ${nameOf(controller)} fails (${howItFails(pods)})` };
  if (failing.length === 0 || failsOften(pods.filter((one) => !isBroken(one)))) return undefined;
  return { ...base, words: `the controller ${podsNamed(failing)} (${howItFails(failing)})`, carriesFailures: true };
}

const nodesOf = (results: HopResult[]): string => listOf(results.flatMap(({ node }) => node ?? []).sort());

/** It takes no connection, though a controller pod does. No fault further in explains that. */
export function isBalancerDead(results: HopResult[]): boolean {
  const balancers = ofKind('balancer', results);
  const takesConnections = ({ failure }: HopResult): boolean => !failure || isAnswerOrHang(failure);
  return (
    allBroken(balancers) && !balancers.some(takesConnections) && ofKind('controller', results).some(takesConnections)
  );
}

const NODE_PORTS = [
  ['node_port', 'NodePort', 'while the controller pod there answers'],
  ['health_port', 'the health port', 'so the balancer leaves out a node that has a ready controller pod'],
] as const;

export function faultBeforeController(way: Way, results: HopResult[], node: string): BrokenHop | undefined {
  const { controller } = way;
  const found = (hop: HopKind, failing: HopResult[], words: string): BrokenHop => ({
    hop,
    failing,
    words,
    service: controller,
    isShared: true,
  });
  for (const [kind, name, effect] of NODE_PORTS) {
    const tried = ofKind(kind, results);
    const failing = tried.filter(isBroken);
    if (!failing[0]) continue;
    // Its own node's port is not tried, and a firewall there can stop both that and these probes.
    const isUnsure = failing.length === tried.length && controller?.backends.some((one) => one.node === node);
    const place = isUnsure ? `between ${node} and ${nodesOf(failing)}` : `on ${nodesOf(failing)}`;
    const words = `${name} ${failing[0].port} ${place} fails (${howItFails(failing)}), ${effect}`;
    return { ...found(kind, failing, words), isUnsure };
  }
  const balancers = ofKind('balancer', results).filter((one) => failsOften([one]));
  if (balancers.length === 0) return undefined;
  const isAlone = !results.some(({ kind, failed }) => kind !== 'balancer' && failed === 0);
  const or =
    !controller && isRouted(way) && balancers.some(({ failure }) => failure?.status)
      ? ', or a controller behind it,'
      : '';
  const words = `the balancer at ${listOf(balancers.map(hostPort))}${or} fails (${howItFails(balancers)})`;
  return found('balancer', balancers, isAlone ? words : `${words}, while the pods behind it answer`);
}
