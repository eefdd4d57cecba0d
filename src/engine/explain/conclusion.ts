// Puts a cause's words together with the evidence that every finding gets.
import { startupTaintOf } from '../../model/inventory.ts';
import type { Finding } from '../../model/report.ts';
import { distinct } from '../../util/groups.ts';
import { listOf, plain } from '../../util/text.ts';
import { identityOfExplained, patienceFor, type Assessment } from './assess.ts';
import { nodesNamed } from './cause.ts';
import type { Evidence } from '../evidence.ts';
import type { Explained } from './explain.ts';
import { hitsOnlyPods, isAt, isInNetwork, type Fault } from '../fault.ts';
import { isEcho } from '../observations.ts';
import type { Step } from './commands.ts';
import { hasPrivateAddress, isRestricted, restrict, unmarked } from './restricted.ts';
import { slowResultOf } from './slow-words.ts';
import { stepText } from './step-text.ts';
import { systemPodLines } from './system-pods.ts';
import { FURTHER, GRACE, RAISE } from '../thresholds.ts';
import { isAboutRouting, whatChanged } from './what-changed.ts';
import { measurements, placeName } from './words.ts';

export const MOST_LINES = 18;
export const MOST_CHARACTERS = 400;
/** As much as other agents take. A longer command is left out, since a part of it could do something else. */
const MOST_COMMAND_CHARACTERS = 2000;

/** What diagnosis makes of the evidence at one moment. It becomes a finding when it lasts. */
export interface Conclusion extends Omit<Finding, 'since'> {
  /** The keys of the checks that it explains. */
  symptoms: string[];
  /** The identities of the findings that would fit about as well. */
  rivals?: string[];
  /** On the monotonic clock. */
  firstFailureAt: number;
  /** Likewise. One that rests on no failure has none. */
  lastFailureAt?: number;
  /** It grows as the fault gets worse, and is comparable only within one cause. */
  harm?: number;
  /** Likewise on the monotonic clock, if the fault stops only some probes. */
  lastPartialFailureAt?: number;
  /** It may be raised once it has been suspected for this long. Infinite while the fault is too brief. */
  holdMs: number;
  /** It rests only on traffic that was watched. No probe can keep that in view. */
  isWatched?: boolean;
  clearAfterMs?: number;
  escalateAfterMs?: number;
  closes?: true;
}

/** It is a warning for want of proof, and no time turns it critical. */
export const isInDoubt = ({ escalateAfterMs }: Conclusion): boolean => escalateAfterMs === Infinity;

export function conclude(
  assessment: Assessment,
  explained: Explained,
  evidence: Evidence,
  firstFailureAt: number,
): Conclusion {
  const { fault, hasLasted } = assessment;
  const isSlow = fault.symptom === 'slow';
  const lines = [
    ...(explained.evidence ?? []),
    ...measurements(fault.failing, fault.since, isSlow ? slowResultOf : undefined),
    ...(fault.confirmedBy.length > 0
      ? [`The same ${isSlow ? 'is slow' : 'fails'} from ${listOf(fault.confirmedBy)}`]
      : []),
    ...lastHopLines(fault, evidence).map(restrict),
    ...tieLines(assessment, evidence),
  ];
  const base = describe({ ...explained, evidence: lines }, evidence, firstFailureAt, fault);
  const holdMs = hasLasted ? Math.max(base.holdMs, patienceFor(assessment, evidence)) : Infinity;
  const lastPartialFailureAt = fault.partial && fault.symptom !== 'flapping' ? fault.lastFailureAt : undefined;
  return {
    ...base,
    holdMs,
    lastFailureAt: fault.lastFailureAt,
    harm: harmOf(fault),
    lastPartialFailureAt,
    symptoms: fault.failing.map(({ key }) => key),
    rivals: assessment.ties.map((tie) => identityOfExplained(tie.explained)),
  };
}

function harmOf({ symptom, rate, failing }: Fault): number {
  if (symptom !== 'slow') return rate * failing.length;
  return Math.max(...failing.map(({ slowness }) => slowness?.worstMs ?? 0));
}

export function describe(explained: Explained, evidence: Evidence, firstFailureAt: number, fault?: Fault): Conclusion {
  const {
    cause,
    subject,
    subjectKind,
    node,
    summary,
    next,
    severity = 'critical',
    holdMs = 0,
    escalateAfterMs,
    closes,
  } = explained;
  const { inventory } = evidence;
  const named = nodesNamed(explained);
  const leaving = leavingNodes(named, fault, evidence);
  const starting = startingNodes(named, fault, evidence);
  const isExpected = leaving.length + starting.length > 0;
  const lines = [
    ...(explained.evidence ?? []),
    ...(cause.commonEvidence?.(explained, evidence) ?? []),
    ...systemPodLines(explained, evidence),
    ...leaving.map((name) => `${name} is cordoned or marked for removal`),
    ...starting.map((name) => `${name} still has the network plugin's start-up taint, which keeps other pods off it`),
    ...named.flatMap((name) => changeLines(name, named, evidence, firstFailureAt)),
  ];
  const awaitsStatus = named.some(
    (name) => name !== inventory.node && !inventory.nodes.some((status) => status.name === name),
  );
  return {
    cause: cause.name,
    subject,
    subjectKind,
    node,
    ...(explained.owner && { owner: explained.owner }),
    // Nobody need wake up for a node that is on its way out, or not yet in use.
    severity: isExpected ? 'warning' : severity,
    closes,
    clearAfterMs: explained.clearAfterMs,
    escalateAfterMs: isExpected ? undefined : escalateAfterMs,
    summary: plain(summary, MOST_CHARACTERS),
    ...linesOf(lines, stepLines(next, evidence, explained.outOfReach), fault),
    symptoms: [],
    firstFailureAt,
    holdMs: Math.max(holdMs, awaitsStatus ? RAISE.nodeStatusHoldMs : RAISE.holdMs),
  };
}

