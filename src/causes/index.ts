import type { Cause } from '../engine/explain/cause.ts';
import addressConflict from './address_conflict.ts';
import agentBlockedByPolicy from './agent_blocked_by_policy.ts';
import agentUnresponsive from './agent_unresponsive.ts';
import bridgeNetfilterOff from './bridge_netfilter_off.ts';
import conntrackFull from './conntrack_full.ts';
import forwardingOff from './forwarding_off.ts';
import hostToServiceBroken from './host_to_service_broken.ts';
import kubeletNotReporting from './kubelet_not_reporting.ts';
import { LIMIT_CAUSES } from './limits/index.ts';
import linkBroken from './link_broken.ts';
import linkFlapping from './link_flapping.ts';
import networkSlow from './network_slow.ts';
import nodeUnreachable from './node_unreachable.ts';
import packetLoss from './packet_loss.ts';
import pathNotChecked from './path_not_checked.ts';
import podNetworkMissing from './pod_network_missing.ts';
import podRoutingBroken from './pod_routing_broken.ts';
import portFiltered from './port_filtered.ts';
import routeConflict from './route_conflict.ts';
import serviceProxyBroken from './service_proxy_broken.ts';
import unexplained from './unexplained.ts';
import zonePartition from './zone_partition.ts';

/** The causes about components that paths share. Each path lists its own. */
export const SHARED_CAUSES: Cause[] = [
  addressConflict,
  agentBlockedByPolicy,
  agentUnresponsive,
  bridgeNetfilterOff,
  conntrackFull,
  forwardingOff,
  hostToServiceBroken,
  kubeletNotReporting,
  ...LIMIT_CAUSES,
  linkBroken,
  linkFlapping,
  networkSlow,
  nodeUnreachable,
  packetLoss,
  pathNotChecked,
  podNetworkMissing,
  podRoutingBroken,
  portFiltered,
  routeConflict,
  serviceProxyBroken,
  unexplained,
  zonePartition,
];
