import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { LIVE_KEYS } from '../../src/config/live-settings.ts';
import { loadSettings } from '../support/settings.ts';
import { sample, scratchFiles } from '../config/scratch.ts';
import { AUTOPILOT, chartObjects, helmTemplate, inRepo, OPENSHIFT, renderedFiles, repoText } from './helm.ts';

const write = scratchFiles();
const template = (objects, variant: string) => objects[`DaemonSet/pathprobe-${variant}`].spec.template;
const defaults = chartObjects();

const FIELDS = {
  'spec.nodeName': 'n1',
  'status.hostIPs': '10.0.0.1,fd00::1',
  'status.podIPs': '10.1.0.2',
  'metadata.name': 'p1',
  'metadata.namespace': 'ns',
};

/** What the agent would make of a pod's variables and mounted settings. */
function settingsOf(objects, podSpec) {
  const env = Object.fromEntries(
    podSpec.containers[0].env.map(({ name, value, valueFrom }) => [
      name,
      value ?? FIELDS[valueFrom.fieldRef.fieldPath],
    ]),
  );
  const { data } = objects[`ConfigMap/${podSpec.volumes[0].configMap.name}`];
  expect(env.PATHPROBE_CONFIG).toBe(`${podSpec.containers[0].volumeMounts[0].mountPath}/settings.yaml`);
  return loadSettings([], { ...env, PATHPROBE_CONFIG: write('settings.yaml', data['settings.yaml']) });
}

const selects = (selector: object, labels: object) =>
  Object.entries(selector).every(([key, value]) => labels[key] === value);

test('the rendered files are current: run `npm run manifests`', () => {
  for (const [path, text] of Object.entries(renderedFiles())) expect(repoText(path), path).toBe(text);
});

test('helm lint passes', () => {
  expect(execFileSync('helm', ['lint', '--strict', inRepo('manifests/chart')], { encoding: 'utf8' })).toContain(
    '0 chart(s) failed',
  );
});

