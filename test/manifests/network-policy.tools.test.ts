import { expect, test } from 'vitest';
import { chartObjects } from './helm.ts';

const withPolicy = (values = {}, networkPolicy = {}) =>
  chartObjects({ ...values, networkPolicy: { enabled: true, ...networkPolicy } });

function matches({ matchLabels, matchExpressions }, labels) {
  for (const { operator } of matchExpressions) expect(operator).toBe('In');
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, values }) => values.includes(labels[key]))
  );
}

function selectedBy(selector, objects) {
  const pods = {
    host: objects['DaemonSet/pathprobe-host']?.spec.template,
    pod: objects['DaemonSet/pathprobe-pod']?.spec.template,
    test: objects['Pod/pathprobe-test'],
  };
  return Object.keys(pods).filter((name) => pods[name] && matches(selector, pods[name].metadata.labels));
}

test.each([
  [{}, ['pod', 'test']],
  [{ pod: { enabled: false } }, ['test']],
  [{ podLabels: { 'app.kubernetes.io/component': 'pod' } }, ['pod', 'test']],
  [{ podLabels: { 'app.kubernetes.io/component': 'host' } }, ['pod', 'test']],
  [{ labels: { 'app.kubernetes.io/component': 'test', 'app.kubernetes.io/name': 'pathprobe-test' } }, ['pod', 'test']],
])('with %j the policy selects %j, and no host-network pod', (values, expected) => {
  const objects = withPolicy(values);
  expect(selectedBy(objects['NetworkPolicy/pathprobe'].spec.podSelector, objects)).toEqual(expected);
});

test("`from` still lets all of pathprobe's own pods in", () => {
  const objects = withPolicy({}, { from: [{ ipBlock: { cidr: '10.0.0.0/8' } }] });
  const [own] = objects['NetworkPolicy/pathprobe'].spec.ingress[0].from;
  expect(selectedBy(own.podSelector, objects)).toEqual(['host', 'pod', 'test']);
});

const tcp = { name: 'db', type: 'tcp', host: 'db.shop.svc', port: 5432, mustFail: true };
const dns = { name: 'corp', type: 'dns', query: 'git.example' };
const allTcp = { ports: [{ protocol: 'TCP' }] };
const addedEgress = (settings, policy = {}) =>
  withPolicy({ settings: { annotations: false, ...settings } }, policy)['NetworkPolicy/pathprobe'].spec.egress.slice(1);

test.each([
  ['no checks', {}, []],
  ['names, which go to the nameservers', { dnsNames: ['git.example'], custom: [dns] }, []],
  ['a check of the host variant', { custom: [{ ...tcp, variant: 'host' }] }, []],
  ['annotated applications', { annotations: true }, [allTcp]],
  ['a Service', { services: ['shop/cart:80'] }, [allTcp]],
  ['a Service, as text', { services: 'shop/cart:80' }, [allTcp]],
  ['TCP and HTTP', { custom: [tcp, { name: 'web', type: 'https', url: 'https://web.example' }] }, [allTcp]],
  [
    'another DNS server',
    { custom: [{ ...dns, server: '10.0.0.2:5300' }] },
    [{ ports: [{ protocol: 'TCP' }, { protocol: 'UDP' }] }],
  ],
  ['ICMP', { custom: [tcp, { name: 'gateway', type: 'icmp', host: '10.0.0.1' }] }, [{}]],
])('egress for %s', (_, settings, rules) => expect(addedEgress(settings)).toEqual(rules));

test('narrower rules can replace that, but not beside a mustFail check', () => {
  const narrow = { allowChecks: false, extraEgress: [{ ports: [{ port: 5432 }] }] };
  expect(addedEgress({ annotations: true, custom: [{ ...tcp, mustFail: false }] }, narrow)).toEqual(narrow.extraEgress);
  expect(() => addedEgress({ custom: [tcp] }, narrow)).toThrow(/mustFail check db/);
});
