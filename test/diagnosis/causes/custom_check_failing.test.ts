import { describe, expect, test } from 'vitest';
import cause from '../../../src/paths/custom/causes/custom_check_failing.ts';
import proxyBroken from '../../../src/causes/service_proxy_broken.ts';
import { linesOf, stepLines } from '../../../src/engine/explain/conclusion.ts';
import {
  apiVip,
  check,
  declines,
  DOWN,
  evidenceOf,
  failingWith,
  faultAt,
  NOW,
  probes,
  said,
  WEB,
  webBackend,
  webVip,
} from '../builders.ts';

const db = (...more) => check({ path: 'custom', role: 'user', target: 'db', address: '10.9.0.1', port: 5432 }, ...more);

test("names the user's check, with the user's severity", () => {
  const fault = faultAt('user_target db', db(DOWN));
  const strict = evidenceOf([], { settings: { custom: [{ name: 'db', severity: 'critical' }] } });
  const { about, summary, next } = said(cause, fault, strict);
  expect(about).toBe('critical check db');
  expect(summary).toContain('Check db fails from w1: no answer in time');
  expect(next).toMatch(/debug node\/w1 .* -- sh -c 'sleep 3; nc -vz -w 2 10.9.0.1 5432'$/);
  // Only the node's other agent knows this check yet.
  expect(said(cause, fault).about).toBe('warning check db');
  const lenient = evidenceOf([], { settings: { custom: [{ name: 'db', severity: 'warning' }] } });
  expect(said(cause, fault, lenient).about).toBe('warning check db');
});

test('a check that must fail, and a ping', () => {
  expect(said(cause, faultAt('user_target db', db(failingWith('unexpected_success')))).summary).toContain('must not');
  expect(said(cause, faultAt('user_target db', db(DOWN, { port: 0, protocol: 'icmp' }))).next).toContain(
    'ping -c 3 -w 5 10.9.0.1',
  );
});

test('a Service that fails in part from a pod', () => {
  const failing = db(DOWN, { path: 'service', target: 'shop/web:80', variant: 'pod' });
  const { summary, next } = said(cause, faultAt('user_target shop/web:80', failing, { partial: true }));
  expect(summary).toContain('Service shop/web:80 fails now and then');
  expect(next).toMatch(/"nodeName":"w1".*nc -vz.*\n.*networkpolicy/);
});

test('declines a check that fails because of its node', () => {
  expect(declines(cause, faultAt('node w1', db(DOWN)))).toBe(true);
});

test("one Service that fails alone is no fault of every node's proxy", () => {
  const web = check({ path: 'service', role: 'user', target: 'shop/web:80', address: '10.3.0.9', port: 80 }, DOWN);
  expect(said(cause, faultAt('all_proxies', web)).about).toBe('warning check shop/web:80');
  expect(declines(proxyBroken, faultAt('all_proxies', web))).toBe(true);
  expect(declines(cause, faultAt('all_proxies', [web, apiVip(DOWN)]))).toBe(true);
});

test('a Service names its bad pod, or its lack of endpoints', () => {
  const bad = webBackend(0, DOWN);
  const evidence = evidenceOf([bad, webBackend(1)], { inventory: { services: [WEB] } });
  const { about, summary, next } = said(cause, faultAt('backend 10.5.0.0 shop/web:80', bad), evidence);
  expect(about).toBe('critical check shop/web:80');
  expect(summary).toMatch(/fails in part.*pod web-0 on w2\.$/);
  expect(next).toMatch(/-n shop get endpointslices .*service-name=web\n.*describe pod web-0/);
  const lenient = evidenceOf([bad], { inventory: { services: [{ ...WEB, severity: 'warning' }] } });
  expect(said(cause, faultAt('backend 10.5.0.0 shop/web:80', bad), lenient).about).toBe('warning check shop/web:80');
  const empty = evidenceOf([], { inventory: { services: [{ ...WEB, backends: [] }] } });
  expect(said(cause, faultAt('user_target shop/web:80', webVip(DOWN)), empty).summary).toContain('no ready endpoints');
});

test("a node's proxy is stale for one Service only if no untried backend could be why it fails", () => {
  const vip = webVip(DOWN);
  const fault = faultAt('service_rules w1 shop/web:80', vip, { partial: true });
  const tried = (...backends) =>
    evidenceOf([vip, ...backends.map((index) => webBackend(index))], { inventory: { services: [WEB] } });
  expect(said(proxyBroken, fault, tried(0, 1)).about).toBe('critical node w1');
  expect(declines(proxyBroken, fault, tried(0))).toBe(true);
});

