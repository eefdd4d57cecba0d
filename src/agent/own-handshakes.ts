import { PROXY_PORTS } from '../facts/kube-proxy.ts';
import { hostPort } from '../model/address.ts';
import type { Handshake } from '../model/handshake.ts';
import { knownBackends } from '../model/service.ts';
import type { Prober } from './prober.ts';

/** Tells the agents' own probes and requests from the workloads' traffic. They are a contrast for it, and have findings of their own. */
export function ownHandshakes({ agents, inventory, results }: Prober): (handshake: Handshake) => boolean {
  const addressesOf = (variant: string): Set<string> =>
    new Set(agents.filter((agent) => agent.variant === variant).flatMap(({ addresses }) => addresses));
  const [pods, hosts] = [addressesOf('pod'), addressesOf('host')];
  const controlPlane = new Set(inventory.controlPlane.flatMap(({ addresses }) => addresses));
  const checks = [...results.series.values()].map(({ check }) => check);
  // What this agent probes on other nodes, theirs probe on this one.
  const ownPorts = checks
    .filter(({ address }) => hosts.has(address))
    .flatMap(({ port }) => inventory.nodeAddresses.map((address) => ({ address, port })));
  const backends = [
    ...inventory.dns.replicas,
    ...inventory.api.endpoints,
    ...inventory.services.flatMap(knownBackends),
  ];
  const proxy = inventory.nodeAddresses.flatMap((address) =>
    Object.values(PROXY_PORTS).map((port) => ({ address, port })),
  );
  const probed = new Set([...checks, ...ownPorts, ...backends, ...proxy].map(hostPort));
  const httpPorts = new Set(agents.map(({ httpPort }) => httpPort));
  return ({ origin, client, destination }) => {
    if (pods.has(client) || pods.has(destination.address)) return true;
    if (httpPorts.has(destination.port) && hosts.has(destination.address)) return true;
    // The control plane's agents probe the webhooks, which this one may not know.
    if (origin === 'network' && controlPlane.has(client) && !inventory.nodeAddresses.includes(destination.address))
      return true;
    return (origin === 'node' || hosts.has(client)) && probed.has(hostPort(destination));
  };
}