describe('defaults', () => {
  test.each(['host', 'pod'])('the %s agent knows who it is, and gives up root', (variant) => {
    const { spec } = template(defaults, variant);
    expect(settingsOf(defaults, spec)).toEqual({
      ...loadSettings([], {}),
      variant,
      nodeName: 'n1',
      nodeIps: ['10.0.0.1', 'fd00::1'],
      podIps: ['10.1.0.2'],
      podName: 'p1',
      namespace: 'ns',
      runAs: { uid: 65_532, gid: 65_532 },
    });
    expect(spec.containers[0].securityContext.capabilities).toEqual({
      drop: ['ALL'],
      add: ['NET_RAW', 'SETUID', 'SETGID'],
    });
    expect(spec.hostNetwork ?? false).toBe(variant === 'host');
  });

  test('each Service selects one variant, and never the test pod', () => {
    const pods = {
      host: template(defaults, 'host'),
      pod: template(defaults, 'pod'),
      test: defaults['Pod/pathprobe-test'],
    };
    const selected = (name: string) =>
      Object.keys(pods).filter((pod) => selects(defaults[`Service/${name}`].spec.selector, pods[pod].metadata.labels));
    expect(['pathprobe-host', 'pathprobe-pod', 'pathprobe'].map(selected)).toEqual([['host'], ['pod'], ['pod']]);
    expect(settingsOf(defaults, pods.test.spec)).toEqual(settingsOf(defaults, pods.pod.spec));
  });

  test('RBAC writes Events, and a Node condition only when asked to', () => {
    const written = (objects) =>
      [...objects['ClusterRole/pathprobe'].rules, ...objects['Role/pathprobe'].rules]
        .filter(({ verbs }) => verbs.some((verb) => !['get', 'list', 'watch'].includes(verb)))
        .flatMap(({ resources }) => resources);
    expect(written(defaults)).toEqual(['events', 'services/status', 'events']);
    expect(written(chartObjects({ settings: { nodeCondition: true } }))).toEqual([
      'events',
      'nodes/status',
      'services/status',
      'events',
      'leases',
    ]);
  });

  test.each([
    [{ settings: { annotations: false } }, [], ['default', 'kube-system', 'pathprobe']],
    [{}, [], ['*', 'default', 'kube-system', 'pathprobe']],
    [{}, [AUTOPILOT], ['*', 'default', 'pathprobe']],
    [{}, [OPENSHIFT], ['*', 'default', 'pathprobe']],
    [{ settings: { dnsNamespace: 'not-yet-there' } }, [], ['*', 'default', 'pathprobe']],
    [{ rbac: { eventNamespaces: [] } }, [], ['pathprobe']],
    [{ settings: { events: false } }, [], []],
  ])('with %j %j, Events may be written only in %j', (values, flags, namespaces) => {
    const writes = ({ resources, verbs }) => resources.includes('events') && verbs.includes('create');
    const roles = Object.values(chartObjects(values, ...flags)).filter(({ rules }) => rules?.some(writes));
    expect(roles.map(({ metadata }) => metadata.namespace ?? '*').sort()).toEqual(namespaces);
  });

  test('without Events and its own Service, RBAC only reads', () => {
    const objects = chartObjects({ settings: { events: false, ownService: false } });
    const { rules } = objects['ClusterRole/pathprobe'];
    expect(new Set([...rules, ...objects['Role/pathprobe'].rules].flatMap(({ verbs }) => verbs))).toEqual(
      new Set(['get', 'list', 'watch']),
    );
    expect(rules.flatMap(({ resources }) => resources)).toEqual([
      'nodes',
      'endpointslices',
      'services',
      'events',
      'mutatingwebhookconfigurations',
      'validatingwebhookconfigurations',
      'apiservices',
      'networkpolicies',
      'pods',
      'ipaddresses',
      'namespaces',
      'namespaces',
      'ingresses',
      'httproutes',
      'gateways',
      'daemonsets',
    ]);
    expect(objects['Role/pathprobe'].rules.flatMap(({ resources }) => resources)).toEqual([
      'pods',
      'networkpolicies',
      'pods/log',
    ]);
  });

  test('one value withdraws Pods and NetworkPolicies outside its own namespace', () => {
    const objects = chartObjects({ rbac: { readWorkloads: false } });
    const resourcesOf = (all) => all['ClusterRole/pathprobe'].rules.flatMap(({ resources }) => resources);
    expect(resourcesOf(defaults).filter((one) => !resourcesOf(objects).includes(one))).toEqual([
      'networkpolicies',
      'pods',
    ]);
    expect(objects['Role/pathprobe']).toEqual(defaults['Role/pathprobe']);
  });

  test('no mesh sees the Services, and no proxy the headless ones', () => {
    for (const { metadata, spec } of Object.values(defaults).filter(({ kind }) => kind === 'Service')) {
      expect(metadata.annotations).toEqual({ 'networking.istio.io/exportTo': '~' });
      expect('service.kubernetes.io/service-proxy-name' in metadata.labels).toBe(spec.clusterIP === 'None');
    }
  });

  test('the right to evict comes only with the policy that narrows it', () => {
    const parts = (objects) => Object.keys(objects).filter((key) => key.endsWith('-own-eviction'));
    expect(parts(defaults)).toHaveLength(4);
    expect(parts(chartObjects({}, '--kube-version=1.29.0'))).toEqual([]);
  });

  test('a pause neither makes an agent unready nor restarts it', () => {
    const { readinessProbe, livenessProbe } = template(defaults, 'pod').spec.containers[0];
    const patience = ({ periodSeconds, failureThreshold }) => periodSeconds * (failureThreshold - 1);
    expect(patience(readinessProbe)).toBeGreaterThan(15);
    expect(patience(livenessProbe)).toBeGreaterThan(60);
  });

  test('a dead node leaves room to roll, from three nodes up', () => {
    const percent = parseInt(defaults['DaemonSet/pathprobe-pod'].spec.updateStrategy.rollingUpdate.maxUnavailable);
    expect(Math.ceil((3 * percent) / 100)).toBe(2);
  });
});

