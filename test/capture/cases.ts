// What workloads do on the node of layouts.ts, and what must be reported of it.
import type { Handshake } from '../../src/model/handshake.ts';
import type { Layout } from './layouts.ts';
import { client, dnsServer, libc, send, setOption, shell, tcpServer } from './namespaces.ts';
import { dnsMessage, type Socket } from './packets.ts';

export const ECHO_PORT = 9474;
const TCP = { level: 6, deferAccept: 9 };

export interface Case {
  name: string;
  layouts?: Layout[];
  /** `port` is the client's, by which its handshakes are found. */
  act(port: number): void;
  expected: Partial<Handshake>[];
}

const ADDRESSES = {
  ipv4: {
    a: '10.1.0.2',
    b: '10.1.0.3',
    c: '10.1.0.4',
    gone: '10.1.0.99',
    node: '192.0.2.1',
    out: '192.0.2.2',
    vip: '10.96.0.1',
    otherVip: '10.96.0.2',
    slowVip: '10.96.0.3',
    oddVip: '10.96.0.4',
    loopback: '127.0.0.1',
  },
  ipv6: {
    a: 'fd00:1::2',
    b: 'fd00:1::3',
    c: 'fd00:1::4',
    gone: 'fd00:1::99',
    node: 'fd00:2::1',
    out: 'fd00:2::2',
    vip: 'fd00:96::1',
    otherVip: 'fd00:96::2',
    slowVip: 'fd00:96::3',
    oddVip: 'fd00:96::4',
    loopback: '::1',
  },
};
type Addresses = typeof ADDRESSES.ipv4;

const rules = (family: 'ip' | 'ip6', at: Addresses): string => {
  const to = (address: string, port: number): string => `dnat to ${family === 'ip' ? address : `[${address}]`}:${port}`;
  return `table ${family} node {
    chain translate { type nat hook prerouting priority -100
      ${family} daddr ${at.vip} tcp dport 80 ${to(at.b, 8080)}
      ${family} daddr ${at.vip} tcp dport 81 ${to(at.out, 8080)}
      ${family} daddr ${at.vip} tcp dport 82 ct mark set 1 ${to(at.a, 8080)}
      ${family} daddr ${at.vip} tcp dport 83 numgen inc mod 2 0 ${to(at.out, 7001)}
      ${family} daddr ${at.vip} tcp dport 83 ${to(at.b, 8080)}
      ${family} daddr ${at.vip} tcp dport 84 ${to(at.b, 7002)}
      ${family} daddr ${at.vip} udp dport 53 ${to(at.b, 53)}
      ${family} daddr ${at.otherVip} udp dport 53 ${to(at.b, 5353)}
      ${family} daddr ${at.slowVip} udp dport 53 ${to(at.out, 53)}
      ${family} daddr ${at.oddVip} udp dport 53 ${to(at.out, 5300)}
      tcp dport 30080 ct mark set 1 ${to(at.b, 8080)}
      tcp dport 30081 ct mark set 1 ${to(at.out, 8080)}
      tcp dport 30082 ${to(at.b, 8080)}
    }
    chain hide { type nat hook postrouting priority 100
      ct mark 1 masquerade fully-random
      oifname uplink ${family} saddr ${at.a} masquerade fully-random
    }
    chain pass { type filter hook forward priority 0
      tcp dport 7001 drop
      tcp dport 7003 reject with ${family === 'ip' ? 'icmp' : 'icmpv6'} admin-prohibited
      tcp sport 7005 drop
      @th,64,16 0xdead udp dport 5300 drop
    }
    chain own { type filter hook output priority 0
      tcp dport 7003 reject with ${family === 'ip' ? 'icmp' : 'icmpv6'} admin-prohibited
    }
  }`;
};

