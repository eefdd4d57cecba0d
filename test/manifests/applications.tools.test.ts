// The reads that find applications, against a real API server and with the rights that the chart gives.
import { expect, onTestFinished, test } from 'vitest';
import { BALANCER, ingress, namespace, pod, serviceOf, sliceOf } from '../discovery/shop.ts';
import { startApiServer } from './api-server.ts';
import { chartObjects } from './helm.ts';

const VERSIONS = { Ingress: 'networking.k8s.io/v1', EndpointSlice: 'discovery.k8s.io/v1' };

function application(home: string, name: string, number: number, spec = {}) {
  const address = `10.244.0.${number}`;
  const one = pod(home, `${name}-a`, address);
  Object.assign(one.spec.containers[0], { name: 'main', image: 'none' });
  const clusterIP = `10.96.0.${number}`;
  return [
    { kind: 'ServiceAccount', metadata: { namespace: home, name: 'default' } },
    one,
    serviceOf(home, name, {
      spec: { clusterIP, clusterIPs: [clusterIP], ...spec },
      balancers: spec.type && [{ ip: BALANCER }],
    }),
    sliceOf(home, name, [{ address, pod: `${name}-a` }]),
  ];
}

test('a pod agent finds the ways, sees a new annotation, and writes one Event', { timeout: 180_000 }, async () => {
  const api = await startApiServer();
  onTestFinished(() => api.stop());
  function send(args: string[], objects) {
    const items = objects.map((one) => ({
      apiVersion: VERSIONS[one.kind] ?? 'v1',
      ...one,
      metadata: { ...one.metadata, uid: undefined },
    }));
    const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    expect(api.run(['kubectl', ...args, '--validate=false', '-f', '-'], list)).toMatchObject({ status: 0 });
  }
  const objects = [
    ...application('shop', 'web', 20),
    ...application('edge', 'nginx', 21, { type: 'LoadBalancer' }),
    ingress('shop', 'front', [['shop.example', '/', 'web']]),
  ];
  const rights = Object.values(chartObjects({ settings: { ownService: false } })).filter(({ kind }) =>
    /Role|ServiceAccount/.test(kind),
  );
  const homes = [namespace('pathprobe'), namespace('edge'), namespace('shop', { 'pathprobe.io/severity': 'loud' })];
  send(['create'], [...homes, ...rights, ...objects]);
  send(
    ['replace', '--subresource=status'],
    objects.filter(({ status }) => status),
  );

  const run = api.run([process.execPath, '--import=tsx', `${import.meta.dirname}/applications-agent.ts`]);
  expect(run).toMatchObject({ status: 0, stderr: '' });
  const services = [{ backends: [{ address: '10.244.0.20', port: 8080 }] }];
  expect(JSON.parse(run.stdout)).toMatchObject({
    ingress: { ways: [{ balancers: [{ address: BALANCER }], controller: { name: 'nginx' }, services }], skipped: [] },
    service: { ways: [{ services }] },
    inspected: { ways: [{ services: [{ containerPorts: [{ port: 8080 }] }] }] },
    blindSpots: [],
  });
  const events = api.run([
    'kubectl',
    '-n',
    'shop',
    'get',
    'events',
    '--field-selector=reason=InvalidAnnotation',
    '-o',
    'json',
  ]);
  expect(JSON.parse(events.stdout).items).toMatchObject([{ involvedObject: { kind: 'Namespace', name: 'shop' } }]);
});
