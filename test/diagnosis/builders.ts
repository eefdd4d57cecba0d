// Hand-made evidence and faults. The observer is w1, in a cluster of three control-plane nodes and three workers.
import type { Cause, Explanation } from '../../src/engine/explain/cause.ts';
import type { Evidence } from '../../src/engine/evidence.ts';
import type { Fault } from '../../src/engine/fault.ts';
import { SILENT } from '../../src/engine/localise/failure-kinds.ts';
import { stepText } from '../../src/engine/explain/step-text.ts';
import { EMPTY_MEMORY, think, type Decision } from '../../src/engine/think.ts';
import type { FailureDetails } from '../../src/model/check.ts';
import type { Facts } from '../../src/model/facts.ts';
import type { NodeStatus } from '../../src/model/inventory.ts';
import type { Observation } from '../../src/model/observation.ts';
import type { Reason } from '../../src/model/terms.ts';
import { component, type ComponentKind } from '../../src/engine/route/components.ts';
import { REGISTRY } from '../../src/registry.ts';

export const NOW = 100_000;
export const NODES = ['cp1', 'cp2', 'cp3', 'w1', 'w2', 'w3'];
export const CONTROL_PLANE = NODES.slice(0, 3);
export const OTHERS = NODES.filter((node) => node !== 'w1');
export const nodeIp = (node: string): string => `10.1.0.${NODES.indexOf(node) + 1}`;
export const podIp = (node: string): string => `10.2.${NODES.indexOf(node) + 1}.2`;

type Fields = Partial<Observation>;

/** One probe a second, the last of them a second before `NOW`: `.` passed and `x` failed. */
export function probes(marks: string, reason: Reason = 'timeout', details?: FailureDetails): Fields {
  return {
    attempts: [...marks].map((mark, index) => ({
      at: NOW - (marks.length - index) * 1000,
      reason: mark === 'x' ? reason : undefined,
    })),
    failure: marks.includes('x') ? { reason, message: `it said ${reason}`, details } : undefined,
  };
}

export const UP = probes('..........');
export const failingWith = (reason: Reason, details?: FailureDetails): Fields => probes('....xxxxxx', reason, details);
export const DOWN = failingWith('timeout');

/** Every second probe is slow, which in a fault about slowness stands as a failure. */
export const HALF_SLOW: Fields = {
  ...probes('....x.x.x.'),
  failure: undefined,
  slowness: { worstMs: 220, usualMs: 0.3 },
};

export function check(...parts: Fields[]): Observation {
  const usual = { source: 'w1', variant: 'host', protocol: 'tcp', family: 'ipv4', canRaiseFinding: true, ...UP };
  const all = Object.assign(usual, ...parts);
  return {
    toPod: all.path === 'pod' || all.target.startsWith('pod/') || undefined,
    definition: REGISTRY.path(all.path),
    key: [all.source, all.variant, all.path, all.target, all.protocol, all.family].join('|'),
    ...all,
  };
}

export const nodeEcho = (node: string, ...more: Fields[]): Observation =>
  check({ path: 'node_ip', target: node, node, address: nodeIp(node), port: 9474 }, ...more);

export const podEcho = (node: string, ...more: Fields[]): Observation =>
  check({ path: 'pod', variant: 'pod', target: node, node, address: podIp(node), port: 9474 }, ...more);

export const apiServer = (node: string, ...more: Fields[]): Observation =>
  check(
    { path: 'api_endpoint', role: 'in_service', target: `${node}:6443`, node, address: nodeIp(node), port: 6443 },
    ...more,
  );

export const apiVip = (...more: Fields[]): Observation =>
  check({ path: 'service_vip', target: 'default/kubernetes:443', address: '10.3.0.1', port: 443 }, ...more);

export const nameserver = (...more: Fields[]): Observation =>
  check(
    { path: 'dns', target: 'kubernetes.default.svc.cluster.local.@10.3.0.10', address: '10.3.0.10' },
    { port: 53, protocol: 'udp', params: { name: 'kubernetes.default.svc.cluster.local.' } },
    ...more,
  );

export const REPLICAS = ['w2', 'w3'].map((node, index) => ({
  pod: `dns-${index}`,
  node,
  address: `10.4.0.${index + 1}`,
  port: 53,
  ready: true,
  terminating: false,
}));

export function replica(index: number, ...more: Fields[]): Observation {
  const { pod, node, address, port } = REPLICAS[index]!;
  return check({ path: 'dns_endpoint', target: pod, node, address, port, protocol: 'udp' }, ...more);
}

export const dnsWith = (replicas = REPLICAS): Evidence['inventory']['dns'] => ({
  nameservers: [{ address: '10.3.0.10', port: 53 }],
  clusterDomain: 'cluster.local',
  replicas,
});

export const WEB = {
  namespace: 'shop',
  name: 'web',
  port: 80,
  clusterIps: ['10.3.0.9'],
  backends: ['w2', 'w3'].map((node, index) => ({ address: `10.5.0.${index}`, port: 8080, node, pod: `web-${index}` })),
};

export const webVip = (...more: Fields[]): Observation =>
  check({ path: 'service', role: 'user', target: 'shop/web:80', address: '10.3.0.9', port: 80 }, ...more);

export function webBackend(index: number, ...more: Fields[]): Observation {
  const { address, port, node } = WEB.backends[index]!;
  return check(
    { path: 'service_backend', role: 'user', target: 'shop/web:80', address, port, node, key: address },
    ...more,
  );
}