export function startServers(): void {
  shell(`nft -f - <<END\n${rules('ip', ADDRESSES.ipv4)}\n${rules('ip6', ADDRESSES.ipv6)}\nEND`);
  const dropping = (...matches: string[]): string =>
    `nft 'add table inet t; add chain inet t in { type filter hook input priority 0; }; ${matches.map((match) => `add rule inet t in ${match} drop`).join('; ')}'`;
  shell(dropping('tcp dport 7002', 'udp dport 53 @th,64,16 0xdead'), 'b');
  shell(
    dropping(
      'tcp dport 7002',
      ...['ipv4', 'ipv6'].map((one) => `meta nfproto ${one} tcp dport 7004 numgen inc mod 1000 0`),
    ),
    'out',
  );
  shell(dropping('tcp sport 7007'), 'a');
  shell('for to in 10.1.0.1 fd00:1::1; do ip neighbour replace $to dev eth0 lladdr 02:00:00:00:09:09; done', 'c');
  for (const namespace of ['a', 'b', 'c', 'out', 'node']) tcpServer(namespace, 8080);
  for (const port of [7004, 7005, 7007, ECHO_PORT]) tcpServer('out', port);
  for (const namespace of ['b', 'out']) setOption(tcpServer(namespace, 7006), TCP.level, TCP.deferAccept, 1);
  for (const port of [53, 5353]) dnsServer('b', port);
  dnsServer('out', 53, 3000);
  dnsServer('out', 5300);
}

const connect = (namespace: string, to: Socket, givesUpMs?: number) => (port: number) => {
  const fd = client('tcp', namespace, port, to);
  if (givesUpMs) setTimeout(() => libc.close(fd), givesUpMs);
};

const ask =
  (namespace: string, server: string, ids: number[], gapMs = 0) =>
  (port: number) => {
    const fd = client('udp', namespace, port, [server, 53]);
    ids.forEach((id, index) =>
      gapMs ? setTimeout(() => send(fd, dnsMessage(id)), index * gapMs) : send(fd, dnsMessage(id)),
    );
  };

const endpoint = (address: string, port: number) => ({ address, port });
const ANSWERED = { outcome: 'answered', repeated: false } as const;
const LOST = { outcome: 'lost', repeated: true } as const;
const LEFT = { reached: 'network', device: 'uplink' } as const;

