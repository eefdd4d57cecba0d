// Turns a recording's JSON into frames. An error's message continues a sentence that begins with the file's name.
import * as v from 'valibot';
import { read, type Reader } from '../model/schema-parts.ts';
import type { Variant } from '../model/terms.ts';
import { toObservation } from '../peers/observations.ts';
import { REGISTRY } from '../registry.ts';
import { OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import {
  CLUSTER_FORMAT,
  clusterSchema,
  envelopeSchema,
  FORMAT_VERSION,
  NODE_FORMAT,
  nodeSchema,
  type Frame,
  type NodeRecording,
  type Recording,
  type WrittenFrame,
} from './format.ts';
import { migrateCheck } from './migrate.ts';

export const NOT_A_RECORDING =
  'is not a pathprobe recording. Make one with `kubectl pathprobe record`, or save the /v1/recording of an agent';

const damaged = (where: string, why: string): OperatorError =>
  new OperatorError(`is damaged at ${plain(where)}: ${plain(why)}`);

function parse<T>(schema: Reader<T>, json: unknown, prefix: string): T {
  const result = v.safeParse(schema, json, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw damaged(`${prefix}${v.getDotPath(issue) ?? ''}`, issue.message);
}

function formatOf(json: unknown): string {
  const envelope = read(envelopeSchema, json);
  if (!envelope || ![NODE_FORMAT, CLUSTER_FORMAT].includes(envelope.format)) throw new OperatorError(NOT_A_RECORDING);
  if (envelope.version > FORMAT_VERSION)
    throw new OperatorError(
      `has format version ${envelope.version}, and this pathprobe reads up to version ${FORMAT_VERSION}. Use a newer pathprobe`,
    );
  return envelope.format;
}

export function readRecording(json: unknown): Recording {
  if (formatOf(json) === NODE_FORMAT) return { recordings: [readNodeRecording(json)], missing: [] };
  const { recordings, missing } = parse(clusterSchema, json, '');
  return { recordings: recordings.map((one, index) => readNodeRecording(one, `recordings.${index}.`)), missing };
}

export function readNodeRecording(json: unknown, prefix = ''): NodeRecording {
  formatOf(json);
  const { frames: written, ...header } = parse(nodeSchema, json, prefix);
  let previous: WrittenFrame | undefined;
  const frames = written.map((own, index) => {
    const where = `${prefix}frames.${index}`;
    if (previous && own.now < previous.now) throw damaged(where, 'it is older than the frame before');
    previous = { ...previous, held: undefined, facts: undefined, readings: undefined, warnedOf: undefined, ...own };
    return toFrame(previous, header.variant, where);
  });
  return { ...header, frames };
}

function toFrame(written: WrittenFrame, variant: Variant, where: string): Frame {
  const { now, tracked, held, probes, checks, settings, others, peers, inventory, states, ...rest } = written;
  if (!checks || !settings || !others || !peers || !inventory || !states)
    throw damaged(where, 'the first frame needs settings, others, peers, inventory, checks and states');
  if (checks.length !== probes.length) throw damaged(where, 'it must have one entry of probes for each check');
  const unknown = checks.find(({ path }) => !REGISTRY.path(path));
  if (unknown) throw damaged(where, `no path is named ${unknown.path}`);
  const observations = checks.map((check, index) =>
    toObservation(migrateCheck(check), probes[index] ?? ['', [], null, undefined], now),
  );
  return {
    now,
    tracked,
    held,
    evidence: { ...rest, variant, settings, others, peers, inventory, states, observations },
  };
}
