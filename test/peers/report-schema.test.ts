import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  REPORT_LIMITS,
  agentReportSchema,
  clusterSchema,
  reportSchema,
  summarySchema,
} from '../../src/model/report.ts';
import { read } from '../../src/model/schema-parts.ts';
import { clusterPage } from '../../src/views/cluster-page.ts';
import { clusterText } from '../../src/views/cluster-text.ts';
import { reportPage } from '../../src/views/report-page.ts';
import { reportText } from '../../src/views/report-text.ts';
import { agent, check, finding, HOSTILE, outageCluster, outageReport, tainted } from '../views/samples.ts';

const link = { variant: 'pod', path: 'pod', target: 'w2', ratio: 0 };
const summary = (fields = {}) => ({
  node: 'w1',
  zone: 'a',
  status: 'failing',
  settled: true,
  findings: [finding()],
  links: [link],
  ...fields,
});
const overTheWire = (value) => JSON.parse(JSON.stringify(value));

test('what an agent writes is read back unchanged', () => {
  expect(read(summarySchema, overTheWire(summary()))).toEqual(summary());
  expect(read(agentReportSchema, overTheWire(agent('pod')))).toEqual(agent('pod'));
  expect(read(reportSchema, overTheWire(outageReport()))).toEqual(outageReport());
  expect(read(clusterSchema, overTheWire(outageCluster()))).toEqual(outageCluster());
});

test('a newer agent is understood as far as it can be', () => {
  const understood = read(
    summarySchema,
    summary({
      mood: 1,
      status: 'degraded',
      findings: [finding({ cause: 'solar_flare', severity: 'info', extra: {} })],
    }),
  );
  expect(understood).toEqual(
    summary({ status: 'unknown', findings: [finding({ cause: 'solar_flare', severity: 'warning' })] }),
  );
});

test('fields that the rest can do without may be absent', () => {
  expect(read(summarySchema, { node: 'w1', status: 'ok' })).toMatchObject({ zone: '', findings: [], links: [] });
});

test('one bad entry does not lose the rest', () => {
  expect(
    read(summarySchema, summary({ findings: [null, { cause: 5 }, finding()], links: [{ ...link, ratio: 2 }, link] })),
  ).toEqual(summary());
  expect(
    read(agentReportSchema, agent('pod', { checks: [check({ sent: -1 }), check({ lastFailure: 'x' })] })).checks,
  ).toEqual([check()]);
});

test('text comes out plain, and everything bounded', () => {
  expect(JSON.stringify(read(reportSchema, tainted(HOSTILE).report))).not.toMatch(/\\u001b|\\n|\u202e/);
  const { findings, links } = read(
    summarySchema,
    summary({
      findings: Array(5000).fill(finding({ evidence: Array(500).fill('x'.repeat(5000)) })),
      links: Array(5000).fill(link),
    }),
  );
  expect([findings.length, findings[0].evidence.length, findings[0].evidence[0].length, links.length]).toEqual([
    REPORT_LIMITS.findings,
    REPORT_LIMITS.lines,
    REPORT_LIMITS.text,
    REPORT_LIMITS.links,
  ]);
});

test.each([null, 5, 'ok', [], {}, { kind: 'Status', status: 'Failure' }])('%j is no report', (json) => {
  for (const schema of [summarySchema, agentReportSchema, reportSchema, clusterSchema])
    expect(read(schema, json)).toBeUndefined();
});

test('with any one value replaced, a document is refused or can still be shown', () => {
  const damage = (document, steps, value) => {
    const keys = Object.keys(document);
    const key = keys[steps[0] % keys.length];
    if (steps.length > 1 && document[key] && typeof document[key] === 'object')
      damage(document[key], steps.slice(1), value);
    else document[key] = value;
    return document;
  };
  fc.assert(
    fc.property(fc.array(fc.nat(), { minLength: 1, maxLength: 6 }), fc.jsonValue(), (steps, value) => {
      const report = read(reportSchema, damage(overTheWire(outageReport()), steps, value));
      const cluster = read(clusterSchema, damage(overTheWire(outageCluster()), steps, value));
      const shown = [
        report && reportText(report) + reportPage(report),
        cluster && clusterText(cluster) + clusterPage(cluster),
      ].join();
      expect(shown).not.toMatch(/NaN|undefined|\[object/);
    }),
    { seed: 1, numRuns: 200 },
  );
});
