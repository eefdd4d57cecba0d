import { expect, test } from 'vitest';
import cause from '../../../src/paths/streams/causes/bulk_transfer_broken.ts';
import { nameCode } from '../../../src/peers/note.ts';
import { evidenceOf, failingWith, faultAt, podEcho, said } from '../builders.ts';

const bulk = (reason) => podEcho('w2', failingWith(reason), { path: 'bulk', target: 'pod/w2' });
const claimedBy = (...nodes) =>
  evidenceOf([], { claims: nodes.map((node) => ({ node, causeCode: nameCode(cause.name) })) });

test('one failing peer is the link, until that peer or several nodes claim the fault', () => {
  const fault = faultAt('link w1 w2', bulk('no_reply'));
  expect(said(cause, fault, claimedBy())).toMatchObject({ about: 'critical link w1,w2', holdMs: 120_000 });
  expect(said(cause, fault, claimedBy('w2')).about).toBe('critical node w2');
  expect(said(cause, fault, claimedBy('w2', 'w3')).about).toBe('critical cluster cluster');
});

test('a stall points to offload, and a reset to connection tracking', () => {
  expect(said(cause, faultAt('node w1', bulk('no_reply'))).summary).toMatch(/pods of w1 stall.*offload/);
  expect(said(cause, faultAt('node w1', bulk('reset'))).summary).toMatch(/are reset.*connection tracking/);
});
