// The inventory, as a recording stores it.
import * as v from 'valibot';
import type { Evidence } from '../engine/evidence.ts';
import { clusterWideSchema, serviceFields } from '../peers/cluster-wide.ts';
import { dnsServiceSchema, platformSchema, policySchema } from '../peers/platform.ts';
import { amount, name, text, word, type Reader } from '../peers/schema-parts.ts';
import { strictList } from './schema-parts.ts';

export const MOST_NODES = 10_000;
const MOST_OF_A_KIND = 2000;

const several = <T>(entry: Reader<T>): Reader<T[]> => strictList(entry, MOST_OF_A_KIND);
const endpoint = { address: name, port: amount };
const onNode = { ...endpoint, node: v.optional(name) };

const service = v.object(serviceFields);

const nodeStatus = v.object({
  name,
  deleted: v.boolean(),
  createdAt: v.optional(word),
  ready: v.optional(v.boolean()),
  networkProblem: v.optional(text(2000)),
  kubeletHasNetwork: v.optional(v.boolean()),
  leaving: v.boolean(),
  taints: several(name),
  kubeletPort: v.optional(amount),
  platform: v.optional(platformSchema),
});

export const inventorySchema: Reader<Evidence['inventory']> = v.object({
  node: name,
  zone: name,
  nodeAddresses: several(name),
  groups: v.optional(v.object({ own: strictList(name, MOST_NODES), next: strictList(name, MOST_NODES) })),
  nodeCount: amount,
  api: v.object({ vip: v.optional(v.object(endpoint)), endpoints: several(v.object(onNode)) }),
  controlPlane: several(v.object({ name, addresses: several(name) })),
  dns: v.object({
    nameservers: several(v.object(endpoint)),
    clusterDomain: name,
    replicas: several(v.object({ ...onNode, pod: name, ready: v.boolean(), terminating: v.boolean() })),
    service: v.optional(dnsServiceSchema),
  }),
  ownService: v.optional(service),
  services: several(service),
  nodes: several(nodeStatus),
  podAgentWaiting: v.optional(v.object({ pod: name, since: word, sandboxError: v.optional(text(2000)) })),
  policy: v.optional(policySchema),
  untoleratingDaemonSets: v.optional(several(name)),
  clusterWide: v.optional(clusterWideSchema),
});
