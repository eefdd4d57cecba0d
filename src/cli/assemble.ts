import { isDeepStrictEqual } from 'node:util';
import { agentClient, type AskAgent } from '../agent/agent-client.ts';
import { Agent, type AgentOptions } from '../agent/agent.ts';
import { agentApi } from '../agent/api.ts';
import { metricsState } from '../agent/metrics-state.ts';
import { SLOW } from '../engine/thresholds.ts';
import type { ApiClient } from '../discovery/api/client.ts';
import { startClusterSource } from '../discovery/cluster-source.ts';
import { flowNamer } from '../discovery/flow-names/index.ts';
import { startFileSource } from '../discovery/inventory-file.ts';
import { heartbeatSender } from '../net/heartbeat.ts';
import { routableAddresses } from '../net/ip.ts';
import { ownNameSettings, type NameSettings } from '../net/name-settings.ts';
import { kubeProxyMode, kubeProxyPages } from '../facts/kube-proxy.ts';
import { openEthtool } from '../facts/limits/ethtool.ts';
import { UsageReader } from '../facts/limits/usage-reader.ts';
import { openNetlink } from '../facts/netlink.ts';
import { NetworkWatcher } from '../facts/network-watcher.ts';
import { FactsReader } from '../facts/reader.ts';
import { followDeletedRules } from '../facts/rule-events.ts';
import { familyOf, type Endpoint } from '../model/address.ts';
import { OperatorError } from '../util/errors.ts';
import { distinct } from '../util/groups.ts';
import type { Inventory, InventorySource, AgentInfo } from '../model/inventory.ts';
import type { Log } from '../model/log.ts';
import type { AgentApi } from '../model/agent-api.ts';
import type { Settings } from '../config/schema.ts';
import type { Family } from '../model/terms.ts';
import { agentOn } from '../engine/plan/input.ts';
import { runProbe } from '../engine/run-probe.ts';
import { keyFrom } from '../net/signature.ts';
import { hasSocketOptions, pathMtu } from '../net/socket-options.ts';
import { hopProbe } from '../paths/applications/probe.ts';
import { Recorder } from '../recording/recorder.ts';
import { Callers } from '../server/callers.ts';
import { Metrics } from '../views/metrics.ts';
import { apiClientFor, incidentReader } from './notify.ts';
import { openIcmpAndDropRoot } from './privileges.ts';
import { tokenFrom } from './token.ts';
import { CaptureSwitch } from './capture-switch.ts';

/** Probes start just after the chores of each second: the process is awake then, and the chores delay no answer. */
const BEAT_OFFSET_MS = 2;

const INVENTORY_QUESTION = {
  route: '/v1/inventory',
  timeoutMs: 1500,
  maxBytes: 4 << 20,
  read: (json: unknown): unknown => json,
};

/** This agent's own addresses and ports. */
export type Self = Pick<AgentInfo, 'addresses' | 'echoPort' | 'httpPort'>;

/** In place of the node's packets and the API's lists. */
export type OtherTraffic = Pick<AgentOptions, 'handshakes' | 'nameFlows'>;

export interface Assembly {
  agent: Agent;
  api: AgentApi;
  source: InventorySource;
  /** For Events and other writes. Absent outside a cluster, and for a single look. */
  client: ApiClient | undefined;
  capture: CaptureSwitch | undefined;
  token: () => string | undefined;
  callers: Callers;
  /** The same object until they change. */
  self: () => Self;
  onProbed: () => void;
}

export function apiServerOfPod(): Endpoint {
  const { KUBERNETES_SERVICE_HOST: address, KUBERNETES_SERVICE_PORT: port } = process.env;
  if (!address)
    throw new OperatorError(
      'this is not a Kubernetes pod (KUBERNETES_SERVICE_HOST is not set); say what to probe with --inventory FILE, or try `pathprobe demo`',
    );
  return { address, port: Number(port) || 443 };
}

function startSource(settings: Settings, log: Log, ask: AskAgent, resident: boolean): InventorySource {
  if (settings.inventory !== undefined) return startFileSource({ settings, log });
  const hostAgent = settings.nodeIps.map((ip) => ({ address: ip, port: settings.httpPort }));
  return startClusterSource({
    settings,
    log,
    mayWatchCluster: resident,
    apiServer: apiServerOfPod(),
    fromHostAgent:
      settings.variant === 'pod' && hostAgent.length > 0 ? () => ask(hostAgent, INVENTORY_QUESTION) : undefined,
  });
}

