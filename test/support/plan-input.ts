import { NO_FURTHER_CHECKS } from '../../src/engine/plan/input.ts';
import { settingsWith } from './settings.ts';

const octets = (index) => `${index >> 8}.${index & 255}`;

export const agentsOf = (size, zoneOf = (index) => `z${index % 3}`) =>
  Array.from({ length: size }, (_, index) =>
    ['host', 'pod'].map((variant) => ({
      node: `n${index}`,
      zone: zoneOf(index),
      variant,
      instance: `${variant}-${index}`,
      addresses: [`10.${variant === 'host' ? 1 : 2}.${octets(index)}`],
      echoPort: 9474,
      httpPort: 9473,
      ready: true,
      terminating: false,
      graceUntil: 0,
      since: 0,
    })),
  ).flat();

/** Nodes n0 to n2 are the control plane. */
export function inventoryOf(size, node, overrides = {}) {
  const controlPlane = [0, 1, 2].slice(0, size).map((index) => ({ name: `n${index}`, addresses: [`10.1.0.${index}`] }));
  return {
    node,
    zone: 'z0',
    nodeAddresses: ['10.1.9.9'],
    agents: agentsOf(size),
    nodeCount: size,
    controlPlane,
    services: [],
    nodes: [],
    api: {
      vip: { address: '10.3.0.1', port: 443 },
      endpoints: controlPlane.map(({ name, addresses }) => ({ node: name, address: addresses[0], port: 6443 })),
    },
    dns: {
      nameservers: [{ address: '10.3.0.10', port: 53 }],
      clusterDomain: 'cluster.local',
      replicas: [0, 1, 2, 3, 4].map((index) => ({
        pod: `dns-${index}`,
        address: `10.4.0.${index}`,
        port: 5353,
        ready: true,
        terminating: false,
      })),
    },
    ownService: { namespace: 'pathprobe', name: 'pathprobe', port: 9474, clusterIps: ['10.3.0.7'] },
    ...overrides,
  };
}

export const planInput = (inventory, settings = {}, more = {}) => ({
  settings: settingsWith(settings),
  inventory,
  agents: inventory.agents,
  further: NO_FURTHER_CHECKS,
  hairpinApplies: false,
  families: ['ipv4'],
  icmpFamilies: ['ipv4'],
  resident: true,
  ...more,
});
