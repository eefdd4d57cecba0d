// Packets, and how many of their first bytes the agent may see.
import { ECHO_PORT } from './cases.ts';
import { dnsMessage, FLAGS, icmp, ip, SECRET, tcp, udp, type Segment, type Socket } from './packets.ts';

interface FilterCase {
  name: string;
  packet: Buffer;
  bytes: number;
  vlan?: boolean;
}

const FAMILIES = [
  {
    family: 'ipv4',
    from: '10.0.0.1',
    to: '10.0.0.2',
    loopback: '127.0.0.9',
    group: '224.0.0.251',
    header: 20,
    errors: [
      [3, 1],
      [3, 3],
      [11, 0],
      [12, 0],
    ],
    others: [
      [3, 4],
      [5, 1],
      [8, 0],
      [0, 0],
    ],
  },
  {
    family: 'ipv6',
    from: 'fd00::1',
    to: 'fd00::2',
    loopback: '::1',
    group: 'ff02::fb',
    header: 40,
    errors: [
      [1, 3],
      [1, 4],
      [3, 0],
      [4, 0],
    ],
    others: [
      [2, 0],
      [137, 0],
      [128, 0],
      [129, 0],
    ],
  },
];

export const FILTER_CASES: FilterCase[] = FAMILIES.flatMap(
  ({ family, from, to, loopback, group, header, errors, others }) => {
    const client: Socket = [from, 40_000];
    const segment = (flags: number, more: Partial<Segment> = {}, server: Socket = [to, 80]): Buffer =>
      tcp(client, server, { flags, data: SECRET, ...more });
    const query = udp(client, [to, 53], dnsMessage(1));
    const error = (quoted: Buffer, [type, code] = errors[0]): Buffer => icmp(to, from, type, code, quoted);
    const [headers, quote] = [header + 20, 2 * header + 16];
    const isIpv4 = family === 'ipv4';
    const rows: [string, Buffer, number, boolean?][] = [
      ['a SYN with data', segment(FLAGS.syn), headers],
      ['a SYN that asks for ECN', segment(FLAGS.syn | 0xc0), headers],
      ['a SYN-ACK with data', segment(FLAGS.synAck), headers],
      ['a reset with data', segment(FLAGS.resetAck), headers],
      ['a SYN in a VLAN', segment(FLAGS.syn), headers, true],
      ['a SYN with IP options', segment(FLAGS.syn, { optionWords: 3 }), headers + (isIpv4 ? 12 : 0)],
      ['a first fragment', segment(FLAGS.syn, { fragment: 0 }), headers + (isIpv4 ? 0 : 8)],
      ['a later fragment that looks like a SYN', segment(FLAGS.syn, { fragment: 100 }), 0],
      ['data', segment(FLAGS.ack), 0],
      ['a reset that acknowledges nothing', segment(FLAGS.reset), 0],
      ['DNS over TCP', segment(FLAGS.ack, {}, [to, 53]), 0],
      ['a SYN to the echo port', segment(FLAGS.syn, {}, [to, ECHO_PORT]), 0],
      ['an answer from the echo port', tcp([to, ECHO_PORT], client, { flags: FLAGS.synAck }), 0],
      [
        'a SYN that was given the echo port as its source',
        tcp([from, ECHO_PORT], [to, 80], { flags: FLAGS.syn }),
        headers,
      ],
      ['a SYN to loopback', segment(FLAGS.syn, {}, [loopback, 80]), 0],
      ['a SYN from loopback', tcp([loopback, 1], [to, 80], { flags: FLAGS.syn }), 0],
      ['a query', query, headers],
      ['a response', udp([to, 53], client, dnsMessage(1, true)), headers],
      ['a query to port 5353', udp(client, [to, 5353], dnsMessage(1)), headers],
      ['multicast DNS', udp(client, [group, 5353], dnsMessage(1)), 0],
      ['a query to another port', udp(client, [to, 54], dnsMessage(1)), 0],
      ['another protocol on port 53', udp(client, [to, 53], Buffer.from(`id\0\0${SECRET}`)), 0],
      ['SCTP', ip(from, to, 132, Buffer.from(SECRET.repeat(3))), 0],
      ...errors.map((kind): [string, Buffer, number] => [
        `ICMP ${kind.join('/')}`,
        error(segment(FLAGS.syn), kind),
        quote,
      ]),
      ...others.map((kind): [string, Buffer, number] => [`ICMP ${kind.join('/')}`, error(segment(FLAGS.syn), kind), 0]),
      ['an error with the shortest quote', error(segment(FLAGS.syn).subarray(0, header + 8)), quote],
      ['an error that quotes IP options', error(segment(FLAGS.syn, { optionWords: 2 })), quote + (isIpv4 ? 8 : 0)],
      ['an error about a query', error(query), quote],
      ['an error about data', error(segment(FLAGS.ack)), 0],
      ['an error about other UDP', error(udp(client, [to, 54], dnsMessage(1))), 0],
    ];
    return rows.map(([name, packet, bytes, vlan]) => ({ name: `${family}: ${name}`, packet, bytes, vlan }));
  },
);
