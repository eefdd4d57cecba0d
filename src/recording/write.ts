// Turns frames into the stored format.
import type { CustomCheckFacts } from '../model/diagnosis-settings.ts';
import type { Observation } from '../model/observation.ts';
import { writeCheck, writeProbes } from '../peers/observations.ts';
import {
  CLUSTER_FORMAT,
  FORMAT_VERSION,
  MOST,
  NODE_FORMAT,
  type Frame,
  type Recording,
  type RecordingHeader,
} from './format.ts';

export interface FrameText {
  /** Each is some members of the frame's JSON object. All but the first are left out where they repeat. */
  parts: string[];
  droppedObservations: number;
}

const members = (object: object): string => JSON.stringify(object).slice(1, -1);

export function writeFrame({ now, evidence, tracked, held }: Frame): FrameText {
  const { inventory, others, peers, claims, scarceBudgets, hadPodNetwork, facts, states, traces } = evidence;
  const settings = { ...evidence.settings, custom: evidence.settings.custom.map(withoutPath) };
  const observations = withinBounds(evidence.observations, inventory.node);
  const droppedObservations = evidence.observations.length - observations.length;
  const moment = {
    now: Math.round(now),
    wallClock: Math.round(evidence.wallClock),
    // Rounded down, so that a wait which the agent had completed is complete in a replay too.
    tracked: tracked
      .slice(0, MOST.tracked)
      .map((one) => ({ ...one, firstSeen: Math.floor(one.firstSeen) - 1, lastSeen: Math.round(one.lastSeen) })),
    held: held?.length ? held.slice(0, MOST.tracked) : undefined,
    probes: observations.map((observation) => writeProbes(observation, now)),
    omitted: evidence.omitted + droppedObservations,
    claims,
    // Rounded up, so that a word which came in time does so in a replay too.
    looks: evidence.looks?.map((look) => ({ ...look, at: Math.ceil(look.at) + 1 })),
    scarceBudgets,
    failsAlone: evidence.failsAlone,
    hadPodNetwork,
    facts,
    readings: evidence.readings,
    warnedOf: evidence.warnedOf,
    traces,
  };
  const lasting = [{ settings, others, peers }, { inventory }, { checks: observations.map(writeCheck) }, { states }];
  return { parts: [moment, ...lasting].map(members), droppedObservations };
}

/** A recording leaves the cluster, and some URLs have a key in their path. */
function withoutPath(check: CustomCheckFacts): CustomCheckFacts {
  if (!check.url) return check;
  const { origin, pathname } = new URL(check.url);
  return pathname === '/' ? check : { ...check, url: `${origin}/`, leftOut: ['path', ...(check.leftOut ?? [])] };
}

/** Keeps failing checks before passing ones, and this node's before its peers'. */
function withinBounds(observations: Observation[], node: string): Observation[] {
  const worth = ({ attempts, source }: Observation): number =>
    2 * Number(attempts.some(({ reason, slow }) => reason ?? slow)) + Number(source === node);
  const kept = new Set<Observation>();
  let attempts = 0;
  for (const observation of observations.toSorted((a, b) => worth(b) - worth(a))) {
    attempts += observation.attempts.length;
    if (kept.size === MOST.observations || attempts > MOST.attemptsInFrame) break;
    kept.add(observation);
  }
  return observations.filter((observation) => kept.has(observation));
}

/** The pieces of a node's document, in order. A part may be in any form in which equal ones are identical. */
export function* documentPieces<Part>(header: RecordingHeader, frames: Part[][]): Generator<Part | string> {
  const { node, variant, agentVersion, dropped } = header;
  yield `{${members({ format: NODE_FORMAT, version: FORMAT_VERSION, node, variant, agentVersion, dropped })},"frames":[`;
  for (const [index, parts] of frames.entries()) {
    yield index === 0 ? '\n{' : ',\n{';
    for (const [position, part] of parts.entries()) {
      if (position > 0 && part === frames[index - 1]?.[position]) continue;
      if (position > 0) yield ',';
      yield part;
    }
    yield '}';
  }
  yield '\n]}\n';
}

/** `recordings` are the nodes' documents, as JSON values. */
export const writeCluster = (recordings: unknown[], missing: Recording['missing']): string =>
  `${JSON.stringify({ format: CLUSTER_FORMAT, version: FORMAT_VERSION, missing, recordings })}\n`;
