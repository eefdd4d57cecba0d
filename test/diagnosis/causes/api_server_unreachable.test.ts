import { expect, test } from 'vitest';
import cause from '../../../src/paths/api/causes/api_server_unreachable.ts';
import { FAILURE } from '../../../src/engine/localise/failure-kinds.ts';
import { apiServer, apiVip, declines, DOWN, evidenceOf, failingWith, faultAt, nodeEcho, said } from '../builders.ts';

const silent = apiServer('cp2', DOWN);

test('names a server that drops connects', () => {
  const { about, summary, next } = said(cause, faultAt('api_server cp2', silent));
  expect(about).toBe('critical node cp2');
  expect(summary).toContain('does not answer:');
  expect(next).toMatch(/cp2 .*ss -ltn sport = :6443/);
  expect(said(cause, faultAt('api_server cp2', silent, { partial: true })).summary).toContain('every connect');
});

test('a server that refuses is a warning only while there are others and the VIP works', () => {
  const refusing = apiServer('cp2', failingWith('refused'));
  const beside = (...others) => said(cause, faultAt('api_server cp2', refusing), evidenceOf([refusing, ...others]));
  expect(beside(apiServer('cp1'), apiVip())).toMatchObject({
    about: 'warning node cp2',
    summary: expect.stringContaining('refuses connections'),
  });
  expect(beside(apiVip()).about).toBe('critical node cp2');
  expect(beside(apiServer('cp1'), apiVip(DOWN), apiVip(DOWN, { variant: 'pod' })).about).toBe('critical node cp2');
});

test.each([
  ['api_server_access w1 cp2', 'the API server at cp2:6443'],
  ['api_access w1', 'the API servers'],
])('names the barred node, and not the server, for %s', (place, words) => {
  const evidence = evidenceOf([silent, apiServer('cp2', { source: 'w3' })]);
  const answer = said(cause, faultAt(place, silent), evidence);
  expect(answer.about).toBe('critical node w1');
  expect(answer.summary).toContain(`cannot connect to ${words}`);
  expect(answer.evidence).toContain('works from w3');
  expect(answer.next).toMatch(/w1 .*iptables-save .*OUTPUT.*nft list ruleset/);
});

test('declines what hits only pods, and a server that answers badly', () => {
  expect(declines(cause, faultAt('api_access w1', silent, { scope: ['fromPod'] }))).toBe(true);
  expect(declines(cause, faultAt('api_server cp2', silent, { failureKinds: FAILURE.serverError }))).toBe(true);
});

test('a balancer that loses only the connects of its own backends is not blamed at once', () => {
  const holdOn = (node, confirmedBy) => {
    const fault = faultAt('balancer 10.9.0.1:443', apiServer('cp2', DOWN), { partial: true, confirmedBy });
    return said(cause, fault, evidenceOf(fault.failing, { inventory: { node } })).holdMs;
  };
  expect(holdOn('cp1', ['cp2'])).toBe(30_000);
  expect(holdOn('cp1', ['cp2', 'w1'])).toBeUndefined();
  expect(holdOn('w1', [])).toBeUndefined();
});

test("an API server's node that has only lost its echoes still has the API tried from the barred node", () => {
  const echo = nodeEcho('w2', DOWN);
  const [first] = cause.explain(faultAt('api_access w2', echo), evidenceOf([echo, apiVip()])).next;
  expect(first).toMatchObject({
    line: expect.stringContaining('https://10.3.0.1:443/readyz'),
    place: { network: 'host', node: 'w2' },
  });
});
