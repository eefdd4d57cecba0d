// How an agent, or a user with rights in its namespace, proves that to another agent. The key itself is never sent.
import { createHmac } from 'node:crypto';
import * as v from 'valibot';
import type { Identity } from '../model/check.ts';
import { read } from '../model/schema-parts.ts';
import { unlessThrown } from '../util/errors.ts';
import { addressBytes } from './ip.ts';

export const SIGNATURE_HEADER = 'x-pathprobe-signature';
/** For `kubectl get --raw`, which can set no header. */
export const SIGNATURE_PARAMETER = 'signature';
/** In an answer: what to sign in place of the time, since the two clocks differ. */
export const CHALLENGE_HEADER = 'x-pathprobe-challenge';
export const ECHO_PASS_BYTES = 16;

const REREAD_MS = 30_000;

const claimsSchema = v.object({ 'kubernetes.io': v.object({ serviceaccount: v.object({ uid: v.string() }) }) });

/** Each pod has its own token, but all name the same ServiceAccount's UID. A token of another kind is the key itself. */
export function keyIn(token: string): string {
  const payload = Buffer.from(token.split('.')[1] ?? '', 'base64url').toString();
  const claims = unlessThrown((): unknown => JSON.parse(payload));
  return read(claimsSchema, claims)?.['kubernetes.io'].serviceaccount.uid ?? token;
}

/** Follows the token, whose file need not be read for every probe. */
export function keyFrom(token: () => string | undefined): () => string | undefined {
  let key: string | undefined;
  let readAt = 0;
  return () => {
    if (key !== undefined && performance.now() - readAt < REREAD_MS) return key;
    const latest = token();
    [key, readAt] = [latest && keyIn(latest), performance.now()];
    return key;
  };
}

const mac = (key: string, ...parts: string[]): Buffer => createHmac('sha256', key).update(parts.join('\n')).digest();

/** Good for one route at one address, and only while that agent accepts the stamp: a time in seconds, or its challenge. */
export function signRequest(
  key: string,
  address: string,
  url: string,
  stamp = String(Math.round(Date.now() / 1000)),
): string {
  const [path = ''] = url.split('?');
  const recipient = addressBytes(address)?.toString('hex') ?? '';
  return `${stamp}.${mac(key, 'http', recipient, path, stamp).toString('base64url')}`;
}

/** A short code for a text, which says nothing to whoever lacks the key. */
export const opaque = (key: string, text: string): string => mac(key, 'code', text).toString('base64url', 0, 3);

/** Every echo needs one. Each lasts as long as the check that expects that identity. */
const passes = new WeakMap<Identity, { key: string; pass: Buffer }>();

/** Good for echoes from one agent. It has no time, since a wrong clock must not look like a broken network. */
export function echoPass(key: string | undefined, identity: Identity): Buffer | undefined {
  if (key === undefined) return undefined;
  const known = passes.get(identity);
  if (known?.key === key) return known.pass;
  const pass = mac(key, 'echo', identity.node, identity.variant).subarray(0, ECHO_PASS_BYTES);
  passes.set(identity, { key, pass });
  return pass;
}
