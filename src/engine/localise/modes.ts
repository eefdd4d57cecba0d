// The ways in which each kind of component can fail, and what it costs to assume each.
//
// A cost is in nats, so 12 is about what two lost probes are worth. Costs matter in two ways: one fault must be cheaper
// than two, and where no probe can tell two faults apart, the cheaper one is named.
import { TRAIT, type ComponentKind, type Trait, type Traits } from '../route/components.ts';
import { ANY_FAILURE, FAILURE, SILENT } from './failure-kinds.ts';

export type Symptom = 'down' | 'loss' | 'size' | 'flapping' | 'slow';

/** The traits that a fault may be limited to, each with its further cost. */
export type Scopes = Partial<Record<Trait, number>>;

export interface Mode {
  symptom: Symptom;
  cost: number;
  /** The kinds of failure that it causes. */
  causes: number;
  /** It is only tried when there is a failure of these kinds, since a cheaper mode explains the others. */
  needs: number;
  /** The traits of all traffic that it can hit. */
  hits: Traits;
  scopes: { trait: Traits; cost: number }[];
  /** It only ever stops a share of a check's probes, so it can be named without a check that it stops entirely. */
  partial: boolean;
}

interface ModeOptions {
  causes?: number;
  needs?: number;
  hits?: Trait[];
  scopes?: Scopes;
  partial?: boolean;
}

function mode(symptom: Symptom, cost: number, usualCauses: number, options: ModeOptions): Mode {
  const { causes = usualCauses, needs = 0, hits = [], scopes = {}, partial = false } = options;
  return {
    symptom,
    cost,
    causes,
    needs,
    partial,
    hits: hits.reduce((all, trait) => all | TRAIT[trait], 0),
    scopes: Object.entries(scopes).map(([trait, extra]) => ({ trait: TRAIT[trait as Trait], cost: extra })),
  };
}

export const down = (cost: number, options: ModeOptions = {}): Mode => mode('down', cost, SILENT, options);
export const loss = (cost: number, options: ModeOptions = {}): Mode =>
  mode('loss', cost, SILENT | FAILURE.noReply, options);
const size = (cost: number, scopes: Scopes): Mode =>
  mode('size', cost, FAILURE.tooBig | FAILURE.noReply, { hits: ['large', 'remote'], scopes });

export const FAMILY: Scopes = { ipv4: 1, ipv6: 1 };
const PROTOCOL: Scopes = { tcp: 1, udp: 1 };
/** For a wide component, one blocked protocol is far more often a firewall in front of the agents' port. */
const RARELY_PROTOCOL: Scopes = { tcp: 6, udp: 6 };
const SOURCE: Scopes = { fromHost: 2, fromPod: 1 };
const DIRECTION: Scopes = { outbound: 2, inbound: 2 };
const ENDS: Scopes = { nearHost: 2, nearPod: 2, farHost: 2, farPod: 2 };
const POD_TRAFFIC: Scopes = { pods: 0.5, toPod: 1, fromPod: 1.5 };
const SERVICE: Scopes = { api: 1, dns: 1 };

const BLOCKED = SILENT | FAILURE.refused;
const ASTRAY = BLOCKED | FAILURE.wrongPeer;
const NOT_SERVING = BLOCKED | FAILURE.noReply | FAILURE.serverError | FAILURE.wrongPeer;
const NOT_READY = FAILURE.serverError | FAILURE.noReply;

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

const apiServer = (cost: number, hits: Trait[], scopes: Scopes): Mode[] => [
  down(cost, { causes: BLOCKED, hits, scopes: { ...scopes, remote: 0.5 } }),
  down(cost + 0.2, { causes: NOT_READY, hits: [...hits, 'request'] }),
  down(cost, { causes: FAILURE.certificate, hits: [...hits, 'request'] }),
];

const flakyApiServer = (cost: number): Mode[] => [
  loss(cost, { causes: BLOCKED }),
  loss(cost, { causes: NOT_READY, hits: ['request'] }),
];

