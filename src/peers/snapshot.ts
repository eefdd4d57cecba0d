// What the two agents of a node tell each other, on /v1/snapshot.
import * as v from 'valibot';
import { clusterWideSchema } from '../model/cluster-wide.ts';
import { factsSchema } from '../model/facts.ts';
import type { Observation, ObservedCheck } from '../model/observation.ts';
import { readingsSchema } from '../model/readings.ts';
import { agentReportSchema } from '../model/report.ts';
import { amount, list, maybe, name, or, text } from '../model/schema-parts.ts';
import { VARIANTS } from '../model/terms.ts';
import { isPlainWord } from '../util/text.ts';
import { checkSchema, probesSchema, toObservation } from './observations.ts';
import { messageFrom } from './protocol.ts';

/** With these, a snapshot stays within the size that its reader accepts. */
export const SNAPSHOT_LIMITS = {
  observations: 600,
  userObservations: 600,
  peerReports: 24,
  reportCharacters: 2000,
  leavingNodes: 100,
};

/** A peer's report that the agent has heard, as it came. */
const heardReport = v.object({
  node: name,
  variant: v.picklist(VARIANTS),
  ageMs: amount,
  base64: text(SNAPSHOT_LIMITS.reportCharacters),
});
export type HeardReport = v.InferOutput<typeof heardReport>;

const snapshotSchema = v.object({
  report: agentReportSchema,
  /** It has failures of its own to diagnose. */
  troubled: or(v.boolean(), false),
  observations: or(
    list(v.tuple([checkSchema, probesSchema]), SNAPSHOT_LIMITS.observations + SNAPSHOT_LIMITS.userObservations),
    [],
  ),
  /** The observations that did not fit. Failing ones come first. */
  omitted: or(amount, 0),
  peerReports: or(list(heardReport, SNAPSHOT_LIMITS.peerReports), []),
  /** The nodes that it knows to be cordoned or marked for removal. Its reader may reach neither them nor the API. */
  leavingNodes: or(list(name, SNAPSHOT_LIMITS.leavingNodes), []),
  facts: maybe(factsSchema),
  readings: maybe(readingsSchema),
  clusterWide: maybe(clusterWideSchema),
});

export type Snapshot = Omit<v.InferOutput<typeof snapshotSchema>, 'observations'> & { observations: Observation[] };

const isUnfit = (word: string | number | undefined): boolean => Boolean(word) && !isPlainWord(String(word));

/** These go into suggested commands. Without them, the check's results still count. */
function fitForCommands(check: ObservedCheck): ObservedCheck {
  const { address, node, params = {} } = check;
  if (![address, node, ...Object.values(params)].some(isUnfit)) return check;
  return { ...check, address: '', node: undefined, params: undefined };
}

/** `at` is when it was asked for, on the reader's monotonic clock. An agent tells only of its own, past probes. */
export function readSnapshot(json: unknown, node: string, at: number): Snapshot | undefined {
  const snapshot = messageFrom(node, snapshotSchema)(json);
  if (!snapshot) return undefined;
  const observations = snapshot.observations
    .filter(([{ source, variant }]) => source === node && variant === snapshot.report.variant)
    .filter(([, [, gaps]]) => gaps.every((gap) => gap >= 0))
    .map(([check, probes]) => toObservation(fitForCommands(check), probes, at));
  return { ...snapshot, observations };
}
