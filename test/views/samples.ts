// Reports as a five-node, dual-stack cluster would give them, for the views and all that serve or read them.

export const NOW = '2026-01-01T03:00:00.000Z';
export const ago = (seconds) => new Date(Date.parse(NOW) - seconds * 1000).toISOString();
export const HOSTILE = '"><img src=x onerror="window.owned=1"></title></script>\x1b[2J\r\n\u202e\\\'';

export const NODES = ['cp1', 'cp2', 'cp3', 'w1', 'w2'];

export const finding = (fields = {}) => ({
  cause: 'node_unreachable',
  subject: 'w2',
  subjectKind: 'node',
  severity: 'critical',
  since: ago(45),
  summary: 'Nothing reaches node w2, on its node address or its pods, while the other nodes reach each other.',
  evidence: ['node_ip to w2: 0 of 24 probes passed, over TCP, UDP and ICMP', 'cp2, cp3 and w1 answer on every path'],
  next: ['kubectl describe node w2', 'ping -c 3 10.240.0.15'],
  ...fields,
});

export const check = (fields = {}) => ({
  path: 'node_ip',
  target: 'w1',
  address: '10.240.0.14',
  port: 9474,
  protocol: 'tcp',
  family: 'ipv4',
  sent: 12,
  ok: 12,
  ratio: 1,
  counted: true,
  latencyMs: 0.42,
  recent: '.'.repeat(60),
  recentLatency: 'JKJIJL'.repeat(10),
  ...fields,
});

export const down = (passing, message = 'no answer to the connection attempt within 900 ms') => ({
  ...passing,
  ok: 0,
  ratio: 0,
  latencyMs: undefined,
  recent: '.'.repeat(46) + 'x'.repeat(14),
  recentLatency: 'J'.repeat(46) + '-'.repeat(14),
  lastFailure: { time: ago(3), reason: 'timeout', message },
});

function checksOf(variant) {
  const single = (path, target, protocols, address, port) =>
    protocols.map((protocol) =>
      check({ path, target, protocol, address, port, latencyMs: protocol === 'https' ? 4.8 : 0.6 }),
    );
  const echoes = (path, target, protocols, n) =>
    ['ipv4', 'ipv6'].flatMap((family) =>
      protocols.map((protocol) =>
        check({
          path,
          target,
          protocol,
          family,
          counted: protocol !== 'icmp',
          port: protocol === 'icmp' ? 0 : 9474,
          address: family === 'ipv4' ? `10.240.0.${11 + n}` : `fd00::${11 + n}`,
        }),
      ),
    );
  return [
    ...single('service_vip', 'default/kubernetes:443', ['tcp', 'https'], '10.96.0.1', 443),
    ...NODES.slice(0, 3).flatMap((node, n) =>
      single('api_endpoint', `${node}:443`, ['tcp', 'https'], `10.240.0.${11 + n}`, 443),
    ),
    ...single('hairpin', 'cp1', ['https'], '10.240.0.11', 4443),
    ...single('dns', 'kubernetes.default.svc.cluster.local@10.96.0.10', ['udp', 'tcp'], '10.96.0.10', 53),
    ...single(
      variant === 'host' ? 'service' : 'service_hairpin',
      'pathprobe/pathprobe:9474',
      ['tcp'],
      '10.96.7.7',
      9474,
    ),
    ...NODES.flatMap((node, n) => [
      ...echoes('node_ip', node, ['tcp', 'udp', 'icmp'], n),
      ...(n > 0 || variant === 'host' ? echoes('pod', node, ['tcp', 'udp', 'icmp'], n) : []),
      ...(n > 0 ? echoes('mtu', `${variant === 'host' ? 'node' : 'pod'}/${node}`, ['udp'], n) : []),
    ]),
  ];
}

export const agent = (variant, fields = {}) => ({
  variant,
  version: '0.1.0',
  windowSeconds: 60,
  notices: [],
  checks: checksOf(variant),
  inventory: { source: 'api', ageSeconds: 0, stale: false, problems: [] },
  ...fields,
});

export const blindSpot = (fields = {}) => ({
  variant: 'host',
  path: 'node_ip',
  protocol: 'udp',
  family: 'ipv4',
  reason: 'never_worked',
  message: 'UDP port 9474 has never answered. Open it between the nodes.',
  warns: false,
  ...fields,
});

/** What a report says on a cluster whose firewall has always kept UDP out. */
export const closedUdp = () => ({
  platform: { distribution: 'eks', plugin: 'aws-vpc-cni', proxy: 'iptables', dnsService: 'kube-system/kube-dns' },
  notChecked: [
    ...['host', 'pod'].flatMap((variant) => ['node_ip', 'pod'].map((path) => blindSpot({ variant, path }))),
    blindSpot({ path: 'hairpin', protocol: 'any', family: 'ipv6', reason: 'disabled', message: 'It is switched off.' }),
  ],
});

