// Agents of different protocol versions answer each other's echoes, and tell each other nothing more.
import * as v from 'valibot';
import { name, read, type Reader } from '../model/schema-parts.ts';

/** Raise it when an agent could misread the other's note or report, or any message on the routes between agents. */
export const PROTOCOL_VERSION = 2;

export const isOwnProtocol = (version: unknown): boolean => version === PROTOCOL_VERSION;

/**
 * An answer on a route between agents. Every version reads the fields around `message`, so they never change. They say
 * that the node is there and gives no verdict, which keeps it from being listed as silent.
 */
export function envelope({ node, zone }: { node: string; zone: string }, message: object): object {
  return { protocol: PROTOCOL_VERSION, node, zone, status: 'unknown', message };
}

const envelopeSchema = v.object({ protocol: v.optional(v.unknown()), node: name, message: v.optional(v.unknown()) });

/**
 * Makes the reader of a message that must come from `node`. It gives undefined for anything else. For an agent of
 * another version it gives `ofOtherVersion`, and throws if there is none.
 */
export const messageFrom =
  <T>(node: string, schema: Reader<T>, ofOtherVersion?: T) =>
  (json: unknown): T | undefined => {
    const answer = read(envelopeSchema, json);
    if (answer?.node !== node) return undefined;
    // A message cannot speak for another node.
    if (isOwnProtocol(answer.protocol)) return read(schema, { ...(answer.message as object), node });
    if (ofOtherVersion) return ofOtherVersion;
    throw new Error('it runs another version of pathprobe');
  };
