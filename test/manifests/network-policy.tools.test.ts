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
