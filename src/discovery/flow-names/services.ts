// Finds the Service that has a destination, by the cheapest read that can tell.
import * as v from 'valibot';
import { hostPort } from '../../model/address.ts';
import type { FlowQuestion } from '../../model/flow-names.ts';
import { reader } from '../api/lists.ts';
import { inNamespace, text } from '../objects/fields.ts';
import { readService, serviceQuery, type Service } from '../objects/service.ts';
import { frontOf } from './names.ts';
import type { Owners } from './owners.ts';
import type { FlowReads } from './reads.ts';

const SERVICES = '/api/v1/services';

type Reference = Pick<Service, 'namespace' | 'name'>;
/** Null if no Service has it, and undefined if that cannot be told. */
type Found = Service | null | undefined;

const readIpAddress = reader(
  'an IPAddress',
  v.object({ spec: v.object({ parentRef: v.object({ namespace: text, name: v.string() }) }) }),
  ({ spec: { parentRef } }): Reference => ({ namespace: parentRef.namespace ?? '', name: parentRef.name }),
);

const keyOf = ({ protocol, destination }: FlowQuestion): string => `service at ${protocol} ${hostPort(destination)}`;
/** A translation that is new may be a new Service's, so a miss from before it does not count. */
const missKeyOf = (question: FlowQuestion): string =>
  `no ${keyOf(question)} ${question.backend ? hostPort(question.backend) : ''}`;

const getService = ({ namespace, name }: Reference, reads: FlowReads): Promise<Found> =>
  reads.get(serviceQuery(namespace, name), readService, { right: 'get services' });

/** From 1.33, each ClusterIP is an object that names its Service. The API's own tells whether this server has them. */
async function byIpAddress(address: string, reads: FlowReads): Promise<Found> {
  const get = (ip: string, mayBeOld: boolean): Promise<Reference | null | undefined> =>
    reads.get({ path: `/apis/networking.k8s.io/v1/ipaddresses/${ip}` }, readIpAddress, {
      right: 'get ipaddresses',
      mayBeOld,
    });
  const { vip } = reads.inventory.api;
  if (!vip || !(await get(vip.address, true))) return undefined;
  const parent = await get(address, false);
  return parent && getService(parent, reads);
}

/** From 1.31. It finds only a Service's first address. */
async function bySelector(address: string, reads: FlowReads): Promise<Found> {
  const query = { path: SERVICES, params: { fieldSelector: `spec.clusterIP=${address}` } };
  const found = await reads.list(query, readService, { right: 'select services', cost: 'serviceScan' });
  if (found?.[0]) return found[0];
  const isSingleStack = reads.inventory.agents.every(({ addresses }) => addresses.length === 1);
  return found && isSingleStack ? null : undefined;
}

/** `batch` are all the questions of this call, which one search serves. */
export async function findService(
  question: FlowQuestion,
  batch: FlowQuestion[],
  owners: Owners,
  reads: FlowReads,
): Promise<Found> {
  const { destination, backend } = question;
  const atHand = owners.atHand(destination.address);
  if (atHand?.kind === 'pod') return null;
  const has = (service: Service, one = question): boolean =>
    service.vips.includes(one.destination.address) ||
    frontOf(service, one, owners.atHand(one.destination.address)?.kind === 'node') !== undefined;
  const remember = (service: Service | undefined, one = question): Service | null => {
    if (service) reads.remember(keyOf(one), { namespace: service.namespace, name: service.name });
    else reads.remember(missKeyOf(one), true);
    return service ?? null;
  };

  const { dns } = reads.inventory;
  if (reads.recall(missKeyOf(question))) return null;
  const isNameserver = dns.nameservers.some(({ address }) => address === destination.address);
  const likely = reads.recall<Reference>(keyOf(question)) ?? (isNameserver ? dns.service : undefined);

  const confirmed = likely && (await getService(likely, reads));
  if (confirmed && has(confirmed)) return remember(confirmed);

  let byClusterIp = await byIpAddress(destination.address, reads);
  if (byClusterIp === undefined) byClusterIp = await bySelector(destination.address, reads);
  if (byClusterIp && has(byClusterIp)) return remember(byClusterIp);

  const server = await owners.of((backend ?? destination).address);
  if (server?.kind === 'pod') {
    if (!backend) return null;
    // A Service is in the namespace of its pods.
    const query = { path: inNamespace('/api/v1', server.pod.namespace, 'services') };
    const nearby = (await reads.list(query, readService, { right: 'list services' }))?.find((one) => has(one));
    if (nearby) return remember(nearby);
  }

  const all = await reads.search(`search for ${batch.map(keyOf).join()}`, { path: SERVICES }, readService, {
    right: 'list services',
    cost: 'serviceSearch',
    keep: (service) => batch.some((one) => has(service, one)),
  });
  // At most it is a balancer's address, and one that this node sends out like any other.
  if (!all) return byClusterIp === null && !backend && server?.kind === 'none' ? null : undefined;
  const foundFor = (one: FlowQuestion): Service | undefined => all.find((service) => has(service, one));
  for (const one of batch) remember(foundFor(one), one);
  return foundFor(question) ?? null;
}