/** `fails` picks the checks that are down. */
export const report = (fields = {}, fails = (each, variant) => !variant) => ({
  version: 1,
  node: 'cp1',
  zone: 'a',
  time: NOW,
  status: 'ok',
  settled: true,
  findings: [],
  missing: [],
  agents: ['host', 'pod'].map((variant) =>
    agent(variant, { checks: checksOf(variant).map((each) => (fails(each, variant) ? down(each) : each)) }),
  ),
  ...fields,
});

export const outageReport = () =>
  report({ status: 'failing', findings: [finding()] }, (each) => each.target.endsWith('w2'));

/**
 * Each node probes at most eight others. `ratio(source, target, link)` says how well, by their numbers, and
 * `sharedRatio(source, link)` how well it reaches the API and DNS. The summaries of `brief` nodes had no room for that or for latency.
 */
export function cluster({
  size = 5,
  ratio = () => 1,
  sharedRatio = () => 1,
  brief = [],
  silent = [],
  name = (n) => NODES[n] ?? `node-${n}`,
  ...fields
} = {}) {
  const steps = size <= 9 ? Array.from({ length: size - 1 }, (_, n) => n + 1) : [1, 2, 3, 5, 8, 34, 55, 89];
  const kinds = ['host', 'pod'].flatMap((variant) => ['node_ip', 'pod', 'mtu'].map((path) => ({ variant, path })));
  const sharedKinds = ['host', 'pod'].flatMap((variant) => [
    { variant, path: 'service_vip', target: 'API', latencyMs: 6.2 },
    { variant, path: 'dns', target: 'DNS', latencyMs: 0.8 },
    { variant, path: 'service', target: 'Services', latencyMs: 0.7 },
  ]);
  const link = (n, peer, kind) => ({
    ...kind,
    target: name(peer),
    ratio: ratio(n, peer, kind),
    ...(!brief.includes(n) && { latencyMs: n % 3 === peer % 3 ? 0.4 : 2.5 }),
  });
  const nodes = Array.from({ length: size }, (_, n) => ({
    node: name(n),
    zone: 'abc'[n % 3],
    status: silent.includes(n) ? 'silent' : 'ok',
    links: silent.includes(n)
      ? []
      : steps.map((step) => (n + step) % size).flatMap((peer) => kinds.map((kind) => link(n, peer, kind))),
    ...(![...silent, ...brief].includes(n) && {
      shared: sharedKinds.map((kind) => ({ ...kind, ratio: sharedRatio(n, kind) })),
    }),
  }));
  return {
    version: 1,
    time: NOW,
    answeredBy: name(0),
    status: 'ok',
    settled: true,
    findings: [],
    asked: size,
    total: size,
    complete: true,
    nodes,
    ...fields,
  };
}

export const outageCluster = () =>
  cluster({
    status: 'failing',
    findings: [finding({ seenBy: NODES.slice(0, 4) })],
    silent: [4],
    ratio: (_, target) => Number(target !== 4),
  });

/** Every node gets slow answers from DNS, which the medians do not show yet. */
export function slowDnsCluster(fields = {}) {
  const findings = [finding({ cause: 'dns_slow', subject: 'cluster', subjectKind: 'cluster', severity: 'warning' })];
  const whole = cluster({ status: 'warning', findings, ...fields });
  for (const { shared } of whole.nodes) for (const link of shared) if (link.target === 'DNS') link.slowMs = 600;
  return whole;
}

export const history = (fields = {}) => ({
  node: 'cp1',
  variant: 'host',
  time: NOW,
  since: ago(86_400),
  findings: [
    {
      cause: 'node_unreachable',
      subject: 'w2',
      subjectKind: 'node',
      severity: 'critical',
      summary: 'Nothing reaches node w2.',
      start: ago(45),
    },
    {
      cause: 'packet_loss',
      subject: 'w1',
      subjectKind: 'node',
      severity: 'warning',
      summary: 'Node w1 loses packets.',
      start: ago(4000),
      end: ago(3700),
    },
  ],
  outages: [
    {
      variant: 'host',
      path: 'pod',
      family: 'ipv6',
      targets: ['w1', 'w2'],
      reason: 'timeout',
      message: 'no answer',
      start: ago(50),
      end: ago(20),
    },
  ],
  ...fields,
});