/** For the inventory of an agent that watches the whole cluster. */
export const watched = (seen: object): Pick<Evidence['inventory'], 'clusterWide'> => ({
  clusterWide: { apiExtensions: [], sandboxFailures: [], blindSpots: [], ...seen },
});

export const nodeStatus = (name: string, more: Partial<NodeStatus> = {}): NodeStatus => ({
  name,
  deleted: false,
  leaving: false,
  taints: [],
  ...more,
});

type Overrides = Partial<Omit<Evidence, 'inventory' | 'settings' | 'facts'>> & {
  inventory?: Partial<Evidence['inventory']>;
  settings?: Partial<Evidence['settings']>;
  facts?: Partial<Facts>;
};

export function evidenceOf(observations: Observation[] = [], overrides: Overrides = {}): Evidence {
  const { inventory, settings, facts, ...rest } = overrides;
  return {
    variant: 'host',
    wallClock: Date.parse('2026-01-01T12:00:00Z'),
    settings: {
      namespace: 'pathprobe',
      dnsNamespace: 'kube-system',
      dnsSelector: 'k8s-app=kube-dns',
      httpPort: 9473,
      echoPort: 9474,
      hairpin: 'auto',
      replyTimeout: 1000,
      custom: [],
      ...settings,
    },
    inventory: {
      node: 'w1',
      zone: 'a',
      nodeAddresses: [nodeIp('w1')],
      nodeCount: NODES.length,
      api: {
        vip: { address: '10.3.0.1', port: 443 },
        endpoints: CONTROL_PLANE.map((node) => ({ node, address: nodeIp(node), port: 6443 })),
      },
      controlPlane: CONTROL_PLANE.map((name) => ({ name, addresses: [nodeIp(name)] })),
      dns: dnsWith(),
      services: [],
      nodes: [],
      ...inventory,
    },
    others: OTHERS.map((name) => ({ name, zone: 'a' })),
    peers: [...OTHERS],
    observations,
    claims: [],
    omitted: 0,
    scarceBudgets: [],
    hadPodNetwork: true,
    facts: facts && { forwarding: {}, bridgeNetfilter: {}, interfaces: [], routes: [], tunnelPorts: [], ...facts },
    states: [],
    traces: [],
    paths: REGISTRY.paths,
    ...rest,
  };
}

/** An outage that began with the first failure of `DOWN`. `place` is a component's kind and names, as `link w1 w2`. */
export function faultAt(place: string, failing: Observation | Observation[], more: Partial<Fault> = {}): Fault {
  const [kind, name, other] = place.split(' ');
  const checks = [failing].flat() as Fault['failing'];
  const [start, end] = [NOW - 6000, NOW - 1000];
  return {
    component: component(kind as ComponentKind, name, other),
    symptom: 'down',
    scope: [],
    failureKinds: SILENT,
    rate: 1,
    episodes: [{ start, end }],
    since: start,
    lastFailureAt: end,
    ongoing: true,
    partial: false,
    failing: checks,
    failures: 6 * checks.length,
    confirmedBy: [],
    exposed: new Map(checks.map((one) => [one, 1])),
    perhapsExposed: new Map(checks.map((one) => [one, 1])),
    ...more,
  };
}

/** What a cause says, with its default severity filled in and its lists as text. Throws if it declines. */
export function said(
  cause: Cause,
  fault: Fault,
  evidence = evidenceOf(fault.failing),
): Omit<Explanation, 'evidence' | 'next'> & { about: string; evidence: string; next: string } {
  const answer = cause.explain(fault, evidence);
  if (typeof answer !== 'object') throw new Error(`${cause.name} answered ${answer}`);
  const { subjectKind, subject, severity = 'critical', evidence: lines = [], next } = answer;
  return {
    ...answer,
    about: `${severity} ${subjectKind} ${subject}`,
    evidence: lines.join('\n'),
    next: next.map((step) => stepText(step, evidence, answer.outOfReach)).join('\n'),
  };
}

export const declines = (cause: Cause, fault: Fault, evidence = evidenceOf(fault.failing)): boolean =>
  cause.explain(fault, evidence) === undefined;

/** The echoes that `source` sends to each of the other nodes. Those to the nodes in `silent` fail. */
export function meshFrom(source: string, silent: string[] = [], failure = DOWN): Observation[] {
  return NODES.filter((node) => node !== source).flatMap((node) => {
    const results = silent.includes(node) ? failure : UP;
    return [nodeEcho(node, { source }, results), podEcho(node, { source }, results)];
  });
}

/** Diagnoses twice a second for `seconds`, and moves the probes along so that they stay as fresh as at `NOW`. */
export function decisionAfter(seconds: number, evidence: Evidence, registry = REGISTRY): Decision {
  let decision = think(evidence, EMPTY_MEMORY, NOW, registry);
  for (let ms = 500; ms <= seconds * 1000; ms += 500) {
    const observations = evidence.observations.map((one) => ({
      ...one,
      attempts: one.attempts.map((attempt) => ({ ...attempt, at: attempt.at + ms })),
    }));
    decision = think({ ...evidence, observations }, decision.memory, NOW + ms, registry);
  }
  return decision;
}

export const namesOf = ({ findings }: Decision): string[] =>
  findings.map(({ cause, subject }) => `${cause} ${subject}`);