function casesWith(at: Addresses): Case[] {
  const one = (name: string, act: Case['act'], expected: Partial<Handshake>, layouts?: Layout[]): Case => ({
    name,
    act,
    expected: [expected],
    layouts,
  });
  const toB = { backend: endpoint(at.b, 8080), reached: 'pod', device: undefined } as const;
  const dnsAtB = { protocol: 'udp', reached: 'pod', backend: endpoint(at.b, 53), ...ANSWERED } as const;
  return [
    one('a pod to a pod', connect('a', [at.b, 8080]), {
      protocol: 'tcp',
      origin: 'pod',
      client: at.a,
      destination: endpoint(at.b, 8080),
      backend: undefined,
      reached: 'pod',
      masqueraded: false,
      ...ANSWERED,
    }),
    one('a Service with a local backend', connect('a', [at.vip, 80]), {
      destination: endpoint(at.vip, 80),
      ...toB,
      ...ANSWERED,
    }),
    one('a Service, masqueraded with another port', connect('a', [at.vip, 81]), {
      client: at.a,
      backend: endpoint(at.out, 8080),
      masqueraded: true,
      ...LEFT,
      ...ANSWERED,
    }),
    one('a Service that leads back to its client', connect('a', [at.vip, 82]), {
      backend: endpoint(at.a, 8080),
      reached: 'pod',
      masqueraded: true,
      ...ANSWERED,
    }),
    one('a repeat that gets another backend', connect('a', [at.vip, 83]), {
      ...toB,
      outcome: 'answered',
      repeated: true,
    }),
    one('a silent local backend', connect('a', [at.vip, 84]), {
      backend: endpoint(at.b, 7002),
      reached: 'pod',
      ...LOST,
    }),
    one('a pod to the node', connect('a', [at.node, 8080]), { origin: 'pod', reached: 'node', ...ANSWERED }),
    one('the node to a pod', connect('node', [at.b, 8080]), { origin: 'node', reached: 'pod', ...ANSWERED }),
    one('the node to itself', connect('node', [at.node, 8080]), { origin: 'node', reached: 'node', ...ANSWERED }),
    one('the node to the network', connect('node', [at.out, 8080]), { origin: 'node', ...LEFT, ...ANSWERED }),
    one('a NodePort', connect('out', [at.node, 30080]), {
      origin: 'network',
      client: at.out,
      destination: endpoint(at.node, 30080),
      masqueraded: true,
      ...toB,
      ...ANSWERED,
    }),
    one('a NodePort with a backend elsewhere', connect('out', [at.node, 30081]), {
      origin: 'network',
      backend: endpoint(at.out, 8080),
      ...LEFT,
      ...ANSWERED,
    }),
    one('a host port', connect('out', [at.node, 30082]), {
      origin: 'network',
      masqueraded: false,
      ...toB,
      ...ANSWERED,
    }),
    one('a closed port', connect('a', [at.out, 1]), { outcome: 'refused', ...LEFT }),
    one('a SYN that the node drops', connect('a', [at.out, 7001]), { reached: 'node', device: undefined, ...LOST }),
    one('a silent server elsewhere', connect('a', [at.out, 7002]), { ...LEFT, ...LOST }),
    one('a client that gives up early', connect('a', [at.out, 7002], 500), { outcome: 'lost', repeated: false }),
    one('a SYN that the node rejects', connect('a', [at.out, 7003]), { outcome: 'unreachable', reached: 'node' }),
    one("the node's own SYN, rejected", connect('node', [at.out, 7003]), {
      origin: 'node',
      destination: endpoint(at.out, 7003),
      outcome: 'unreachable',
      reached: 'node',
    }),
    one('a first SYN that is lost', connect('a', [at.out, 7004]), { outcome: 'answered', repeated: true }),
    one('an answer that the node drops', connect('a', [at.out, 7005]), { outcome: 'answer_lost', ...LEFT }),
    one('an answer that the node drops, for a hasty client', connect('a', [at.out, 7005], 500), {
      outcome: 'answer_lost',
      repeated: false,
    }),
    one('an answer that the pod drops', connect('a', [at.out, 7007]), { outcome: 'answer_lost', repeated: true }),
    one('a deferred accept', connect('a', [at.out, 7006]), ANSWERED),
    one('a deferred accept, for the kubelet', connect('node', [at.b, 7006]), ANSWERED),
    one("the kubelet's probe, answered to a wrong MAC", connect('node', [at.c, 8080], 900), {
      origin: 'node',
      reached: 'pod',
      outcome: 'answer_lost',
      repeated: false,
    }),
    one('a SYN to a wrong MAC', connect('c', [at.out, 8080]), { origin: 'pod', reached: 'node', ...LOST }),
    one(
      'the node to a missing neighbour',
      connect('node', [at.gone, 80]),
      { origin: 'node', outcome: 'unreachable', reached: 'node' },
      ['bridge'],
    ),
    one(
      'the network to a missing neighbour',
      connect('out', [at.gone, 80]),
      { origin: 'network', outcome: 'unreachable', reached: 'node' },
      ['bridge'],
    ),
    { name: 'the echo port', act: connect('a', [at.out, ECHO_PORT]), expected: [] },
    { name: 'loopback', act: connect('node', [at.loopback, 8080]), expected: [] },
    { name: 'A and AAAA from one socket', act: ask('a', at.vip, [1, 2]), expected: [dnsAtB, dnsAtB] },
    { name: 'one id, again and again', act: ask('a', at.vip, [7, 7, 7], 500), expected: [dnsAtB, dnsAtB, dnsAtB] },
    {
      name: 'one of a pair is lost',
      act: ask('a', at.vip, [3, 0xdead]),
      expected: [dnsAtB, { ...dnsAtB, outcome: 'lost' }],
    },
    one('DNS on port 5353', ask('a', at.otherVip, [1]), { ...dnsAtB, backend: endpoint(at.b, 5353) }),
    { name: 'DNS on a port that the filter lacks', act: ask('a', at.oddVip, [1, 0xdead]), expected: [ANSWERED] },
    one('a slow answer', ask('a', at.slowVip, [1]), { masqueraded: true, ...LEFT, ...ANSWERED }),
    one('a closed DNS port', ask('a', at.node, [1]), { protocol: 'udp', outcome: 'refused' }),
  ];
}

export const casesFor = (layout: Layout): (Case & { port: number })[] =>
  Object.entries(ADDRESSES)
    .flatMap(([family, at]) => casesWith(at).map((one) => ({ ...one, name: `${family}: ${one.name}` })))
    .filter(({ layouts }) => layouts?.includes(layout) ?? true)
    .map((one, index) => ({ ...one, port: 20_000 + index }));
