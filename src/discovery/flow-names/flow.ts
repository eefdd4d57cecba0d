// The reads that answer one question, in order.
import { isLinkLocal } from '../../model/address.ts';
import { isNodeLocalDns } from '../../model/facts.ts';
import type { FlowNames, FlowQuestion } from '../../model/flow-names.ts';
import type { Inventory } from '../../model/inventory.ts';
import { hash32 } from '../../util/hash.ts';
import type { Pod } from '../objects/pod.ts';
import { readVersionedSlice, SERVICE_LABEL, slicesIn } from '../objects/slice.ts';
import {
  endpointsOf,
  frontOf,
  hostPortAmong,
  isServedElsewhere,
  namedOwner,
  namedPod,
  namedService,
  usableEndpoints,
  type Holder,
  type ServiceEndpoint,
  type ServiceFront,
} from './names.ts';
import { liveFirst, Owners, podsOn } from './owners.ts';
import { readPolicy, type FlowServer } from './policies.ts';
import type { FlowReads } from './reads.ts';
import { findService } from './services.ts';

/** Of a Service's endpoints, where the backend is not known. */
const MOST_PODS_READ = 6;

interface Destination {
  server?: Holder;
  service?: FlowNames['service'];
  /** For the policies. */
  servers: FlowServer[];
  /** The proxy gives it one of the node's addresses as its source. */
  isMasqueraded?: boolean;
}

/** Such a cache has a link-local address, or takes the DNS Service's own before the proxy sees it. */
function isDnsCache({ destination, backend }: FlowQuestion, { dns }: Inventory, local: Pod[] = []): boolean {
  const isNameserver = dns.nameservers.some(({ address }) => address === destination.address);
  if (backend || destination.port !== 53 || !isNameserver) return false;
  const isCache = ({ hostNetwork, labels }: Pod): boolean => hostNetwork && labels['k8s-app'] === 'node-local-dns';
  return isNodeLocalDns(destination.address, undefined) || liveFirst(local).some(isCache);
}

async function toService(
  front: ServiceFront,
  question: FlowQuestion,
  owners: Owners,
  reads: FlowReads,
): Promise<Destination | undefined> {
  const { destination, backend } = question;
  const { namespace, name } = front.service;
  const query = slicesIn(namespace, { labelSelector: `${SERVICE_LABEL}=${name}` });
  const slices = await reads.list(query, readVersionedSlice, { right: 'list endpointslices' });
  if (!slices) return undefined;
  const endpoints = endpointsOf(front, slices, destination);
  const revision = hash32(slices.map(({ version }) => version).join());
  const holderOf = (address: string, listed: ServiceEndpoint | undefined): Promise<Holder | undefined> =>
    owners.of(address, listed?.pod === undefined ? undefined : { namespace, name: listed.pod });

  const dialled = owners.atHand(destination.address);
  if (isServedElsewhere(front, question, dialled?.kind === 'node' && dialled.node === reads.inventory.node)) {
    const holder = dialled ?? { kind: 'none', isInPodRange: false };
    return {
      service: { ...namedService(front, endpoints, 0, question), revision },
      servers: [{ ...destination, holder, passesOn: true }],
    };
  }

  const usable = usableEndpoints(front, endpoints, question, reads.inventory);
  const service = { ...namedService(front, endpoints, usable.length, question), revision };
  const isMasqueraded = front.via !== 'cluster_ip' && !(front.service.externalLocal && question.origin === 'network');
  if (backend) {
    const listed = endpoints.find(({ address }) => address === backend.address);
    const server = await holderOf(backend.address, listed);
    return { service, server, isMasqueraded, servers: [{ ...backend, holder: server }] };
  }
  const servers: FlowServer[] = [];
  for (const one of usable) {
    const holder = servers.length < MOST_PODS_READ ? await holderOf(one.address, one) : undefined;
    servers.push({ address: one.address, port: one.port, holder, namespace: one.pod && namespace });
  }
  return { service, servers, isMasqueraded };
}

async function toAddress(question: FlowQuestion, owners: Owners, reads: FlowReads): Promise<Destination> {
  const end = question.backend ?? question.destination;
  const server = await owners.of(end.address);
  let passesOn = false;
  if (server?.kind === 'node' && !question.backend) {
    // No NodePort was looked for on a node that only the API knows.
    const pods = owners.atHand(end.address) && (await podsOn(server.node, reads));
    passesOn = !pods || hostPortAmong(liveFirst(pods), question) !== undefined;
  }
  return { server, servers: [{ ...end, holder: server, passesOn }] };
}

/** Undefined if it cannot be told whether the destination is a Service's, since all else depends on that. */
export async function nameFlow(
  question: FlowQuestion,
  { batch, ownAddresses }: { batch: FlowQuestion[]; ownAddresses: string[] },
  reads: FlowReads,
): Promise<FlowNames | undefined> {
  const { inventory } = reads;
  const { origin, destination, backend } = question;
  const here: Holder = { kind: 'node', node: inventory.node };
  const local = await podsOn(inventory.node, reads);
  const owners = new Owners(reads, local, ownAddresses);
  const dialled = owners.atHand(destination.address);
  const isOwnAddress = dialled?.kind === 'node' && dialled.node === inventory.node;
  const target = isOwnAddress ? hostPortAmong(liveFirst(local ?? []), question) : undefined;
  const isBackend = target !== undefined && target.address === backend?.address;

  async function follow(): Promise<Destination | undefined> {
    if (isDnsCache(question, inventory, local)) return { server: here, servers: [{ ...destination, holder: here }] };
    if (isBackend || isLinkLocal(destination.address)) return toAddress(question, owners, reads);
    const service = await findService(question, batch, owners, reads);
    // A policy may have dropped it before its translation showed.
    if (!service && target && !backend)
      return { server: here, servers: [{ ...target, holder: { kind: 'pod', pod: target.pod } }] };
    if (service === undefined && !target) return undefined;
    if (!service) return toAddress(question, owners, reads);
    const front = frontOf(service, question, dialled?.kind === 'node');
    if (front) return toService(front, question, owners, reads);
    // The Service has the address, and not the port.
    return backend ? toAddress(question, owners, reads) : { servers: [] };
  }

  const found = await follow();
  if (!found) return undefined;
  const { server, service, servers } = found;
  let client: Holder | undefined = here;
  if (origin === 'pod') client = owners.ofLocal(question.client);
  if (origin === 'network') client = await owners.of(question.client);
  const hostPort = target && !service ? { pod: namedPod(target.pod), isBackend } : undefined;
  // A host port masquerades only what comes from its own node.
  const isMasqueraded = found.isMasqueraded ?? (hostPort !== undefined && origin !== 'network');
  const policy = local && (await readPolicy(question, { client, servers, isMasqueraded }, reads));
  return { readAt: reads.readAt, client: namedOwner(client), server: namedOwner(server), service, hostPort, policy };
}
