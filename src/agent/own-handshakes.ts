import { hostPort } from '../model/address.ts';
import type { Handshake } from '../model/handshake.ts';
import { knownBackends } from '../model/service.ts';
import type { Prober } from './prober.ts';

/** Tells the agents' own probes from the workloads' traffic. They are a contrast for it, and have findings of their own. */
export function ownHandshakes({ agents, inventory, results }: Prober): (handshake: Handshake) => boolean {
  const addressesOf = (variant: string): Set<string> =>
    new Set(agents.filter((agent) => agent.variant === variant).flatMap(({ addresses }) => addresses));
  const [pods, hosts] = [addressesOf('pod'), addressesOf('host')];
  const controlPlane = new Set(inventory.controlPlane.flatMap(({ addresses }) => addresses));
  const targets = [
    ...[...results.series.values()].map(({ check }) => check),
    ...inventory.services.flatMap(knownBackends),
  ];
  const [probed, ports] = [new Set(targets.map(hostPort)), new Set(targets.map(({ port }) => port))];
  return ({ origin, client, destination }) => {
    if (pods.has(client)) return true;
    if (!ports.has(destination.port)) return origin === 'network' && controlPlane.has(client);
    // Other nodes' agents have targets of their own, such as this node's NodePorts, and masquerading hides a pod agent.
    return origin === 'node' ? probed.has(hostPort(destination)) : hosts.has(client);
  };
}