const dnsServer = (cost: number, scopes: Scopes): Mode[] => [
  down(cost, { causes: NOT_SERVING, scopes: { ...FAMILY, ...PROTOCOL, ...scopes } }),
  down(cost, { causes: FAILURE.wrongAnswer, scopes: { ...FAMILY, ...PROTOCOL } }),
  loss(cost + 5, { causes: NOT_SERVING, scopes: PROTOCOL }),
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

const FIREWALL_SCOPES: Scopes = { ...FAMILY, ...PROTOCOL, toHost: 0, toPod: 1, fromHost: 1, fromPod: 2 };

/** A kind of component that is absent has no fault that these checks could show. */
export type Modes = Partial<Record<ComponentKind, Mode[]>>;

export const MODES: Modes = {
  node: [
    ...network(10.5, { scopes: { ...FAMILY, ...RARELY_PROTOCOL, remote: 0, betweenNodes: 3, outbound: 4 } }),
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
    down(15, { causes: BLOCKED, hits: ['local', 'agentPort'], scopes: { ...FAMILY, ...PROTOCOL } }),
  ],
  all_firewalls: [down(14, { causes: BLOCKED, hits: ['agentPort'], scopes: FIREWALL_SCOPES })],
  agent: [
    down(11, { causes: FAILURE.refused | FAILURE.noReply | FAILURE.silentDatagram, scopes: FAMILY }),
    // A starved agent answers now and then. Its kernel still accepts every connect.
    loss(17, { causes: FAILURE.refused | FAILURE.noReply | FAILURE.silentDatagram }),
  ],
  agent_address: [
    down(10, { causes: FAILURE.wrongPeer, scopes: { ...FAMILY, ...PROTOCOL, ...SOURCE, remote: 0.5 } }),
    loss(13, { causes: FAILURE.wrongPeer, scopes: FAMILY }),
  ],
  proxy: proxy(12),
  all_proxies: proxy(14),
  service_hairpin: [down(10, { causes: ASTRAY, scopes: FAMILY })],
  api_server: [...apiServer(10, [], { fromPod: 4 }), ...flakyApiServer(15)],
  all_api_servers: [...apiServer(11, [], { fromPod: 2.5 }), ...flakyApiServer(16)],
  api_service: [
    down(12, { causes: FAILURE.serverError, hits: ['request'] }),
    down(12, { causes: FAILURE.certificate, hits: ['request'] }),
  ],
  api_access: [
    ...apiServer(12, ['api'], SOURCE),
    // Over a tunnel, the servers' nodes still reach the pods, from the tunnel's address.
    down(13, { causes: BLOCKED, hits: ['nearPod', 'remote'], scopes: { ...FAMILY, outbound: 0.5 } }),
  ],
  api_server_access: [down(13, { causes: BLOCKED, scopes: SOURCE })],
  redirect: [down(9.5, { causes: BLOCKED, scopes: { local: 0, fromHost: 0.5 } })],
  balancer: [...apiServer(10.5, [], {}), ...flakyApiServer(16)],
  balancer_hairpin: [down(10, { scopes: SOURCE, partial: true })],
  dns_replica: dnsServer(10, { remote: 3 }),
  all_dns_replicas: dnsServer(11, { remote: 2, fromPod: 2 }),
  dns_access: [down(13, { causes: BLOCKED, scopes: { ...FAMILY, ...PROTOCOL, ...SOURCE, remote: 1 } })],
  dns_cache: dnsServer(9.5, SOURCE),
  dns_name: [down(9.5, { causes: ANY_FAILURE, scopes: PROTOCOL }), loss(14, { causes: ANY_FAILURE })],
  user_target: [
    down(9, { causes: ANY_FAILURE, scopes: { ...FAMILY, ...SOURCE } }),
    loss(13, { causes: ANY_FAILURE, scopes: { ...FAMILY, ...SOURCE } }),
  ],
  backend: [down(9.5, { causes: BLOCKED }), loss(14, { causes: BLOCKED })],
  service_rules: [down(10, { causes: BLOCKED, scopes: { ...FAMILY, ...SOURCE } }), loss(14, { causes: BLOCKED })],
  egress: [down(10.5, { causes: BLOCKED | FAILURE.noReply, scopes: FAMILY })],
  path: [
    down(21, { causes: ANY_FAILURE, scopes: { ...FAMILY, ...PROTOCOL, ...SOURCE, agentPort: 0, request: 1 } }),
    loss(30, { causes: ANY_FAILURE, scopes: { ...FAMILY, ...PROTOCOL, ...SOURCE } }),
  ],
};