describe('values', () => {
  test('settings reach the agent unchanged, and a change restarts it', () => {
    const settings = {
      ...parse(sample('settings.yaml')),
      version: undefined,
      nodeName: undefined,
      nodeIps: undefined,
      dnsBudget: 1_000_000,
    };
    const objects = chartObjects({ settings });
    const direct = loadSettings(['--config', write('direct.json', JSON.stringify(settings))], {});
    const { spec, metadata } = template(objects, 'host');
    expect(direct).toMatchObject(
      Object.fromEntries(Object.entries(settingsOf(objects, spec)).filter(([key]) => settings[key] !== undefined)),
    );
    expect(metadata.annotations['checksum/settings']).not.toBe(
      template(defaults, 'host').metadata.annotations['checksum/settings'],
    );
  });

  test('a change to what the agents pick up as they run leaves the pods alone', () => {
    const settings = {
      custom: [{ name: 'a', type: 'https', url: 'https://a.example', caFile: 'ca.pem' }],
      services: ['shop/cart:http'],
      dnsNames: ['a.example'],
      disable: ['mtu'],
      commands: 'ssh',
      debugImage: 'r.example/tools',
    };
    expect(Object.keys(settings)).toEqual(LIVE_KEYS);
    const objects = chartObjects({ settings, caFiles: { 'ca.pem': '-----BEGIN CERTIFICATE-----' } });
    for (const variant of ['host', 'pod']) expect(template(objects, variant)).toEqual(template(defaults, variant));
    expect(parse(objects['ConfigMap/pathprobe'].data['settings.yaml'])).toMatchObject(settings);
    // A file that is mounted by subPath is never updated.
    expect(template(objects, 'pod').spec.containers[0].volumeMounts[0].subPath).toBeUndefined();
  });

  test('switching the path `workloads` restarts the agents, which can open a packet socket only as they start', () => {
    const checksum = (objects) => template(objects, 'host').metadata.annotations['checksum/settings'];
    expect(checksum(chartObjects({ settings: { disable: ['mtu', 'workloads'] } }))).not.toBe(checksum(defaults));
  });

  test('without ICMP and the host variant, the pods meet `restricted`', () => {
    const objects = chartObjects({ createNamespace: true, settings: { icmp: false }, host: { enabled: false } });
    expect(objects['Namespace/pathprobe'].metadata.labels['pod-security.kubernetes.io/enforce']).toBe('restricted');
    for (const { spec } of [template(objects, 'pod'), objects['Pod/pathprobe-test']]) {
      expect(spec.securityContext).toMatchObject({
        runAsNonRoot: true,
        runAsUser: 65_532,
        seccompProfile: { type: 'RuntimeDefault' },
      });
      expect(spec.containers[0].securityContext).toEqual({
        allowPrivilegeEscalation: false,
        readOnlyRootFilesystem: true,
        capabilities: { drop: ['ALL'] },
      });
      expect(settingsOf(objects, spec)).toMatchObject({ icmp: false, runAs: undefined });
    }
  });

  test.each([{ pod: { enabled: false } }, { settings: { ownService: false } }])(
    '%j removes the ClusterIP Service and its probes',
    (values) => {
      const objects = chartObjects(values);
      expect(objects['Service/pathprobe']).toBeUndefined();
      expect(settingsOf(objects, template(objects, 'host').spec).ownService).toBe(false);
    },
  );

  test('the token reaches the agents and the PodMonitor', () => {
    const objects = chartObjects({ token: { secretName: 'key' }, podMonitor: { enabled: true } });
    const { spec } = template(objects, 'pod');
    expect(settingsOf(objects, spec).tokenFile).toBe(
      `${spec.containers[0].volumeMounts[1].mountPath}/${spec.volumes[1].secret.items[0].path}`,
    );
    expect(objects['PodMonitor/pathprobe'].spec.podMetricsEndpoints[0].authorization.credentials).toEqual({
      name: 'key',
      key: 'token',
    });
  });

  test('other ports reach the Services, the annotations and the NetworkPolicy', () => {
    const settings = {
      httpPort: 8001,
      echoPort: 8002,
      hairpinPort: 8003,
      apiPort: 6443,
      apiLoadBalancer: '[fd00::1]:8004',
    };
    const extra = { ports: [{ port: 5432 }] };
    const from = [{ ipBlock: { cidr: '10.0.0.0/8' } }];
    const objects = chartObjects({
      settings,
      scrapeAnnotations: true,
      networkPolicy: { enabled: true, from, extraEgress: [extra] },
    });
    const { ingress, egress, podSelector } = objects['NetworkPolicy/pathprobe'].spec;
    const ports = (rule) => rule.ports.map(({ port }) => port);
    expect(ports(objects['Service/pathprobe-host'].spec)).toEqual([8001, 8002]);
    expect(template(objects, 'pod').metadata.annotations['prometheus.io/port']).toBe('8001');
    expect(ingress).toMatchObject([
      { ports: [{ port: 8001 }, { port: 8002 }, { port: 8002, protocol: 'UDP' }], from: [expect.anything(), ...from] },
    ]);
    expect(ports(egress[0])).toEqual(expect.arrayContaining([53, 443, 6443, 8001, 8002, 8003, 8004]));
    expect(egress[1]).toEqual(extra);
    expect(podSelector.matchExpressions[0].values).toContain(
      objects['Pod/pathprobe-test'].metadata.labels['app.kubernetes.io/name'],
    );
  });

  test('the rules and the dashboard are those of the plain files', () => {
    const objects = chartObjects({
      prometheusRule: { enabled: true, runbookBaseUrl: 'https://git.example/p/' },
      dashboard: { enabled: true },
    });
    const linked = repoText('manifests/alerts.yaml').replaceAll('runbook_url: ', 'runbook_url: https://git.example/p/');
    expect(objects['PrometheusRule/pathprobe'].spec).toEqual(parse(linked));
    expect(JSON.parse(objects['ConfigMap/pathprobe-dashboard'].data['pathprobe.json'])).toEqual(
      JSON.parse(repoText('manifests/dashboard.json')),
    );
  });

  test('the usual values', () => {
    const pem = '-----BEGIN CERTIFICATE-----\nAA\n-----END CERTIFICATE-----\n';
    const objects = chartObjects(
      {
        name: 'net',
        image: { repository: 'r.example/p', tag: 7 },
        imagePullSecrets: [{ name: 'pull' }],
        priorityClassName: 'high',
        labels: { team: 'x' },
        podLabels: { 'app.kubernetes.io/name': 'ignored' },
        nodeSelector: { pool: 'a' },
        caFiles: { 'ca.pem': pem },
        host: { resources: { limits: { memory: '1Gi' } } },
        serviceAccount: { name: 'mine' },
      },
      '--namespace=other',
    );
    const { spec, metadata } = objects['DaemonSet/net-host'].spec.template;
    expect(spec).toMatchObject({
      imagePullSecrets: [{ name: 'pull' }],
      priorityClassName: 'high',
      nodeSelector: { pool: 'a', 'kubernetes.io/os': 'linux' },
      serviceAccountName: 'mine',
      containers: [{ image: 'r.example/p:7', resources: { requests: { cpu: '20m' }, limits: { memory: '1Gi' } } }],
    });
    expect(objects['DaemonSet/net-pod'].spec.template.spec.containers[0].resources.limits.memory).toBe('160Mi');
    expect(metadata.labels['app.kubernetes.io/name']).toBe('pathprobe');
    expect(settingsOf(objects, spec).name).toBe('net');
    expect(objects['ConfigMap/net'].data['ca.pem']).toBe(pem);
    expect(objects['ClusterRoleBinding/net-other'].subjects).toEqual([
      { kind: 'ServiceAccount', name: 'mine', namespace: 'other' },
    ]);
    for (const object of Object.values(objects)) expect(object.metadata.labels.team).toBe('x');
  });

  test.each(['default', 'kube-system', 'openshift-monitoring'])('the namespace %s is never relabelled', (name) => {
    expect(chartObjects({ createNamespace: true }, `--namespace=${name}`)[`Namespace/${name}`]).toBeUndefined();
  });

  test('`acknowledge` and `disable` reach the settings file', () => {
    const settings = { acknowledge: ['node_ip/udp'], disable: ['service_hairpin/ipv6'] };
    expect(parse(chartObjects({ settings })['ConfigMap/pathprobe'].data['settings.yaml'])).toMatchObject(settings);
  });

  test('an older cluster gets the one node address that it has', () => {
    expect(helmTemplate({}, '--kube-version=1.27.0')).toContain('fieldPath: status.hostIP\n');
  });

  test.each([
    [{ imagee: {} }, /imagee/],
    [{ settings: { interval: 5 } }, /interval/],
    [{ tolerations: 'all' }, /tolerations/],
    [{ openshift: { enabled: 'yes' } }, /openshift/],
    [{ settings: { variant: 'pod' } }, /variant/],
    [{ host: { enabled: false }, pod: { enabled: false } }, /at least one/],
  ])('%j is refused', (values, message) => expect(() => helmTemplate(values)).toThrow(message));
});
