import { Recorder } from '../../src/recording/recorder.ts';

export const START = Date.UTC(2026, 0, 1);

/** The evidence of node w0, with one check of each peer. `attempts` gives a check's probes. */
export function evidenceAt(now, { peers = 2, attempts = () => [{ at: now - 100 }] } = {}) {
  const names = Array.from({ length: peers }, (_, index) => `w${index + 1}`);
  return {
    variant: 'host',
    wallClock: START + now,
    settings: {
      namespace: 'pathprobe',
      dnsNamespace: 'kube-system',
      dnsSelector: 'k8s-app=kube-dns',
      httpPort: 9473,
      echoPort: 9474,
      hairpin: 'auto',
      replyTimeout: 1000,
      custom: [],
    },
    inventory: {
      node: 'w0',
      zone: '',
      nodeAddresses: ['10.0.0.1'],
      nodeCount: peers + 1,
      api: { endpoints: [] },
      controlPlane: [],
      dns: { nameservers: [], clusterDomain: 'cluster.local', replicas: [] },
      services: [],
      nodes: [],
    },
    others: names.map((name) => ({ name, zone: '' })),
    peers: names,
    observations: names.map((node, index) => ({
      key: `host|node_ip|${node}`,
      source: 'w0',
      variant: 'host',
      path: 'node_ip',
      target: node,
      node,
      address: `10.1.${index >> 8}.${index & 255}`,
      port: 9474,
      protocol: 'tcp',
      family: 'ipv4',
      canRaiseFinding: true,
      attempts: attempts(index),
    })),
    claims: [],
    omitted: 0,
    scarceBudgets: [],
    hadPodNetwork: true,
    states: [],
    traces: [],
  };
}

export function calmDocument() {
  const recorder = new Recorder();
  for (const now of [0, 20_000]) recorder.record(evidenceAt(now), [], now);
  return JSON.parse(recorder.document('w0', 'host', 20_000));
}
