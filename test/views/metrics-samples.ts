import { CHECK_BUCKETS, durationHistogram } from '../../src/model/metrics.ts';
import { metricsState as plainState } from './samples.ts';

const durations = durationHistogram(CHECK_BUCKETS);
for (const seconds of [0.02, 2]) durations.observe(seconds);
const summary = 'DNS replica coredns-1 on w2 is Ready but does not answer properly.';

/** With a series of every metric. */
export const metricsState = (fields = {}) =>
  plainState({
    handshakes: [{ kind: 'connect', result: 'lost', count: 3 }],
    zones: [{ path: 'pod', family: 'ipv4', zone: 'b', sent: 8, failed: 1 }],
    checks: [{ path: 'custom', family: 'ipv4', check: 'db', sent: 3, failed: 1, durations }],
    checkLabels: new Map([['db', { team: 'payments' }]]),
    findings: [
      {
        cause: 'dns_replica_failing',
        subject: 'coredns-1',
        node: 'w2',
        severity: 'critical',
        summary,
        policies: ['shop/guard'],
      },
    ],
    ...fields,
  });

export const NOTHING_YET = {
  paths: [],
  targets: [],
  errors: [],
  watchedPaths: [],
  handshakes: [],
  zones: [],
  checks: [],
  findings: [],
  certificateExpiry: undefined,
};
