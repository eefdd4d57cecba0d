import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MOST, readAgentReport, readCluster, readReport, readSummary } from '../../src/peers/report-schema.ts';
import { clusterPage } from '../../src/views/cluster-page.ts';
import { clusterText } from '../../src/views/cluster-text.ts';
import { reportPage } from '../../src/views/report-page.ts';
import { reportText } from '../../src/views/report-text.ts';
import { agent, check, finding, HOSTILE, outageCluster, outageReport, tainted } from '../views/samples.ts';

const link = { variant: 'pod', path: 'pod', target: 'w2', ratio: 0 };
const summary = (fields = {}) => ({
  version: 1,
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
  expect(readSummary(overTheWire(summary()))).toEqual(summary());
  expect(readAgentReport(overTheWire(agent('pod')))).toEqual(agent('pod'));
  expect(readReport(overTheWire(outageReport()))).toEqual(outageReport());
  expect(readCluster(overTheWire(outageCluster()))).toEqual(outageCluster());
});

test('a newer agent is understood as far as it can be', () => {
  const read = readSummary(
    summary({
      version: 7,
      mood: 1,
      status: 'degraded',
      findings: [finding({ cause: 'solar_flare', severity: 'info', extra: {} })],
    }),
  );
  expect(read).toEqual(
    summary({ version: 7, status: 'unknown', findings: [finding({ cause: 'solar_flare', severity: 'warning' })] }),
  );
});

test('fields that the rest can do without may be absent', () => {
  expect(readSummary({ node: 'w1', status: 'ok' })).toMatchObject({ zone: '', findings: [], links: [] });
});

test('one bad entry does not lose the rest', () => {
  expect(
    readSummary(summary({ findings: [null, { cause: 5 }, finding()], links: [{ ...link, ratio: 2 }, link] })),
  ).toEqual(summary());
  expect(readAgentReport(agent('pod', { checks: [check({ sent: -1 }), check({ lastFailure: 'x' })] })).checks).toEqual([
    check(),
  ]);
});

test('text comes out plain, and everything bounded', () => {
  expect(JSON.stringify(readReport(tainted(HOSTILE).report))).not.toMatch(/\\u001b|\\n|\u202e/);
  const { findings, links } = readSummary(
    summary({
      findings: Array(5000).fill(finding({ evidence: Array(500).fill('x'.repeat(5000)) })),
      links: Array(5000).fill(link),
    }),
  );
  expect([findings.length, findings[0].evidence.length, findings[0].evidence[0].length, links.length]).toEqual([
    MOST.findings,
    MOST.lines,
    MOST.textLength,
    MOST.links,
  ]);
});

test.each([null, 5, 'ok', [], {}, { kind: 'Status', status: 'Failure' }])('%j is no report', (json) => {
  for (const read of [readSummary, readAgentReport, readReport, readCluster]) expect(read(json)).toBeUndefined();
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
      const report = readReport(damage(overTheWire(outageReport()), steps, value));
      const cluster = readCluster(damage(overTheWire(outageCluster()), steps, value));
      const shown = [
        report && reportText(report) + reportPage(report),
        cluster && clusterText(cluster) + clusterPage(cluster),
      ].join();
      expect(shown).not.toMatch(/NaN|undefined|\[object/);
    }),
    { seed: 1, numRuns: 200 },
  );
});