/** An inventory file may move the agent while it runs. A pod's addresses never change. */
function followOwnAddresses(settings: Settings, source: InventorySource, resident: boolean): () => Self {
  const listed = ({ agents, node }: Inventory): Self | undefined => {
    const own = agentOn(agents, node, settings.variant);
    return own && { addresses: own.addresses, echoPort: own.echoPort, httpPort: own.httpPort };
  };
  let inventory = source.current();
  let self = listed(inventory) ?? {
    // A single look may not have been told its addresses.
    addresses: settings.podIps.length > 0 || resident ? settings.podIps : routableAddresses(),
    echoPort: settings.echoPort,
    httpPort: settings.httpPort,
  };
  if (self.addresses.length === 0)
    throw new OperatorError('podIps is empty; set PATHPROBE_POD_IPS from status.podIPs, as the chart does');
  return () => {
    if (settings.inventory === undefined || inventory === source.current()) return self;
    inventory = source.current();
    const latest = listed(inventory);
    if (latest && !isDeepStrictEqual(latest, self)) self = latest;
    return self;
  };
}

/** Builds an agent, not yet started. `resident` is false for a single look. */
export function assemble(
  settings: Settings,
  log: Log,
  resident: boolean,
  moreNotices: () => string[] = () => [],
  otherTraffic?: OtherTraffic,
): Assembly {
  // Only the host agent sees the node's own network.
  const isOnHost = settings.variant === 'host';
  const netlink = isOnHost ? openNetlink() : undefined;
  const network = isOnHost ? new NetworkWatcher('/', netlink, followDeletedRules()) : undefined;
  const capture = network && resident ? new CaptureSwitch(settings, network, log) : undefined;
  const { pinger, notices } = openIcmpAndDropRoot(settings);
  const token = tokenFrom(settings.tokenFile);
  const key = keyFrom(() => source.credentials.token());
  const ask = agentClient(token, key);
  const source: InventorySource = startSource(settings, log, ask, resident);
  for (const notice of notices) log('warn', 'icmp_unavailable', { notice });

  const client = resident && settings.inventory === undefined ? apiClientFor(source, apiServerOfPod()) : undefined;
  const self = followOwnAddresses(settings, source, resident);
  const families = (): Family[] => distinct(self().addresses.map(familyOf));
  const ownAddresses = (): string[] => ['127.0.0.1', ...self().addresses];
  const context = {
    ...settings,
    credentials: source.credentials,
    key,
    pinger,
    mtuFor: pathMtu,
    nameSettings: ownNameSettings,
  };
  const clusterNames = (): NameSettings => ({ ...source.current().dns, search: [], ndots: 1, hosts: '' });
  const patientContext = { ...context, patienceMs: SLOW.patienceMs };
  let lastProbedAt = performance.now();
  const processState = {
    get notices() {
      return [...notices, ...moreNotices()];
    },
    lastProbedAt: () => lastProbedAt,
    renderMetrics: () => metrics.render(),
  };
  const metrics: Metrics = new Metrics(() => metricsState(agent, processState));
  const agent = new Agent({
    settings,
    source,
    log,
    ask,
    markKey: () => [key(), token()].join(''),
    readOpenIncidents: client && settings.events ? incidentReader(settings, source, client) : undefined,
    factsReader: new FactsReader(),
    askProxyMode: settings.inventory === undefined ? () => kubeProxyMode(ownAddresses()) : undefined,
    proxyPages: settings.inventory === undefined ? kubeProxyPages(ownAddresses, families) : undefined,
    usage: isOnHost ? new UsageReader('/', netlink, openEthtool()) : undefined,
    network,
    get handshakes() {
      return capture?.handshakes;
    },
    nameFlows:
      client && settings.variant === 'host'
        ? flowNamer({ client, inventory: () => source.current(), ownAddresses: routableAddresses })
        : undefined,
    ...otherTraffic,
    trace: pinger && ((address) => pinger.trace(address, settings.replyTimeout)),
    get families() {
      return families();
    },
    resident,
    // UDP could leave in fragments.
    mtuOverTcpOnly: !hasSocketOptions(),
    beatOffsetMs: BEAT_OFFSET_MS,
    recorder: resident ? new Recorder() : undefined,
    get icmpFamilies() {
      return families().filter((family) => pinger?.supports(family));
    },
    probe: (check) => runProbe(check, check.awaitsLateAnswer ? patientContext : context),
    sendHeartbeat: heartbeatSender(),
    probeHop: (from) => hopProbe(from, { ...context, nameSettings: clusterNames }),
    onLatency: (path, seconds) => metrics.observe(path, seconds),
  });
  return {
    agent,
    api: agentApi(agent, processState),
    source,
    client,
    capture,
    token,
    callers: new Callers({
      allowFrom: settings.allowFrom,
      key,
      inventory: () => source.current(),
      podAddresses: settings.variant === 'pod' ? settings.podIps : [],
      trustsListedAgents: settings.inventory !== undefined,
    }),
    self,
    onProbed: () => {
      lastProbedAt = performance.now();
    },
  };
}
