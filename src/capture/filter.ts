// All that the kernel lets the agent see of the node's traffic. docs/security.md says the same in words.
import * as bpf from './bpf.ts';
import {
  DNS_FLAGS,
  GOLDEN_RATIO,
  ICMP,
  ICMPV6,
  IP_PROTOCOL,
  LATER_FRAGMENT,
  LOOPBACK_HARDWARE,
  PACKET_TYPE,
  TCP_FLAGS,
} from './numbers.ts';

export interface FilterOptions {
  /** The agents' own probes are no workload. */
  echoPort: number;
  /** It passes one handshake in this many, with all of its packets. */
  oneIn: number;
  /** Decides which, so that a sender cannot. */
  salt: number;
}

/** Port 53, and those that DNS Services usually translate it to. */
const DNS_PORTS = [53, 1053, 5353, 8053];
const ETHER_TYPE = { ipv4: 0x0800, ipv6: 0x86dd, vlans: [0x8100, 0x88a8] };
/** The fixed TCP header, and the UDP and DNS headers together, have the same length. */
const HEADER_BYTES = 20;
const QUOTED_BYTES = 8;
const MEMORY = { bytesAfterX: 0, quotedProtocol: 1 };

const keep = (bytes: number): bpf.Program => [bpf.set(bytes), bpf.store(MEMORY.bytesAfterX)];

/** The packet begins at its IP header, whatever the device. This leaves X at the header after that. */
const network = (): bpf.Program => [
  ...keep(HEADER_BYTES),
  bpf.loadMetadata('protocol'),
  bpf.ifEqual(ETHER_TYPE.ipv4, 'ipv4'),
  bpf.ifEqual(ETHER_TYPE.ipv6, 'ipv6'),
  ...bpf.ifOneOf(ETHER_TYPE.vlans, 'tagged', 'drop'),

  // The kernel takes the tag off what comes in. What goes out may have the tag's type, and still begins with IP.
  'tagged',
  bpf.loadMetadata('packetType'),
  bpf.ifEqual(PACKET_TYPE.outgoing, undefined, 'drop'),
  bpf.load('byte', 0),
  bpf.and(0xf0),
  bpf.ifEqual(0x60, 'ipv6'),
  bpf.ifEqual(0x40, 'ipv4', 'drop'),

  'ipv4',
  bpf.load('half', 6),
  bpf.ifAnyBit(LATER_FRAGMENT.ipv4, 'drop'),
  bpf.setXToIpv4HeaderLength(),
  bpf.load('byte', 9),
  bpf.ifEqual(IP_PROTOCOL.icmp, 'icmp', 'transport'),

  'ipv6',
  bpf.setX(40),
  bpf.load('byte', 6),
  bpf.ifEqual(IP_PROTOCOL.icmpv6, 'icmpv6'),
  bpf.ifEqual(IP_PROTOCOL.fragment, undefined, 'transport'),
  bpf.load('half', 42),
  bpf.ifAnyBit(LATER_FRAGMENT.ipv6, 'drop'),
  bpf.setX(48),
  bpf.load('byte', 40),

  'transport',
  bpf.ifEqual(IP_PROTOCOL.tcp, 'tcp'),
  bpf.ifEqual(IP_PROTOCOL.udp, 'udp', 'drop'),
];

/** Leaves the SYN's sequence number in A. A reset that acknowledges nothing answers no SYN. */
const tcp = (echoPort: number): bpf.Program => [
  'tcp',
  bpf.loadAfterX('byte', 13),
  bpf.and(TCP_FLAGS.mask),
  bpf.ifEqual(TCP_FLAGS.syn, 'syn'),
  ...bpf.ifOneOf([TCP_FLAGS.synAck, TCP_FLAGS.resetAck], 'tcp answer', 'drop'),

  'tcp answer',
  bpf.loadAfterX('half', 0),
  bpf.ifEqual(echoPort, 'drop'),
  bpf.loadAfterX('word', 8),
  bpf.subtract(1),
  bpf.goTo('sample'),

  'syn',
  bpf.loadAfterX('half', 2),
  bpf.ifEqual(echoPort, 'drop'),
  bpf.loadAfterX('word', 4),
  bpf.goTo('sample'),
];

/** Leaves the message's id in A. */
const dns = (): bpf.Program => [
  'udp',
  bpf.loadAfterX('half', 10),
  bpf.and(DNS_FLAGS.mask),
  bpf.ifEqual(DNS_FLAGS.query, 'query'),
  bpf.ifEqual(DNS_FLAGS.response, undefined, 'drop'),
  bpf.loadAfterX('half', 0),
  bpf.goTo('server port'),
  'query',
  bpf.loadAfterX('half', 2),
  'server port',
  ...bpf.ifOneOf(DNS_PORTS, 'dns', 'drop'),

  // More than one question is some other protocol, whose bytes are not ours to see.
  'dns',
  bpf.loadAfterX('half', 12),
  bpf.ifAbove(1, 'drop'),
  bpf.loadAfterX('half', 8),
  bpf.goTo('sample'),
];

