import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { AUTOPILOT, chartObjects, OPENSHIFT } from './helm.ts';

const specOf = (objects, variant: string) => objects[`DaemonSet/pathprobe-${variant}`].spec.template.spec;
const settingsOf = (objects) => parse(objects['ConfigMap/pathprobe'].data['settings.yaml']);
const SCC = 'SecurityContextConstraints/pathprobe-host';
const usableSccs = (objects) =>
  objects['Role/pathprobe'].rules
    .filter(({ verbs }) => verbs.includes('use'))
    .flatMap(({ resourceNames }) => resourceNames);

describe('OpenShift', () => {
  const objects = chartObjects({ token: { secretName: 'key' } }, OPENSHIFT);

  test('no pod fixes a uid or a group, or asks for a capability', () => {
    for (const spec of [specOf(objects, 'host'), specOf(objects, 'pod'), objects['Pod/pathprobe-test'].spec]) {
      expect(spec.securityContext).toEqual({ runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } });
      expect(spec.containers[0].securityContext.capabilities).toEqual({ drop: ['ALL'] });
      expect(spec.containers[0].env.map(({ name }) => name)).not.toContain('PATHPROBE_RUN_AS');
    }
    expect(settingsOf(objects).icmp).toBe(false);
  });

  test("the SCC allows the host's network and no more, and only the agents are given it", () => {
    const allowed = Object.keys(objects[SCC]).filter((key) => objects[SCC][key] === true);
    expect(allowed).toEqual(['allowHostNetwork', 'allowHostPorts']);
    expect(objects[SCC].priority).toBe(0);
    for (const key of ['users', 'groups']) expect(objects[SCC]).not.toHaveProperty(key);
    expect(usableSccs(objects)).toEqual(['pathprobe-host']);
  });

  test("the SCC allows the pods' volumes, but never a host path", () => {
    const extraVolumes = [
      { name: 'scratch', emptyDir: {} },
      { name: 'root', hostPath: { path: '/' } },
    ];
    const { volumes } = chartObjects({ extraVolumes }, OPENSHIFT)[SCC];
    expect(volumes).toEqual(['configMap', 'emptyDir', 'projected', 'secret']);
  });

  test('it can be forced either way', () => {
    expect(chartObjects({ openshift: { enabled: true } })).toEqual(chartObjects({}, OPENSHIFT));
    expect(chartObjects({ openshift: { enabled: false } }, OPENSHIFT)).toEqual(chartObjects());
    expect(chartObjects()[SCC]).toBeUndefined();
  });

  test.each([
    [{ openshift: { existingScc: 'hostnetwork-v2' } }, ['hostnetwork-v2']],
    [{ host: { enabled: false } }, []],
  ])('%j creates no SCC, and uses %j', (values, names) => {
    const without = chartObjects(values, OPENSHIFT);
    expect(Object.keys(without).filter((name) => name.startsWith('Security'))).toEqual([]);
    expect(usableSccs(without)).toEqual(names);
  });
});

test('GKE Autopilot gets the pod variant, with no affinity key that it refuses and no capability', () => {
  const objects = chartObjects({}, AUTOPILOT);
  expect(objects['DaemonSet/pathprobe-host']).toBeUndefined();
  for (const spec of [specOf(objects, 'pod'), objects['Pod/pathprobe-test'].spec]) {
    expect(JSON.stringify(spec.affinity).match(/(?<="key":")[^"]+/g)).toEqual(['kubernetes.io/os']);
    expect(spec.nodeSelector).toEqual({ 'kubernetes.io/os': 'linux' });
    const { securityContext, resources } = spec.containers[0];
    expect(securityContext.capabilities).toEqual({ drop: ['ALL'] });
    expect(resources.requests.memory).toBe(resources.limits.memory);
  }
  expect(JSON.stringify(specOf(chartObjects(), 'pod').affinity)).toContain('virtual-kubelet');
});

describe('tolerations', () => {
  const defaults = chartObjects();

  function variantsOn(objects, taint: string) {
    const [key, effect] = taint.split(':');
    const tolerates = (given) =>
      given.operator === 'Exists' && (given.key ?? key) === key && (given.effect ?? effect) === effect;
    return ['host', 'pod'].filter((variant) => specOf(objects, variant).tolerations?.some(tolerates));
  }

  test.each([
    ['node.cilium.io/agent-not-ready:NoExecute', ['host']],
    ['dedicated:NoExecute', ['host']],
    ['dedicated:NoSchedule', ['host', 'pod']],
    ['node-role.kubernetes.io/control-plane:NoSchedule', ['host', 'pod']],
    ['node-role.kubernetes.io/etcd:NoExecute', ['host', 'pod']],
    ['CriticalAddonsOnly:NoExecute', ['host', 'pod']],
    ['node.kubernetes.io/unreachable:NoExecute', ['host', 'pod']],
  ])('a node with %s runs %j', (taint, variants) => expect(variantsOn(defaults, taint)).toEqual(variants));

  test('more can be added', () => {
    const objects = chartObjects({ pod: { extraTolerations: [{ key: 'dedicated', operator: 'Exists' }] } });
    expect(variantsOn(objects, 'dedicated:NoExecute')).toEqual(['host', 'pod']);
    expect(variantsOn(objects, 'other:NoSchedule')).toEqual(['host', 'pod']);
    expect(variantsOn(objects, 'node.cilium.io/agent-not-ready:NoExecute')).toEqual(['host']);
  });

  test.each([[[{ operator: 'Exists' }]], [[{ key: 'gpu', value: 'yes' }]], [[]], [null]])(
    "a user's own %j are all that either variant gets",
    (tolerations) => {
      const objects = chartObjects({ tolerations });
      for (const variant of ['host', 'pod'])
        expect(specOf(objects, variant).tolerations ?? []).toEqual(tolerations ?? []);
    },
  );
});

test('a null in place of an optional value means its default', () => {
  const values = {
    openshift: null,
    host: { extraTolerations: null },
    pod: { extraTolerations: null },
    networkPolicy: { enabled: true, allowChecks: null },
    settings: { services: ['shop/cart:80'] },
  };
  const complete = { networkPolicy: { enabled: true }, settings: values.settings };
  expect(chartObjects(values)).toEqual(chartObjects(complete));
  expect(chartObjects(values, OPENSHIFT)).toEqual(chartObjects(complete, OPENSHIFT));
});