/** Also restricts a line that a cause has built by itself from the address of a user's check that fails. */
export function linesOf(
  facts: string[],
  commands: string[],
  fault?: Fault,
): Pick<Finding, 'evidence' | 'next' | 'restricted'> {
  const addresses = distinct(fault?.failing.filter(hasPrivateAddress).map(({ address }) => address) ?? []);
  const restricted: string[] = [];
  const finished = (line: string, most: number): string => {
    const text = plain(unmarked(line), most);
    if (isRestricted(line) || addresses.some((address) => line.includes(address))) restricted.push(text);
    return text;
  };
  const evidence = distinct(facts)
    .slice(0, MOST_LINES)
    .map((line) => finished(line, MOST_CHARACTERS));
  const next = distinct(commands)
    .filter((line) => line.length <= MOST_COMMAND_CHARACTERS)
    .map((line) => finished(line, MOST_COMMAND_CHARACTERS));
  return { evidence, next, ...(restricted.length > 0 && { restricted }) };
}

export const stepLines = (steps: Step[], evidence: Evidence, outOfReach?: string[]): string[] =>
  steps.map((step) => {
    const line = stepText(step, evidence, outOfReach);
    return step.restricted ? restrict(line) : line;
  });

/** Those of the named nodes that are leaving; or else all whose probes fail, if they all are. */
function leavingNodes(named: string[], fault: Fault | undefined, { inventory }: Evidence): string[] {
  const isLeaving = (node: string): boolean => inventory.nodes.some(({ name, leaving }) => name === node && leaving);
  if (named.some(isLeaving) || !fault || !(isInNetwork(fault) || isAt(fault, 'path'))) return named.filter(isLeaving);
  const failing = distinct(fault.failing.flatMap(({ node }) => node ?? []));
  return failing.every(isLeaving) ? failing : [];
}

/** A pod agent that came before the plugin may be on an earlier plugin's network. */
function startingNodes(named: string[], fault: Fault | undefined, { inventory, wallClock }: Evidence): string[] {
  const echoes = fault && hitsOnlyPods(fault) ? fault.failing.filter(isEcho) : [];
  if (echoes.length === 0 || !echoes.every(({ neverPassed }) => neverPassed)) return [];
  return named.filter((node) => {
    const status = inventory.nodes.find(({ name }) => name === node);
    return startupTaintOf(status) && wallClock - Date.parse(status?.createdAt ?? '') < GRACE.startupTaintMs;
  });
}

function changeLines(node: string, named: string[], { states }: Evidence, firstFailureAt: number): string[] {
  const own = states.find((known) => known.node === node);
  if (!own) return [];
  const healthy = states.filter((known) => !named.includes(known.node)).slice(0, FURTHER.comparedNodes);
  const lines = whatChanged({ node, state: own.state, healthy, firstFailureAgeMs: own.at - firstFailureAt });
  return lines.map((line) => (isAboutRouting(line) ? restrict(line) : line));
}

function lastHopLines(fault: Fault, { traces, variant, inventory }: Evidence): string[] {
  const trace = traces.find(({ address }) =>
    fault.failing.some((check) => check.address === address && check.variant === variant),
  );
  if (!trace?.lastHop || trace.reached || fault.symptom !== 'down' || !isInNetwork(fault)) return [];
  const { address, distance } = trace.lastHop;
  return [
    `From the ${variant} network of ${inventory.node} to ${trace.address}, the last hop that answers is ${address} (hop ${distance})`,
  ];
}

/** A tie is named if probes could settle it, or if the rival is just as likely a place. */
function tieLines({ fault, ties }: Assessment, { inventory, omitted }: Evidence): string[] {
  const tie =
    ties.find(({ deciding }) => deciding.length > 0) ??
    ties.find(({ rival }) => isAt(fault, 'node') && isAt(rival, 'node', 'link'));
  if (!tie) return [];
  const [check] = tie.deciding;
  const decider = check
    ? `a probe of ${check.target} from ${check.source}`
    : `a probe from a node other than ${inventory.node}`;
  return [
    `The probes fit ${tie.explained.cause.name} on ${placeName(tie.explained)} about as well; ${decider} would decide`,
    ...(omitted > 0 ? [`${omitted} results did not fit into the messages of other agents`] : []),
  ];
}
