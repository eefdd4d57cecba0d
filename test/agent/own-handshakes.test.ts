import { expect, test } from 'vitest';
import { ownHandshakes } from '../../src/agent/own-handshakes.ts';

const agent = (variant, address) => ({ variant, addresses: [address], httpPort: 9473 });
const checks = [
  { address: '10.1.0.1', port: 6443 },
  { address: '10.3.0.7', port: 80 },
];
const isOwn = ownHandshakes({
  agents: [agent('host', '10.1.0.4'), agent('pod', '10.2.4.2'), agent('host', '10.1.0.5')],
  inventory: {
    nodeAddresses: ['10.1.0.4'],
    controlPlane: [],
    dns: { replicas: [{ address: '10.2.4.53', port: 53 }] },
    api: { endpoints: [] },
    services: [],
  },
  results: { series: new Map(checks.map((check) => [check.address, { check }])) },
});

test.each([
  ["the pod agent's probe", true, 'pod', '10.2.4.2', '10.3.0.1', 443],
  ["the host agent's probe", true, 'node', '10.1.0.4', '10.1.0.1', 6443],
  ["another node's probe of a replica", true, 'network', '10.1.0.5', '10.2.4.53', 53],
  ['a question to kube-proxy', true, 'node', '10.1.0.4', '10.1.0.4', 10_249],
  ['a question to another agent', true, 'node', '10.1.0.4', '10.1.0.5', 9473],
  ["a workload's lookup", false, 'pod', '10.2.4.9', '10.2.4.53', 53],
  ['a masqueraded client of a port that is probed elsewhere', false, 'network', '10.1.0.5', '10.2.4.9', 80],
])("%s is the agents' own: %s", (_, expected, origin, client, address, port) =>
  expect(isOwn({ origin, client, destination: { address, port } })).toBe(expected),
);
