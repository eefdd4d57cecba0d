import { expect, test } from 'vitest';
import cause from '../../../src/causes/unexplained.ts';
import { Explainer } from '../../../src/engine/explain/explain.ts';
import { apiVip, DOWN, evidenceOf, faultAt, nameserver, said } from '../builders.ts';
import { REGISTRY } from '../../../src/registry.ts';

const fault = faultAt('path w1', [apiVip(DOWN), nameserver(DOWN)]);

test('names this node and the paths that fail', () => {
  const { about, summary, next } = said(cause, fault);
  expect(about).toBe('critical node w1');
  expect(summary).toMatch(/service_vip.*dns keep failing from w1/);
  expect(next).toContain('kubectl pathprobe status');
});

test('waits longer when only some probes fail', () => {
  expect(said(cause, { ...fault, partial: true }).holdMs).toBeGreaterThan(said(cause, fault).holdMs!);
});

test('gives way to any other cause', () => {
  const explainer = new Explainer([cause, ...REGISTRY.causes.filter((other) => other !== cause)], evidenceOf());
  expect(explainer.explain(fault)?.cause).toBe(cause);
  expect(explainer.explain(faultAt('proxy w1', fault.failing))?.cause.name).toBe('service_proxy_broken');
});
