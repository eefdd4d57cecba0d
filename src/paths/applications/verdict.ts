// Names the broken hop. An inner hop's failure shows at every hop before it, so the rules go from the inside out.
import type { Way } from '../../model/application.ts';
import { distinct } from '../../util/groups.ts';
import type { BrokenHop } from './broken-hop.ts';
import { closedHops, unseenLegs, type HasWorked } from './closed-hops.ts';
import { allBroken, failedShare, failsOften, howItFails, requestName, resultLine, shareWord } from './hop-words.ts';
import { frontOf, isBehindController, isRouted, nameOf, openingOf } from './hops.ts';
import {
  certificateWarning,
  faultBeforeController,
  faultInCertificate,
  faultInController,
  isBalancerDead,
} from './verdict-entry.ts';
import { faultInName, faultInObjects, faultInPods, faultInProxy } from './verdict-service.ts';
import { isTimedOut, type HopResult } from './walk.ts';

export interface Verdict extends BrokenHop {
  summary: string;
  /** A line for each hop, those that fail first. */
  evidence: string[];
  /** Requests from the outside pass in spite of it. */
  isHarmless: boolean;
  /** Those whose own faults could look the same. */
  nodes: string[];
}

export interface WayVerdict {
  /** Absent if the way works. */
  broken?: Verdict;
  /** A sentence, if the certificate expires soon. */
  expiring?: string;
  /** By `openingOf`: why those hops tell nothing. */
  closed: Map<string, string>;
  /** Those sentences, and what no hop can tell. */
  notChecked: string[];
}

export interface Judge {
  node: string;
  wallClock: number;
  hasWorked: HasWorked;
}

/** The application answers with errors, or its controller does, and no hop has them to itself. */
function faultInAnswers(way: Way, results: HopResult[]): BrokenHop | undefined {
  const kinds = isRouted(way) ? ['controller_service', 'controller'] : ['service', 'backend'];
  const pods = results.filter(({ kind }) => kind === 'backend');
  const failing = results.filter(({ kind }) => kinds.includes(kind));
  const [service] = way.services;
  const base = { hop: 'answer', service } as const;
  const named = service ? `Service ${nameOf(service)}` : 'the Service';
  if (failsOften(pods) && !allBroken(pods))
    return { ...base, failing: pods, words: `the pods of ${named} fail now and then (${howItFails(pods)})` };
  if (!failsOften(failing)) return undefined;
  const status = failing.find(({ failure }) => failure)?.failure?.status ?? 500;
  if (!isRouted(way) || status < 500) return { ...base, failing, words: `${named} fails (${howItFails(failing)})` };
  const controllers = results.filter(({ kind }) => kind === 'controller');
  const contrast = pods.length > 0 && !failsOften(pods) ? `, while the pods of ${named} answer directly` : '';
  return {
    ...base,
    failing,
    words: `the controller gets no good answer from its backend (${howItFails(failing)})${contrast}`,
    isStuck: contrast !== '' && allBroken(controllers) && controllers.every(({ failure }) => isTimedOut(failure)),
  };
}

function brokenHop(way: Way, results: HopResult[], { node, wallClock }: Judge): BrokenHop | undefined {
  const inAny = (rule: (service: Way['services'][number]) => BrokenHop | undefined): BrokenHop | undefined =>
    way.services.map(rule).find(Boolean);
  // Most controllers go straight to the pods, so the ClusterIP counts only if they fail too.
  const needsProxy = !isRouted(way) || failsOften(frontOf(results));
  const outer = faultBeforeController(way, results, node);
  const inObjects = way.services.flatMap((service) => faultInObjects(service) ?? []);
  const all = [
    isBalancerDead(results) ? outer : undefined,
    inObjects.find(({ isOpenQuestion }) => !isOpenQuestion),
    inAny((service) => faultInPods(service, results, isRouted(way))),
    inObjects[0],
    faultInController(way, results),
    needsProxy ? inAny((service) => faultInProxy(service, results, node)) : undefined,
    faultInAnswers(way, results),
    inAny((service) => faultInName(service, results)),
    outer,
    faultInCertificate(way, results, wallClock),
  ].filter((found) => found !== undefined);
  // While requests pass, only the certificate can be worse than the first.
  const harms = (found: BrokenHop): boolean => !isHarmless(way, found, frontOf(results));
  return all.find((found, index) => harms(found) && (index === 0 || found.hop === 'certificate')) ?? all[0];
}

const capitalised = (words: string): string => words.charAt(0).toUpperCase() + words.slice(1);

function summaryOf(way: Way, broken: BrokenHop, results: HopResult[]): string {
  const { words, carriesFailures, failing, hop } = broken;
  const front = frontOf(results);
  if (carriesFailures) {
    // A few requests are a poor sample, and each pod has an even share of them.
    const pods = results.filter(({ kind }) => kind === hop);
    const what = isRouted(way) ? `requests to ${requestName(way)}` : way.request ? 'requests' : 'connections';
    if (isRouted(way) && failedShare(front) === 0)
      return `Requests to ${requestName(way)} pass, but not through ${words}.`;
    return `${shareWord(failing.length / pods.length)} of the ${what} fail, all of them through ${words}.`;
  }
  if (!isRouted(way) || hop === 'certificate') return `${capitalised(words)}.`;
  if (failedShare(front) === 0) return `On the way to ${requestName(way)}, ${words}.`;
  return `${shareWord(failedShare(front))} of the requests to ${requestName(way)} fail: ${words}.`;
}

function isHarmless(way: Way, { hop, isShared }: BrokenHop, front: HopResult[]): boolean {
  if (!isRouted(way) || hop === 'certificate' || front.length === 0 || failedShare(front) > 0) return false;
  // Only the balancer's own answer shows that it does without a node.
  if (hop === 'node_port' || hop === 'health_port') return front[0]?.kind === 'balancer';
  return !front.some((result) => isBehindController(result, way) || (result.deflectedWith && !isShared));
}

/** Its failing hops are all that is in question. Any other depends on every pod on the way. */
const isPlaced = ({ hop }: BrokenHop): boolean => !['answer', 'service', 'balancer'].includes(hop);

/** `all` are the results of one walk, or of several `together`. */
export function verdictOn(way: Way, all: HopResult[], judge: Judge): WayVerdict {
  const tried = all.filter(({ sent }) => sent > 0);
  const closed = closedHops(way, tried, judge.hasWorked);
  const results = tried.filter((result) => !closed.has(openingOf(result)));
  const front = frontOf(results);
  const found = brokenHop(way, results, judge);
  const inOrder = results.toSorted((a, b) => Number(b.failed > 0) - Number(a.failed > 0));
  return {
    broken: found && {
      ...found,
      summary: summaryOf(way, found, results),
      evidence: inOrder.map(resultLine),
      nodes: distinct(
        (found.failing.length > 0 && !isPlaced(found) ? results : found.failing).flatMap(({ node }) => node ?? []),
      ),
      isHarmless: isHarmless(way, found, front),
    },
    expiring: front.flatMap(({ certificate }) => certificateWarning(way, certificate, judge.wallClock) ?? [])[0],
    closed,
    notChecked: [...unseenLegs(way), ...closed.values()],
  };
}
