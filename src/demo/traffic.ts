import type { AddressOwner, FlowNames, FlowQuestion, NameFlows } from '../model/flow-names.ts';
import type { HandshakeSource } from '../model/handshake.ts';
import { hash32 } from '../util/hash.ts';
import { SHOP, type DemoPod, type Sighting } from './workloads.ts';

// Runs in the demo's host agents, in place of the packet filter and of the API's lists of pods and endpoints.

type Lists = Pick<Sighting, 'clients' | 'endpoints'>;

function ownerOf(address: string, pods: DemoPod[]): AddressOwner {
  const pod = pods.find((one) => one.address === address);
  if (!pod) return { kind: 'none', isInPodRange: true };
  const { name, node, createdAt } = pod;
  return { kind: 'pod', namespace: SHOP.namespace, name, node, createdAt, ready: true, terminating: false };
}

function namesOf({ client, backend }: FlowQuestion, { clients, endpoints }: Lists): FlowNames {
  const { namespace, name, port } = SHOP;
  const server = backend && ownerOf(backend.address, endpoints);
  const state = server && (server.kind === 'pod' ? 'ready' : 'absent');
  return {
    readAt: Date.now(),
    client: ownerOf(client, clients),
    server,
    service: {
      namespace,
      name,
      port,
      via: 'cluster_ip',
      usable: endpoints.length,
      revision: hash32(JSON.stringify(endpoints)),
      backend: state,
    },
    policy: { verdict: 'allowed', egress: [], ingress: [], hasOtherKinds: false },
  };
}

/** From the messages of the demo's own process. */
export function standInTraffic(): { handshakes: HandshakeSource; nameFlows: NameFlows } {
  let lists: Lists = { clients: [], endpoints: [] };
  const receive = (sighting: Sighting): void => {
    lists = sighting;
    handshakes.onHandshake({ ...sighting.handshake, at: performance.now() });
  };
  const handshakes: HandshakeSource = {
    onHandshake: () => undefined,
    share: () => 1,
    // It is told of every connect as it is.
    listenClosely: () => undefined,
    stop: () => void process.off('message', receive),
  };
  process.on('message', receive);
  return { handshakes, nameFlows: (questions) => Promise.resolve(questions.map((one) => namesOf(one, lists))) };
}
