// The faults of the components that paths share.
import { ANY_FAILURE, ASTRAY, BAD_ANSWER, BLOCKED, FAILURE } from './failure-kinds.ts';
import {
  alwaysOrOften,
  down,
  FAMILY,
  loss,
  PODS,
  PROTOCOL,
  size,
  SOURCE,
  type Mode,
  type ModeOptions,
  type Modes,
  type Scopes,
} from './modes.ts';

/** For a wide component, one blocked protocol is far more often a firewall in front of the agents' port. */
const RARELY_PROTOCOL: Scopes = { tcp: 6, udp: 6 };
const DIRECTION: Scopes = { outbound: 2, inbound: 2 };
const ENDS: Scopes = { nearHost: 2, nearPod: 2, farHost: 2, farPod: 2 };
const POD_TRAFFIC: Scopes = { pods: 0.5, toPod: 1, fromPod: 1.5 };
const SERVICE: Scopes = { api: 1, dns: 1 };

/** A network that rejects is rare. It must cost more than the two stopped agents that would look the same. */
const REJECTING = 12;

const network = (cost: number, options: ModeOptions): Mode[] => [
  down(cost, options),
  down(cost + REJECTING, { ...options, causes: BLOCKED, needs: FAILURE.refused }),
];

const zone = (cost: number): Mode[] => [
  ...network(cost, { scopes: { ...FAMILY, ...RARELY_PROTOCOL, ...POD_TRAFFIC, ...DIRECTION } }),
  loss(cost + 3, { scopes: { ...FAMILY, pods: 2 } }),
  size(cost + 2, { ...FAMILY, ...POD_TRAFFIC }),
];

const proxy = (cost: number): Mode[] => [
  down(cost, { causes: ASTRAY, scopes: { ...FAMILY, ...PROTOCOL, ...SERVICE, ...SOURCE } }),
  loss(cost + 4, { causes: ASTRAY, scopes: { ...FAMILY, ...PROTOCOL, ...SERVICE } }),
  // A reply from a pod on the same bridge is not translated back.
  down(cost + 0.5, {
    causes: ASTRAY,
    hits: ['fromPod', 'toPod', 'local'],
    scopes: { ...FAMILY, dns: 0.5 },
    partial: true,
  }),
  // Translated packets from the host are spoilt in the tunnel.
  down(cost + 0.5, { hits: ['fromHost', 'toPod', 'remote'], scopes: { ...FAMILY, ...PROTOCOL }, partial: true }),
  down(cost, { causes: FAILURE.wrongAnswer, hits: ['dns'], scopes: { ...PROTOCOL, ...SOURCE } }),
];

const UNANSWERED = FAILURE.refused | FAILURE.noReply | FAILURE.silentDatagram;

const FIREWALL_SCOPES: Scopes = { ...FAMILY, ...PROTOCOL, toHost: 0, toPod: 1, fromHost: 1, fromPod: 2 };

export const SHARED_FAULTS: Modes = {
  node: [
    ...network(10.5, {
      scopes: { ...FAMILY, ...RARELY_PROTOCOL, remote: 0, betweenNodes: 3, outbound: 4, nearHost: 3 },
    }),
    loss(13, { scopes: { ...FAMILY, remote: 0, udp: 5 } }),
    size(12, { ...FAMILY, ...DIRECTION, nearHost: 1, nearPod: 1, pods: 3, toPod: 3 }),
  ],
  pod_network: [
    ...network(11, {
      hits: ['nearPod'],
      scopes: { ...FAMILY, ...DIRECTION, remote: 0, local: 2, toPod: 1, farPod: 2 },
    }),
    // A tunnel also carries the host's traffic to other nodes' pods.
    down(15, { hits: ['remote'], scopes: { ...FAMILY, toPod: 1 } }),
    loss(15, { scopes: { ...FAMILY, remote: 0, nearPod: 0, toPod: 2 } }),
  ],
  link: [
    ...network(13, { scopes: { ...FAMILY, ...DIRECTION, ...ENDS, tcp: 2, udp: 2, pods: 2, toPod: 3 } }),
    loss(16, { scopes: FAMILY }),
    size(15, { ...FAMILY, pods: 2 }),
  ],
  zone: zone(12),
  zone_link: zone(14),
  network: [
    down(13, { scopes: { ...FAMILY, ...RARELY_PROTOCOL, ...POD_TRAFFIC } }),
    down(13 + REJECTING, { causes: BLOCKED, needs: FAILURE.refused, hits: ['pods'], scopes: { ...FAMILY, toPod: 1 } }),
    loss(14, { scopes: { ...FAMILY, pods: 2, udp: 5 } }),
    size(13, { ...FAMILY, ...POD_TRAFFIC, fromHost: 2, toHost: 2 }),
  ],
  firewall: [
    down(13, { causes: BLOCKED, hits: ['inbound', 'agentPort'], scopes: FIREWALL_SCOPES }),
    down(13, { hits: ['inbound', 'toHost'], scopes: { ...FAMILY, fromHost: 1 } }),
    down(16, { causes: BLOCKED, hits: ['outbound', 'agentPort'], scopes: FIREWALL_SCOPES }),
    down(15, { causes: BLOCKED, hits: ['local', 'agentPort'], scopes: { ...FAMILY, ...PROTOCOL, fromPod: 0 } }),
    // The node's own pods, on every port. One failure on another port is enough to prefer this to the last.
    ...network(15.5, { hits: ['local', 'fromPod'], hitsPings: false, scopes: FAMILY }),
  ],
  all_firewalls: [down(14, { causes: BLOCKED, hits: ['agentPort'], scopes: FIREWALL_SCOPES })],
  agent: [
    down(11, { causes: UNANSWERED, scopes: FAMILY }),
    // A starved agent answers now and then. Its kernel still accepts every connect.
    loss(17, { causes: UNANSWERED }),
  ],
  // It costs less than a firewall that rejects, which would look the same.
  both_agents: [down(12, { causes: UNANSWERED })],
  agent_address: [
    down(10, { causes: FAILURE.wrongPeer, scopes: { ...FAMILY, ...PROTOCOL, ...SOURCE, remote: 0.5 } }),
    loss(13, { causes: FAILURE.wrongPeer, scopes: FAMILY }),
  ],
  proxy: proxy(12),
  all_proxies: proxy(14),
  user_target: [
    down(9, { causes: ANY_FAILURE, scopes: { ...FAMILY, ...SOURCE } }),
    loss(13, { causes: ANY_FAILURE, hitsPings: true, scopes: { ...FAMILY, ...SOURCE } }),
  ],
  path: [
    down(21, { causes: ANY_FAILURE, scopes: { ...FAMILY, ...PROTOCOL, ...SOURCE, agentPort: 0, request: 1 } }),
    // One that could cause every kind of failure would fit better than two known faults that each cause their own.
    ...[ANY_FAILURE & ~BAD_ANSWER, BAD_ANSWER].map((causes) =>
      loss(30, { causes, scopes: { ...FAMILY, ...PROTOCOL, ...SOURCE } }),
    ),
  ],
};

export const SLOW_NETWORK_FAULTS: Modes = {
  // An agent that starts on a slow node takes that for normal, so there only the others see it.
  node: alwaysOrOften(12, { ...FAMILY, remote: 0, inbound: 3, nearPod: 2 }),
  zone: alwaysOrOften(13, PODS),
  network: alwaysOrOften(14, PODS),
  zone_link: alwaysOrOften(14.5, PODS),
  link: alwaysOrOften(15, PODS),
};
