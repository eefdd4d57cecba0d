import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Packet } from '../../src/capture/packet.ts';
import { HANDSHAKE_OUTCOMES } from '../../src/model/handshake.ts';
import { sameAddress } from '../../src/net/ip.ts';
import { FLAGS, icmp, tcp, type Socket } from './packets.ts';
import { answer, DEVICE_NAMES, load, request, track, type Sighting } from './sightings.ts';

const options = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 200) };

const hex = fc.nat(0xffff).map((group) => group.toString(16));
const ipv6 = fc.array(hex, { minLength: 8, maxLength: 8 }).map((groups) => groups.join(':'));
const port = fc.oneof(fc.constant(53), fc.nat(65_535));
const exchanges = fc
  .constantFrom(fc.ipV4(), ipv6)
  .chain((address) =>
    fc.record({ client: fc.tuple(address, port), server: fc.tuple(address, port), id: fc.nat(0xffff) }),
  );

function packetsOf({ client, server, id }: { client: Socket; server: Socket; id: number }): Buffer[] {
  const asked = request(client, server, id);
  const unreachable = client[0].includes(':') ? 1 : 3;
  return [asked, answer(client, server, id), icmp(server[0], client[0], unreachable, 1, asked)];
}

const damaged = (packets: fc.Arbitrary<Buffer[]>): fc.Arbitrary<Buffer> =>
  fc
    .tuple(packets, fc.nat(2), fc.array(fc.tuple(fc.nat(100), fc.nat(255)), { maxLength: 3 }), fc.nat(200))
    .map(([all, which, changes, length]) => {
      for (const [at, value] of changes) all[which][at] = value;
      return all[which].subarray(0, length);
    });

test('a request, its answer and an error about it all give its client and server', () => {
  const packet = new Packet();
  fc.assert(
    fc.property(exchanges, (exchange) => {
      const { client, server } = exchange;
      const kinds = packetsOf(exchange).map((bytes) => {
        expect(load(packet, [0, 'a', 'in', bytes])).toBe(true);
        expect([sameAddress(packet.client(), client[0]), sameAddress(packet.server(), server[0])]).toEqual([
          true,
          true,
        ]);
        expect([packet.clientPort, packet.serverPort]).toEqual([client[1], server[1]]);
        if (!packet.isQuote || packet.protocol === 'tcp') expect(packet.id).toBe(exchange.id);
        return packet.kind;
      });
      expect(kinds).toEqual(['request', 'answered', 'unreachable']);
    }),
    options,
  );
});

test('a SYN and its answer have one id, with any sequence number and IP options', () => {
  const [client, server]: Socket[] = [
    ['10.0.0.1', 1],
    ['10.0.0.2', 2],
  ];
  fc.assert(
    fc.property(fc.nat(2 ** 32 - 1), fc.nat(10), (seq, optionWords) => {
      const syn = tcp(client, server, { flags: FLAGS.syn, seq, optionWords });
      const handshakes = track([
        [0, 'a', 'in', syn],
        [1, 'a', 'out', answer(client, server, seq)],
      ]);
      expect(handshakes).toMatchObject([{ outcome: 'answered' }]);
    }),
    options,
  );
});

test('the parser reads nothing outside a damaged packet', () => {
  const packet = new Packet();
  const bytes = fc.oneof(damaged(exchanges.map(packetsOf)), fc.uint8Array({ maxLength: 96, size: 'max' }));
  fc.assert(
    fc.property(bytes, (one) => {
      // A read beyond a view's end throws.
      const view = new DataView(Uint8Array.from(one).buffer);
      expect(() => packet.parse(view, 0, one.length) && [packet.client(), packet.server()]).not.toThrow();
    }),
    { ...options, numRuns: 10 * options.numRuns },
  );
});

test('whatever comes, every handshake ends, and there are no more than packets', () => {
  const few = fc.tuple(fc.constantFrom('10.0.0.1', '10.0.0.2', '192.0.2.1'), fc.constantFrom(53, 80));
  const packets = damaged(fc.record({ client: few, server: few, id: fc.nat(1) }).map(packetsOf));
  const sighting = fc.tuple(
    fc.nat(8000),
    fc.constantFrom(...DEVICE_NAMES),
    fc.constantFrom('in', 'out', 'stray'),
    packets,
  );
  fc.assert(
    fc.property(fc.array(sighting, { maxLength: 60, size: 'max' }), (sightings) => {
      const handshakes = track(sightings as Sighting[]);
      expect(handshakes.length).toBeLessThanOrEqual(sightings.length);
      for (const { outcome, device, reached } of handshakes) {
        expect(HANDSHAKE_OUTCOMES).toContain(outcome);
        expect(device !== undefined).toBe(reached === 'network');
      }
    }),
    options,
  );
});

const flow = fc.record({
  at: fc.nat(3000),
  // So few that they collide all the time.
  id: fc.nat(2),
  mark: fc.nat(1),
  pod: fc.constantFrom('a', 'c'),
  serverPort: fc.constantFrom(53, 80),
  isTranslated: fc.boolean(),
  isMasqueraded: fc.boolean(),
  exit: fc.constantFrom('eth0', 'b'),
  answerMs: fc.option(fc.nat(700), { nil: undefined }),
});

test('handshakes that overlap and share their ids are each followed through their own translation', () => {
  fc.assert(
    fc.property(fc.array(flow, { maxLength: 25, size: 'max' }), (flows) => {
      const stories = flows.map(
        ({ at, id, mark, pod, serverPort, isTranslated, isMasqueraded, exit, answerMs }, index) => {
          const client: Socket = [pod === 'a' ? '10.1.0.2' : '10.1.0.4', 1000 + index];
          const server: Socket = ['10.96.0.1', serverPort];
          const source: Socket = isMasqueraded ? ['192.0.2.1', 5000 + index] : client;
          const backend: Socket = isTranslated ? [`10.2.0.${index}`, serverPort] : server;
          const sightings: Sighting[] = [
            [at, pod, 'stray', request(client, server, id, mark)],
            [at, 'cni0', 'in', request(client, backend, id, mark)],
            [at, exit, 'out', request(source, backend, id, mark)],
          ];
          if (answerMs !== undefined)
            sightings.push(
              [at + answerMs, exit, 'in', answer(source, backend, id)],
              [at + answerMs, pod, 'out', answer(client, server, id)],
            );
          const expected = {
            clientPort: client[1],
            origin: 'pod',
            reached: exit === 'b' ? 'pod' : 'network',
            masqueraded: isMasqueraded,
            outcome: answerMs === undefined ? 'lost' : 'answered',
            ...(isTranslated && { backend: { address: backend[0] } }),
          };
          return { sightings, expected };
        },
      );
      const handshakes = track(stories.flatMap(({ sightings }) => sightings));
      expect(handshakes.sort((a, b) => a.clientPort - b.clientPort)).toMatchObject(
        stories.map(({ expected }) => expected),
      );
    }),
    options,
  );
});