export const clusterHistory = (fields = {}) => ({
  version: 1,
  time: NOW,
  answeredBy: 'cp1',
  since: ago(43_200),
  outagesSince: ago(43_200),
  answered: 5,
  total: 5,
  findings: [...history().findings, { ...history().findings[0], start: ago(21_600), end: ago(10_860) }].map(
    (entry) => ({ ...entry, seenBy: ['cp1', 'cp2'] }),
  ),
  outages: [
    {
      targets: ['cp3'],
      paths: ['node_ip', 'pod'],
      seenBy: ['cp1', 'w1'],
      reason: 'timeout',
      message: 'no answer',
      start: ago(30_000),
      end: ago(29_996),
    },
  ],
  ...fields,
});

export const metricsState = (fields = {}) => ({
  node: 'cp1',
  zone: 'a',
  variant: 'host',
  paths: [
    { path: 'dns', family: 'ipv4', ratio: 0.5, sent: 24, failed: 12 },
    { path: 'pod', family: 'ipv6', sent: 0, failed: 0 },
  ],
  targets: [{ path: 'dns', family: 'ipv4', target: 'a@10.96.0.10', protocol: 'udp', ratio: 0.5 }],
  errors: [{ path: 'dns', reason: 'timeout', count: 12 }],
  watchedPaths: [],
  handshakes: [],
  zones: [],
  checks: [],
  checkLabels: new Map(),
  findings: [{ cause: 'dns_replica_failing', subject: 'coredns-1', severity: 'critical', summary: 'It is silent.' }],
  notChecked: [],
  discarded: { stall: 2, resources: 0, path_mtu: 0 },
  inventory: { source: 'api', ageSeconds: 7, stale: false, problems: [] },
  clusterNodes: 5,
  windowSeconds: 60,
  certificateExpiry: 1_800_000_000,
  icmpAvailable: true,
  lastProbedSeconds: 1,
  extraProbes: 3,
  diagnosisErrors: 0,
  ...fields,
});

/** A report, a cluster and a history with `text` wherever another program's words can get in. */
export function tainted(text) {
  const findings = [
    finding({ cause: text, subject: text, summary: text, since: text, evidence: [text], next: [text], seenBy: [text] }),
  ];
  const bad = {
    ...down(check({ path: text, target: text, address: text, protocol: text })),
    lastFailure: { time: text, reason: text, message: text },
  };
  const inventory = { source: 'api', ageSeconds: 500, stale: true, problems: [text] };
  const coverage = {
    platform: { distribution: text, plugin: text, tunnel: { kind: text, device: text }, proxy: text, dnsService: text },
    notChecked: [blindSpot({ path: text, protocol: text, message: text })],
    paths: ['hairpin', `${text}3`].map((path) => ({ path, status: 'not_checked', why: text })),
  };
  return {
    report: report({
      node: text,
      zone: text,
      time: text,
      status: 'failing',
      findings,
      ...coverage,
      missing: [{ variant: 'pod', why: text }],
      agents: [
        agent('host', {
          notices: [text],
          inventory,
          checks: [bad, check({ path: text, target: `${text}2`, protocol: text })],
        }),
      ],
    }),
    clusters: [3, 30].map((size) => {
      const whole = cluster({
        size,
        status: 'failing',
        findings,
        ...coverage,
        silent: [2],
        name: (n) => `${n}${text}`,
        ratio: (_, target) => Number(target !== 1),
      });
      return { ...whole, nodes: whole.nodes.map((node) => ({ ...node, zone: text })) };
    }),
    history: history({
      node: text,
      findings: [{ cause: text, subject: text, subjectKind: 'node', severity: 'critical', summary: text, start: NOW }],
      outages: [
        { variant: 'host', path: 'pod', family: 'ipv4', targets: [text], reason: 'other', message: text, start: NOW },
      ],
    }),
  };
}

export const application = (subject, status = 'passing', fields = {}) => ({
  subject,
  namespace: subject.split('/')[0],
  status,
  ...fields,
});

export const applicationFinding = (subject, fields = {}) =>
  finding({
    cause: 'service_failing',
    subject,
    subjectKind: 'check',
    owner: { namespace: subject.split('/')[0] },
    summary: `${subject} has no ready endpoints.`,
    evidence: [],
    next: [],
    ...fields,
  });

/** The shop is well, and the bank is not. */
export const teamsCluster = (fields = {}) =>
  cluster({
    status: 'failing',
    findings: [applicationFinding('bank/service/api', { seenBy: ['w1'] })],
    applications: [
      application('bank/service/api', 'failing'),
      application('shop/service/web'),
      application('shop/ingress/front', 'passing', { notChecked: ['The way from outside to 192.0.2.7.'] }),
    ],
    ...fields,
  });
