import { expect, test } from 'vitest';
import cause from '../../../src/paths/api/causes/hairpin_redirect_missing.ts';
import { apiServer, declines, DOWN, evidenceOf, failingWith, faultAt, said } from '../builders.ts';

const redirect = (node, ...more) => apiServer(node, { role: 'redirect', target: `${node}:8443`, port: 8443 }, ...more);
const failing = redirect('cp2', failingWith('refused'));
const fault = faultAt('redirect cp2', failing);

test('names the node, and gives the rule with the port of its API server', () => {
  const { about, summary, evidence, next } = said(
    cause,
    fault,
    evidenceOf([failing, redirect('cp1'), apiServer('cp2')]),
  );
  expect(about).toBe('critical node cp2');
  expect(summary).toContain('Port 8443 on cp2');
  expect(evidence).toMatch(/cp1:8443.*passed/);
  expect(next).toMatch(/-A PREROUTING -d 10.1.0.2 .*--dport 8443 .*--to-port 6443/);
});

test("asks for a rule in OUTPUT when only the node's own traffic fails", () => {
  const own = redirect('w1', DOWN, { path: 'hairpin' });
  const { summary, next } = said(cause, faultAt('redirect w1', own), evidenceOf([own, redirect('cp1')]));
  expect(summary).toContain('its own port 8443');
  expect(next).toContain('-A OUTPUT');
});

test('a redirect that is gone everywhere is harmless, unless the user demands it', () => {
  expect(cause.explain(fault, evidenceOf([failing, redirect('cp1', DOWN)]))).toBe('harmless');
  expect(said(cause, fault, evidenceOf([failing], { settings: { hairpin: 'on' } })).about).toBe('critical node cp2');
});

test('declines a server that is down', () => expect(declines(cause, faultAt('api_server cp2', failing))).toBe(true));

test("waits for the other nodes' redirects to go too, unless this node's still works from outside", () => {
  const own = redirect('w1', DOWN, { path: 'hairpin' });
  const holdBeside = (other) => said(cause, faultAt('redirect w1', own), evidenceOf([own, other])).holdMs;
  expect(holdBeside(redirect('cp1'))).toBe(2500);
  expect(holdBeside(redirect('w1', { path: 'hairpin', variant: 'pod' }))).toBeUndefined();
});
