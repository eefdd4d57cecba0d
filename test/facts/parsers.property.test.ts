import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseCounters, parseWildcardPort } from '../../src/facts/interfaces.ts';
import { FactsReader } from '../../src/facts/reader.ts';
import { addressText } from '../../src/net/ip.ts';
import { FUZZ } from '../probes/probing.ts';
import { counterLine, fakeRoot, routeLine, socketLine } from './proc.ts';

test.each([
  ['route', 32],
  ['ipv6_route', 128],
])('%s: the longest prefix wins, then the lowest metric', (file, bits) => {
  const { root, write } = fakeRoot();
  const text = (value: bigint) => addressText(Buffer.from(value.toString(16).padStart(bits / 4, '0'), 'hex'));
  const masked = (value: bigint, length: number) => (value >> BigInt(bits - length)) << BigInt(bits - length);
  // Each route is the address itself, perhaps with one bit turned, so that many match and many nearly do.
  const route = fc.record({
    length: fc.nat(bits),
    turn: fc.option(fc.nat(bits - 1), { freq: 2 }),
    metric: fc.integer({ min: 0, max: 2 ** 32 - 1 }),
  });
  fc.assert(
    fc.property(
      fc.bigInt(0n, 2n ** BigInt(bits) - 1n),
      fc.array(route, { maxLength: 200, size: 'max' }),
      (address, drawn) => {
        const routes = drawn.map(({ length, turn, metric }, i) => {
          const network = masked(turn === null ? address : address ^ (1n << BigInt(turn)), length);
          return {
            length,
            metric,
            device: `if${i}`,
            prefix: `${text(network)}/${length}`,
            matches: network === masked(address, length),
          };
        });
        write({
          [`proc/net/${file}`]: routes
            .map(({ prefix, device, metric }) => routeLine(prefix, device, { metric }))
            .join(''),
        });
        const [best] = routes
          .filter(({ matches }) => matches)
          .sort((a, b) => b.length - a.length || a.metric - b.metric);
        expect(new FactsReader(root).read([text(address)]).routes).toEqual([
          { address: text(address), prefix: best?.length === 0 ? 'default' : best?.prefix, interface: best?.device },
        ]);
      },
    ),
    FUZZ,
  );
});

test('counters and ports are read as written', () => {
  const count = fc.integer({ min: 0, max: 2 ** 50 });
  fc.assert(
    fc.property(fc.stringMatching(/^[\w.@-]{1,15}$/), count, count, fc.nat(65_535), (name, received, sent, port) => {
      expect(parseCounters(counterLine(name, received, sent))).toEqual([
        name,
        { received, sent, errors: 0, dropped: 0 },
      ]);
      expect([
        parseWildcardPort(socketLine('00000000', port)),
        parseWildcardPort(socketLine('0100007F', port)),
      ]).toEqual([port, undefined]);
    }),
    FUZZ,
  );
});

test('damaged files never throw, and give only plain JSON', () => {
  const { root, write } = fakeRoot();
  const files = {
    'proc/net/route': routeLine('10.0.0.0/8', 'eth0', { via: '10.0.0.1' }),
    'proc/net/ipv6_route': routeLine('fd00::/8', 'eth0', { via: 'fe80::1' }),
    'proc/net/fib_trie': '  |-- 10.0.0.5\n     /32 host LOCAL\n',
    'proc/net/arp': '10.0.0.1 0x1 0x0 00:00:00:00:00:00 * eth0\n',
    'proc/net/dev': counterLine('eth0', 1, 2),
    'proc/net/udp': socketLine('00000000', 4789),
    'proc/sys/net/netfilter/nf_conntrack_count': '12\n',
    'proc/sys/net/netfilter/nf_conntrack_max': '34\n',
    'sys/class/net/eth0/mtu': '1500\n',
    'sys/class/net/eth0/uevent': 'DEVTYPE=vxlan\n',
  };
  const junk = fc.oneof(fc.string({ unit: 'binary' }), fc.stringMatching(/^[\dA-Fa-f \n-]{1,3}$/));
  const damaged = (good: string) =>
    fc
      .tuple(fc.nat(good.length), fc.nat(3), junk)
      .map(([at, cut, put]) => good.slice(0, at) + put + good.slice(at + cut));
  fc.assert(
    fc.property(
      fc.record(
        Object.fromEntries(
          Object.entries(files).map(([name, good]) => [name, fc.oneof(fc.constant(good), damaged(good))]),
        ),
      ),
      (texts) => {
        write(texts);
        const facts = new FactsReader(root).read(['10.0.0.5', '10.9.9.9', 'fd00::1']);
        expect(JSON.parse(JSON.stringify(facts))).toStrictEqual(facts);
        expect(facts.routes).toHaveLength(3);
      },
    ),
    FUZZ,
  );
});
