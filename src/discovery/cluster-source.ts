import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Endpoint } from '../model/address.ts';
import type { Freshness, ApiQuestions, Inventory, InventorySource } from '../model/inventory.ts';
import type { Log } from '../model/log.ts';
import type { Settings } from '../config/schema.ts';
import { agentsInSlices, mergeAgents, ownAgent } from './agent-list.ts';
import { ApiClient } from './api/client.ts';
import { Servers } from './api/servers.ts';
import { Cluster } from './cluster.ts';
import { stretchFor } from './context.ts';
import { fileCredentials } from './credentials.ts';
import { resyncWithBackoff } from './resync.ts';
import { HostAgent } from './host-agent.ts';
import { findLastSlice } from './large-cluster/find-slices.ts';
import type { SharedInventory } from '../peers/inventory.ts';
import { ipsOf } from './objects/fields.ts';
import { Problems } from './problems.ts';
import { readResolvConf, type ResolvConf } from '../net/resolv-conf.ts';

/** Longer than a watch takes to reconnect. */
const STALE_MS = 10_000;
const FIRST_ATTEMPT_MS = 10_000;
const LAST_GROUP_MS = 10_000;

export interface ClusterSourceOptions {
  settings: Settings;
  /** From `KUBERNETES_SERVICE_HOST` and `_PORT`, which may name a balancer instead of the VIP. */
  apiServer: Endpoint;
  log: Log;
  /** Fetches `/v1/inventory` from this node's host agent. */
  fromHostAgent?: () => Promise<unknown>;
  /** A single look is never one of the agents that watch the whole cluster. */
  mayWatchCluster?: boolean;
}

/** Returns what completes an inventory with what this agent's own environment gives. */
function environment(
  node: string,
  { settings, apiServer }: ClusterSourceOptions,
  { clusterDomain, ...resolver }: ResolvConf,
): (known: SharedInventory) => Inventory {
  const nodeIps = ipsOf(settings.nodeIps.length > 0 || settings.variant === 'pod' ? settings.nodeIps : settings.podIps);
  return (known) => ({
    ...known,
    zone: known.zone || (known.agents.find((agent) => agent.node === node)?.zone ?? ''),
    nodeAddresses: known.nodeAddresses.length > 0 ? known.nodeAddresses : nodeIps,
    agents: mergeAgents([...known.agents, ...ownAgent(node, settings)], known.zone ? [[node, known.zone]] : []),
    api: { ...known.api, vip: known.api.vip ?? (isIP(apiServer.address) === 0 ? undefined : apiServer) },
    dns: { ...known.dns, ...resolver, clusterDomain: settings.clusterDomain ?? clusterDomain ?? 'cluster.local' },
  });
}

/** The inventory from the Kubernetes API; failing that, from this node's host agent; failing that, from the environment. */
export function startClusterSource(options: ClusterSourceOptions): InventorySource {
  const { settings, apiServer, log, fromHostAgent } = options;
  const node = settings.nodeName ?? hostname();
  const resolvConf = readResolvConf(settings.resolvConf);
  const complete = environment(node, options, resolvConf);
  const credentials = fileCredentials({
    caFile: join(settings.serviceAccountDir, 'ca.crt'),
    tokenFile: join(settings.serviceAccountDir, 'token'),
    hostName: isIP(apiServer.address) ? undefined : apiServer.address.replace(/\.$/, ''),
  });
  const problems = new Problems(log);
  let questions: ApiQuestions = { peers: [], suspects: [], podNetwork: false, listAnew: false };
  let built: { inventory: Inventory; borrowed: SharedInventory | undefined } | undefined;
  let dirty = true;
  let stopped = false;

  const stretch = (): number => stretchFor(built?.borrowed?.nodeCount ?? cluster.nodeCount);
  const client = new ApiClient(new Servers(apiServer, otherServers), credentials);
  const context = { settings, node, client, problems, log, stretch, changed };
  const cluster = new Cluster(
    context,
    resolvConf.nameservers.map(({ address }) => address),
    options.mayWatchCluster ?? false,
  );
  const resyncs = resyncWithBackoff(stretch, () => cluster.resync());
  const hostAgent =
    fromHostAgent &&
    new HostAgent({
      node,
      fetch: fromHostAgent,
      ownAgeMs: () => (cluster.loaded === 'all' ? cluster.ageMs() : Infinity),
    });

  function otherServers(): Endpoint[] {
    const { vip, endpoints } = current().api;
    return [...endpoints, ...(vip ? [vip] : [])];
  }

  function changed(): void {
    dirty = true;
    if (!stopped) cluster.update(questions);
  }

  function current(): Inventory {
    const borrowed = hostAgent?.borrowed()?.inventory;
    if (built && !dirty && borrowed === built.borrowed) return built.inventory;
    if (Boolean(borrowed) !== Boolean(built?.borrowed))
      log('info', 'inventory_source', { source: borrowed ? 'host-agent' : 'api' });
    const inventory = complete(borrowed ?? cluster.read());
    built = {
      inventory: built && isDeepStrictEqual(inventory, built.inventory) ? built.inventory : inventory,
      borrowed,
    };
    dirty = false;
    return built.inventory;
  }

  function freshness(): Freshness {
    const borrowed = hostAgent?.borrowed();
    const ageMs = borrowed?.ageMs ?? cluster.ageMs();
    const stale = borrowed?.stale ?? (cluster.loaded !== 'all' || ageMs > STALE_MS);
    const lines = problems.lines();
    return {
      source: borrowed ? 'host-agent' : cluster.loaded === 'none' ? 'environment' : 'api',
      ageSeconds: Math.round(ageMs / 1000),
      stale,
      problems: stale && lines.length === 0 ? ['Waiting for the API server to answer.'] : lines,
    };
  }

  let patience: NodeJS.Timeout | undefined;
  const firstAttempt = Promise.race([
    new Promise<void>((resolve) => (patience = setTimeout(resolve, FIRST_ATTEMPT_MS))),
    cluster.firstAttempt().then(() => (cluster.loaded === 'all' ? undefined : hostAgent?.ask())),
  ]).finally(() => clearTimeout(patience));

  return {
    current,
    freshness,
    firstAttempt,
    credentials,
    applications: cluster.applications,
    settingsChanged: changed,
    async readLastGroup() {
      const slice = await findLastSlice(context, AbortSignal.timeout(LAST_GROUP_MS));
      return agentsInSlices(slice ? [slice] : [], settings);
    },
    want(wanted) {
      if (stopped) return;
      if (wanted.listAnew) resyncs.request();
      if (isDeepStrictEqual(wanted, questions)) return;
      questions = { ...wanted, peers: [...wanted.peers], suspects: [...wanted.suspects] };
      changed();
    },
    stop() {
      stopped = true;
      resyncs.stop();
      hostAgent?.stop();
      cluster.stop();
    },
  };
}
