// A trace against real listeners and a real DNS server on loopback, with the API's objects in memory.
import { createServer } from 'node:http';
import { decode, encode } from 'dns-packet';
import { onTestFinished } from 'vitest';
import { ClusterView } from '../../src/trace/cluster-view.ts';
import { readPod } from '../../src/discovery/objects/pod.ts';
import { parseTarget } from '../../src/trace/target.ts';
import { trace } from '../../src/trace/trace.ts';
import { readPlan, readWalk, writePlan } from '../../src/trace/walk-format.ts';
import { walk } from '../../src/trace/walk.ts';
import { listen, udpListener } from '../support/listeners.ts';

export const LOOPBACK = '127.0.0.1';
const NXDOMAIN = 3;

export const web = (handle = (_request, response) => response.end('ok')) => {
  const server = createServer(handle);
  onTestFinished(() => server.closeAllConnections());
  return listen(server);
};

export const nameserver = (records) =>
  udpListener((packet) => {
    const { id, questions } = decode(packet);
    const [{ name, type }] = questions;
    const answers = type === 'A' ? (records[name] ?? []).map((data) => ({ name, type, data })) : [];
    return [encode({ id, type: 'response', flags: records[name] ? 0 : NXDOMAIN, questions, answers })];
  });

export const pod = (namespace, name, labels, address, spec = {}) => ({
  metadata: { namespace, name, labels },
  spec: { nodeName: 'w1', containers: [{ name: 'app' }], ...spec },
  status: { phase: 'Running', podIP: address },
});

export const policy = (name, spec) => ({ metadata: { name }, spec: { podSelector: {}, ...spec } });

/** The Service shop/cart. Each backend has a slice of its own, since they differ by port and not by address. */
export function cart(vip, backends, spec = {}) {
  const ports = [{ name: 'http', port: vip.port, targetPort: 8080 }];
  return {
    '/namespaces/shop/services/cart': {
      metadata: { namespace: 'shop', name: 'cart' },
      spec: { clusterIP: vip.address, selector: { app: 'cart' }, ports, ...spec },
    },
    '/namespaces/shop/endpointslices': backends.map(({ address, port }, index) => ({
      metadata: { name: `cart-${index}` },
      addressType: 'IPv4',
      ports: [{ name: 'http', port }],
      endpoints: [{ addresses: [address], nodeName: `w${index + 2}`, targetRef: { name: `cart-${index}` } }],
    })),
    '/namespaces/shop/pods': backends.map(({ address }, index) =>
      pod('shop', `cart-${index}`, { app: 'cart' }, address),
    ),
  };
}

/** An array is a list, and `forbidden` a refusal. A list that is not given is empty. */
export const apiOf = (objects) => async (path) => {
  const key = path.replace(/^\/api(s\/[^/]+)?\/v1/, '').replace(/\?.*/, '');
  const found = objects[key] ?? (/s$/.test(key) ? [] : undefined);
  if (found === 'forbidden') throw new Error('Error from server (Forbidden): no');
  if (!found) throw new Error('Error from server (NotFound): no');
  return Array.isArray(found) ? { metadata: { resourceVersion: '1' }, items: found } : found;
};

/** From the pod front/web-0 on w1. */
export async function traced(text, objects = {}, options = {}) {
  const {
    findings = [],
    spec,
    annotations,
    tls,
    timeoutMs = 2000,
    records = { 'cart.shop.svc.cluster.local': [LOOPBACK] },
  } = options;
  const names = {
    nameservers: [options.dns ?? (await nameserver(records))],
    search: ['front.svc.cluster.local', 'svc.cluster.local', 'cluster.local'],
    ndots: 5,
    hosts: '',
  };
  const json = pod('front', 'web-0', { app: 'web' }, '10.244.1.5', spec);
  const own = readPod({ ...json, metadata: { ...json.metadata, annotations } });
  return trace({
    source: options.source ?? { label: 'front/web-0', namespace: 'front', pod: own, inPod: true },
    target: parseTarget(text, 'front'),
    tls,
    timeoutMs,
    cluster: { view: new ClusterView(apiOf(objects)), verdict: async () => ({ findings, nodes: [] }) },
    // As text both ways, as through a container.
    walk: options.walk ?? (async (plan) => readWalk(JSON.stringify(await walk(readPlan(writePlan(plan)), names)))),
  });
}