test("the port and the URL are restricted even where the check's name has its host in it", () => {
  const evidence = evidenceOf([], { settings: { custom: [{ name: 'db', url: 'http://db:5432/hidden-path' }] } });
  const fault = faultAt('user_target db', db(DOWN, { address: 'db', protocol: 'http' }));
  const { next, restricted } = linesOf([], stepLines(cause.explain(fault, evidence).next, evidence), fault);
  expect(next).toEqual([expect.stringContaining('hidden-path')]);
  expect(restricted).toEqual(next);
});

test("a failing Service's finding says so when its policies may not be read", () => {
  const linesIf = (forbidden) => {
    const inventory = { services: [WEB], targetPolicies: [{ target: 'shop/web:80', readAt: 1, forbidden }] };
    return cause.explain(faultAt('user_target shop/web:80', webVip(DOWN)), evidenceOf([], { inventory })).evidence;
  };
  expect(linesIf(true).join()).toContain('NetworkPolicies');
  expect(linesIf(undefined).join()).not.toContain('NetworkPolicies');
});

test("a Service's finding belongs to its team, and a custom check's to nobody", () => {
  const services = [{ ...WEB, uid: 'u-1', labels: { team: 'payments' } }];
  const fault = faultAt('user_target shop/web:80', webVip(DOWN));
  const object = { kind: 'Service', name: 'web' };
  expect(cause.explain(fault, evidenceOf([], { inventory: { services } })).owner).toEqual({
    namespace: 'shop',
    object: { ...object, uid: 'u-1' },
    labels: { team: 'payments' },
  });
  // Only the node's other agent knows this Service yet.
  expect(cause.explain(fault, evidenceOf([])).owner).toEqual({ namespace: 'shop', object });
  expect(cause.explain(faultAt('user_target db', db(DOWN)), evidenceOf([])).owner).toBeUndefined();

  const gone = { namespace: 'shop', name: 'web', port: 80, reason: 'no_such_service', labels: { team: 'payments' } };
  const evidence = {
    ...evidenceOf([], { inventory: { unusableServices: [gone] } }),
    warnedOf: [{ reason: 'service_gone', service: 'shop/web:80', message: 'It is gone.' }],
  };
  expect(cause.withoutProbes(evidence)[0].owner).toEqual({ namespace: 'shop', object, labels: gone.labels });
});

describe("a silent Service, where a plugin's own policy may keep out the agents", () => {
  const POD = { variant: 'pod' };
  const LONG = probes(`..${'x'.repeat(28)}`);
  const about = (failing, { others = [], service = WEB, harm = undefined, hasOtherKinds = true } = {}) => {
    const inventory = { services: [service], targetPolicies: [{ target: 'shop/web:80', readAt: 1, hasOtherKinds }] };
    const readings = harm && { harmedServices: [{ subject: 'shop/web:80', harm }] };
    const fault = faultAt('user_target shop/web:80', failing, { since: NOW - 28_000 });
    return said(cause, fault, evidenceOf([failing, others].flat(), { inventory, readings }));
  };
  const on = (...nodes) => ({ ...WEB, backends: nodes.map((node, index) => ({ ...WEB.backends[index], node })) });
  const passing = probes('.'.repeat(30));

  test.each([
    ['nothing else is known', webVip(LONG), {}],
    ['only pods are kept out', webVip(LONG, POD), { others: [webBackend(0, passing)] }],
    ['the node reaches its own pod', webVip(LONG), { others: [webBackend(0, passing, { node: 'w1' })] }],
    ['its address leads to that pod by chance', webVip(probes('x.'.repeat(15))), { service: on('w1', 'w2') }],
    ['one node was slow to enforce it', webVip(LONG), { others: [webBackend(0, probes(`........${'x'.repeat(22)}`))] }],
    ['one node was quick to lift it', webVip(LONG), { others: [webBackend(0, probes(`${'x'.repeat(25)}.....`))] }],
  ])('is a warning that states its doubt if %s', (_, failing, more) =>
    expect(about(failing, more)).toMatchObject({
      about: 'warning check shop/web:80',
      summary: expect.stringContaining('may keep out only the agents'),
    }),
  );

  test.each([
    ['the cluster has no such kind', webVip(LONG), { hasOtherKinds: false }],
    ['it refuses', webVip(failingWith('refused')), {}],
    ['no pod is Ready', webVip(LONG), { service: on() }],
    ['another of its pods lets the agent in', webBackend(0, LONG), { others: [webBackend(1, passing)] }],
    ['its pod is silent to its own node', webBackend(0, LONG, { node: 'w1' }), {}],
    ['the workloads fail too', webVip(LONG), { harm: 'clients_fail' }],
    ['the connects get to a pod', webVip(LONG), { harm: 'pod_is_silent' }],
  ])('pages if %s', (_, failing, more) => expect(about(failing, more).about).toBe('critical check shop/web:80'));
});
