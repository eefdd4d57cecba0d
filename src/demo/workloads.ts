import { connect, createServer } from 'node:net';
import type { Endpoint } from '../model/address.ts';
import type { Handshake } from '../model/handshake.ts';
import { type Close, listenTcp, LOOPBACK } from './sockets.ts';
import { startForwarder } from './stand-ins.ts';

// A shop with a client on each node. The demo may not capture packets, so each node's stand-in proxy says how its
// connects went. Each address here stands for a port on 127.0.0.1.

export const SHOP = { namespace: 'default', name: 'shop', address: '127.96.7.7', port: 80 };
const CALL_MS = 400;

export interface DemoPod extends Endpoint {
  name: string;
  node: string;
  /** In epoch milliseconds. */
  createdAt: number;
}

/** What a host agent is told in place of a packet, with what the API would list at that moment. */
export interface Sighting {
  handshake: Omit<Handshake, 'at'>;
  clients: DemoPod[];
  endpoints: DemoPod[];
}

export interface Workloads {
  /** By node. */
  watchers: Map<string, (sighting: Sighting) => void>;
  /** Replaces the shop's pod, and tells every proxy but that of `staleNode`. Gives what tells that one too. */
  replaceShop(staleNode: string): Promise<() => void>;
}

/** `keep` is given everything that must be undone at the end. The shop runs on the last node. */
export async function startWorkloads(
  nodes: string[],
  freePort: () => Promise<number>,
  keep: (undo: () => Promise<void> | void) => void,
): Promise<Workloads> {
  let made = 0;
  const newPod = (app: string, node: string): DemoPod => ({
    name: `${app}-${++made}`,
    node,
    address: `127.244.${nodes.indexOf(node) + 1}.${2 + (made % 250)}`,
    port: 8080,
    createdAt: Date.now(),
  });
  const podsByPort = new Map<number, DemoPod>();
  async function startShop(): Promise<{ pod: DemoPod; port: number; close: Close }> {
    const [pod, port] = [newPod('shop', nodes.at(-1) ?? ''), await freePort()];
    podsByPort.set(port, pod);
    const server = createServer((socket) => socket.end('ok'));
    return { pod, port, close: await listenTcp(server, port) };
  }

  const clients = nodes.map((node) => newPod('checkout', node));
  let shop = await startShop();
  keep(() => shop.close());
  const watchers: Workloads['watchers'] = new Map();
  const rules = new Map<string, number[]>();

  for (const { node, address } of clients) {
    const [proxyPort, backends] = [await freePort(), [shop.port]];
    rules.set(node, backends);
    const report = (clientPort: number, backendPort: number, isAnswered: boolean): void => {
      const backend = podsByPort.get(backendPort);
      if (!backend) return;
      const handshake: Sighting['handshake'] = {
        protocol: 'tcp',
        origin: 'pod',
        client: address,
        clientPort,
        destination: { address: SHOP.address, port: SHOP.port },
        backend: { address: backend.address, port: backend.port },
        reached: backend.node === node ? 'pod' : 'network',
        masqueraded: false,
        outcome: isAnswered ? 'answered' : 'refused',
        repeated: false,
      };
      watchers.get(node)?.({ handshake, clients, endpoints: [shop.pod] });
    };
    keep(await startForwarder(proxyPort, backends, report));
    const call = (): unknown =>
      connect(proxyPort, LOOPBACK)
        .on('error', () => undefined)
        .resume();
    const calls = setInterval(call, CALL_MS);
    keep(() => clearInterval(calls));
  }

  const sync = (node: string): void => void rules.get(node)?.fill(shop.port);
  return {
    watchers,
    async replaceShop(staleNode) {
      const old = shop;
      shop = await startShop();
      nodes.filter((node) => node !== staleNode).forEach(sync);
      await old.close();
      return () => sync(staleNode);
    },
  };
}
