import { isIP } from 'node:net';
import * as v from 'valibot';
import { type Freshness, type Inventory, UNUSABLE_REASONS } from '../model/inventory.ts';
import { SEVERITIES, VARIANTS } from '../model/terms.ts';
import { plain } from '../util/text.ts';
import { dnsServiceSchema, platformSchema, policySchema } from '../peers/platform.ts';
import { list, maybe } from '../peers/schema-parts.ts';
import { port } from './objects/fields.ts';

const MOST_AGENTS = 20_000;

const upTo = <Item extends v.GenericSchema>(
  most: number,
  item: Item,
): v.GenericSchema<unknown, v.InferOutput<Item>[]> => v.pipe(v.array(v.unknown()), v.maxLength(most), v.array(item));

const words = v.pipe(
  v.string(),
  v.transform((text) => plain(text, 400)),
);
const name = v.pipe(v.string(), v.regex(/^[\w.:/-]{0,317}$/));
const ip = v.pipe(
  v.string(),
  v.check((text) => isIP(text) !== 0 && text.length < 64),
);
const ips = upTo(64, ip);
const endpoint = { address: ip, port };
// A later release may keep more than this one does.
const backends = v.optional(upTo(1000, v.object({ ...endpoint, node: v.optional(name), pod: v.optional(name) })));
const service = v.object({
  namespace: name,
  name,
  port,
  clusterIps: ips,
  nodePort: v.optional(port),
  severity: maybe(v.picklist(SEVERITIES)),
  backends,
  someBackends: backends,
  listedAt: v.optional(v.number()),
  internalLocal: v.optional(v.boolean()),
  externalLocal: v.optional(v.boolean()),
  missing: v.optional(v.boolean()),
});
const unusableService = v.object({
  namespace: name,
  name,
  port: v.union([port, name]),
  reason: v.picklist(UNUSABLE_REASONS),
  ports: list(words, 100),
});

/** What a host agent says that it knows. Its nameservers are left out: they are of no use on the pod network. */
export type Shared = Omit<Inventory, 'dns'> & { dns: Pick<Inventory['dns'], 'replicas' | 'service'> };

export const SharedSchema: v.GenericSchema<
  unknown,
  { inventory: Shared; freshness: Pick<Freshness, 'ageSeconds' | 'stale'> & { source: string } }
> = v.object({
  freshness: v.object({
    source: v.string(),
    ageSeconds: v.pipe(v.number(), v.finite(), v.minValue(0)),
    stale: v.boolean(),
  }),
  inventory: v.object({
    node: name,
    zone: name,
    nodeAddresses: ips,
    // A later release may have further variants.
    agents: v.pipe(
      upTo(
        MOST_AGENTS,
        v.object({
          node: name,
          zone: name,
          variant: v.string(),
          instance: name,
          addresses: ips,
          echoPort: port,
          httpPort: port,
          ready: v.boolean(),
          terminating: v.boolean(),
        }),
      ),
      v.transform((agents) =>
        agents.flatMap((agent) =>
          VARIANTS.filter((known) => known === agent.variant).map((variant) => ({ ...agent, variant })),
        ),
      ),
    ),
    groups: v.optional(v.object({ own: upTo(1000, name), next: upTo(1000, name) })),
    nodeCount: v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(1_000_000)),
    api: v.object({
      vip: v.optional(v.object(endpoint)),
      endpoints: upTo(100, v.object({ ...endpoint, node: v.optional(name) })),
    }),
    controlPlane: upTo(100, v.object({ name, addresses: ips })),
    dns: v.object({
      replicas: upTo(
        MOST_AGENTS,
        v.object({ ...endpoint, pod: name, node: v.optional(name), ready: v.boolean(), terminating: v.boolean() }),
      ),
      service: maybe(dnsServiceSchema),
    }),
    ownService: v.optional(service),
    services: upTo(1000, service),
    unusableServices: maybe(list(unusableService, 1000)),
    nodes: upTo(
      100,
      v.object({
        name,
        deleted: v.boolean(),
        createdAt: v.optional(words),
        ready: v.optional(v.boolean()),
        networkProblem: v.optional(words),
        kubeletHasNetwork: v.optional(v.boolean()),
        leaving: v.boolean(),
        taints: upTo(200, words),
        kubeletPort: v.optional(port),
        platform: maybe(platformSchema),
      }),
    ),
    podAgentWaiting: v.optional(v.object({ pod: name, since: words, sandboxError: v.optional(words) })),
    policy: maybe(policySchema),
    untoleratingDaemonSets: v.optional(upTo(1000, name)),
  }),
});