/** Moves X on to the header after the quoted IP header. */
const icmpErrors = (): bpf.Program => [
  'icmp',
  bpf.loadAfterX('half', 0),
  bpf.ifEqual((ICMP.unreachable << 8) | ICMP.tooBig, 'drop'),
  bpf.loadAfterX('byte', 0),
  ...bpf.ifOneOf(ICMP.errors, 'quoted ipv4', 'drop'),
  'quoted ipv4',
  bpf.loadAfterX('half', 8 + 6),
  bpf.ifAnyBit(LATER_FRAGMENT.ipv4, 'drop'),
  bpf.loadAfterX('byte', 8 + 9),
  bpf.store(MEMORY.quotedProtocol),
  bpf.loadAfterX('byte', 8),
  bpf.and(0x0f),
  bpf.multiply(4),
  bpf.goTo('skip quoted ip'),

  'icmpv6',
  bpf.loadAfterX('byte', 0),
  ...bpf.ifOneOf(ICMPV6.errors, 'quoted ipv6', 'drop'),
  'quoted ipv6',
  bpf.loadAfterX('byte', 8 + 6),
  bpf.store(MEMORY.quotedProtocol),
  bpf.set(40),

  'skip quoted ip',
  bpf.add(8),
  bpf.addX(),
  bpf.copyToX(),
];

const quoted = (echoPort: number): bpf.Program => [
  ...keep(QUOTED_BYTES),
  bpf.recall(MEMORY.quotedProtocol),
  bpf.ifEqual(IP_PROTOCOL.tcp, 'quoted tcp'),
  bpf.ifEqual(IP_PROTOCOL.udp, undefined, 'drop'),
  // The quote may end before the query's id, so these are in every sample.
  bpf.loadAfterX('half', 2),
  ...bpf.ifOneOf(DNS_PORTS, 'addresses', 'drop'),

  'quoted tcp',
  bpf.loadAfterX('half', 2),
  bpf.ifEqual(echoPort, 'drop'),
  // Where the quote reaches as far as the flags, it must be of a SYN.
  bpf.loadLength(),
  bpf.subtractX(),
  bpf.ifAbove(13, undefined, 'quoted syn'),
  bpf.loadAfterX('byte', 13),
  bpf.and(TCP_FLAGS.mask),
  bpf.ifEqual(TCP_FLAGS.syn, undefined, 'drop'),
  'quoted syn',
  bpf.loadAfterX('word', 4),
];

const sample = ({ oneIn, salt }: FilterOptions): bpf.Program => [
  'sample',
  bpf.add(salt),
  bpf.multiply(GOLDEN_RATIO),
  bpf.ifAbove(2 ** 32 / oneIn - 1, 'drop'),
];

const dropIpv6Loopback = (at: number, next: string): bpf.Program => [
  ...[0, 4, 8].flatMap((word) => [bpf.load('word', at + word), bpf.ifEqual(0, undefined, next)]),
  bpf.load('word', at + 12),
  bpf.ifEqual(1, 'drop'),
  next,
];

/** Drops what is from or to a loopback address, or to a group, and the first of the loopback device's two copies. */
const addresses = (): bpf.Program => [
  'addresses',
  bpf.loadMetadata('hardware'),
  bpf.ifEqual(LOOPBACK_HARDWARE, undefined, 'family'),
  bpf.loadMetadata('packetType'),
  bpf.ifEqual(PACKET_TYPE.outgoing, 'drop'),
  'family',
  bpf.load('byte', 0),
  bpf.ifAbove(0x4f, 'ipv6 source'),
  bpf.load('byte', 12),
  bpf.ifEqual(127, 'drop'),
  bpf.load('byte', 16),
  bpf.ifEqual(127, 'drop'),
  bpf.ifAbove(223, 'drop', 'pass'),

  'ipv6 source',
  ...dropIpv6Loopback(8, 'ipv6 destination'),
  ...dropIpv6Loopback(24, 'ipv6 group'),
  bpf.load('byte', 24),
  bpf.ifEqual(0xff, 'drop'),
];

export const handshakeFilter = (options: FilterOptions): Buffer =>
  bpf.assembleBpf([
    ...network(),
    ...tcp(options.echoPort),
    ...dns(),
    ...icmpErrors(),
    ...quoted(options.echoPort),
    ...sample(options),
    ...addresses(),
    'pass',
    bpf.recall(MEMORY.bytesAfterX),
    bpf.addX(),
    bpf.pass(),
    'drop',
    bpf.drop(),
  ]);
