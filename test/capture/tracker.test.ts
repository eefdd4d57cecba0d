// What the kernel tests cannot stage.
import { expect, test } from 'vitest';
import { FLAGS, icmp, tcp, type Socket } from './packets.ts';
import { answer, NODE_IP, outbound, request, track, type Sighting } from './sightings.ts';

const POD: Socket = ['10.1.0.2', 40_000];
const WEB: Socket = ['10.2.0.9', 80];
const DNS: Socket = ['10.2.0.9', 53];
const VIP: Socket = ['10.96.0.1', 80];
const LOCAL: Socket = ['10.1.0.3', 80];
const outcomes = (sightings: Sighting[]): string[] => track(sightings).map(({ outcome }) => outcome);

/** The answer comes in, and is not seen to reach the pod. */
const redirected = (at: number, id: number): Sighting[] => [
  ...outbound(at, POD, WEB, id),
  [at + 1, 'eth0', 'in', answer(POD, WEB, id)],
];

test('an answer that eBPF takes past the first device is an answer', () =>
  expect(outcomes(redirected(0, 1))).toEqual(['answered']));

test("a server's repeat shows a lost answer, unless answers are known to take a shortcut", () => {
  const repeated: Sighting[] = [...redirected(5000, 2), [6010, 'eth0', 'in', answer(POD, WEB, 2)]];
  expect(outcomes(repeated)).toEqual(['answer_lost']);
  expect(outcomes([...redirected(0, 1), ...repeated])).toEqual(['answered', 'answered']);
});

test('where eBPF takes requests to a pod unseen, a silent pod is not a drop by the node', () => {
  const worked = (to: Socket): Sighting[] => [
    [0, 'a', 'in', request(POD, to, 1)],
    [1, 'b', 'in', answer(POD, LOCAL, 1)],
  ];
  const silent = (to: Socket): Sighting => [5000, 'a', 'in', request(POD, to, 2)];
  expect(track([...worked(LOCAL), silent(LOCAL)])).toMatchObject([
    { reached: 'pod' },
    { outcome: 'lost', reached: 'pod' },
  ]);
  expect(track([...worked(VIP), silent(VIP)])).toMatchObject([{ outcome: 'answered', backend: { address: LOCAL[0] } }]);
});

test('a drop by the node is one again once requests are seen to leave', () => {
  const hidden: Sighting[] = [
    [0, 'a', 'in', request(POD, WEB, 1)],
    [1, 'eth0', 'in', answer(POD, WEB, 1)],
  ];
  const dropped: Sighting = [9000, 'a', 'in', request(POD, WEB, 3)];
  expect(track([...hidden, dropped]).at(-1)).toMatchObject({ outcome: 'lost', reached: 'network' });
  expect(track([...hidden, ...outbound(3000, POD, WEB, 2, 1), dropped]).at(-1)).toMatchObject({ reached: 'node' });
});

test('a DNS answer from the wrong address is lost on its client', () => {
  const [vip, replica]: Socket[] = [
    [VIP[0], 53],
    [LOCAL[0], 53],
  ];
  const sightings: Sighting[] = [
    [0, 'a', 'stray', request(POD, vip, 1)],
    [0, 'b', 'out', request(POD, replica, 1)],
    [1, 'b', 'stray', answer(POD, replica, 1)],
    [1, 'a', 'out', answer(POD, replica, 1)],
  ];
  expect(outcomes(sightings)).toEqual(['answer_lost']);
});

test('the tunnel is the device, and not the link behind it', () => {
  const syn = request(POD, WEB, 1);
  expect(
    track([
      [0, 'a', 'in', syn],
      [0, 'tunnel', 'out', syn],
      [0, 'eth0', 'out', syn],
    ]),
  ).toMatchObject([{ device: 'tunnel' }]);
});

test('two minutes of repeats are one lost connect', () => {
  const seconds = [0, 1, 2, 3, 4, 5, 7, 11, 19, 35, 67];
  expect(track(seconds.flatMap((second) => outbound(1000 * second, POD, WEB, 1)))).toMatchObject([
    { outcome: 'lost', repeated: true },
  ]);
});

test('many clients that repeat at once are each counted once', () => {
  const ids = Array.from({ length: 400 }, (_, index) => index);
  const tries = (id: number): Sighting[] =>
    [0, 1000, 7000].flatMap((at) => outbound(at, [`10.1.0.${id % 200}`, 1000 + id], WEB, 7919 * id * id));
  expect(track(ids.flatMap(tries))).toHaveLength(ids.length);
});

test('a repeat that crosses a slow answer is no sign of its loss', () =>
  expect(outcomes([...outbound(0, POD, WEB, 1, 990), ...outbound(1000, POD, WEB, 1)])).toEqual(['answered']));

test.each([
  ['a reset of another connection', answer(POD, WEB, 77, FLAGS.resetAck)],
  ['a reset that acknowledges nothing', answer(POD, WEB, 1, FLAGS.reset)],
  ["another server's SYN-ACK", answer(POD, LOCAL, 1)],
  ['"packet too big"', icmp(WEB[0], POD[0], 3, 4, request(POD, WEB, 1))],
  ['a redirect', icmp(WEB[0], POD[0], 5, 1, request(POD, WEB, 1))],
])('%s ends nothing', (_, bytes) =>
  expect(outcomes([...outbound(0, POD, WEB, 1), [1, 'eth0', 'in', bytes]])).toEqual(['lost']),
);

test('a reset after the SYN-ACK is no refusal', () =>
  expect(outcomes([...outbound(0, POD, WEB, 1, 1), [5, 'eth0', 'in', answer(POD, WEB, 1, FLAGS.resetAck)]])).toEqual([
    'answered',
  ]));

test('a SYN with data is left out, since its answer may be in another sample', () =>
  expect(outcomes([[0, 'a', 'in', tcp(POD, WEB, { flags: FLAGS.syn, seq: 1, data: 'GET' })]])).toEqual([]));

test("another machine's SYN, flooded by a switch, is left out", () =>
  expect(outcomes([[0, 'eth0', 'stray', request(WEB, VIP, 1)]])).toEqual([]));

test("a request that only shows as it leaves is a pod's, unless it has the node's address", () => {
  const leaving = (from: Socket, id: number): Sighting => [0, 'eth0', 'out', request(from, WEB, id)];
  expect(track([leaving(POD, 1), leaving([NODE_IP, 1], 2)])).toMatchObject([{ origin: 'pod' }, { origin: 'node' }]);
});

test('DNS waits for an answer for five seconds', () =>
  expect(outcomes([...outbound(0, POD, DNS, 1, 4900), ...outbound(0, POD, DNS, 2, 5600)])).toEqual([
    'answered',
    'lost',
  ]));

test("a flood from one client costs the others nothing, and its own handshakes' weights add up", () => {
  const flood = Array.from({ length: 20_000 }, (_, index) =>
    outbound(index / 4, ['10.1.0.7', 1 + index], WEB, 1000 + index, 1),
  );
  const quiet = Array.from({ length: 10 }, (_, index) => outbound(500 * index, POD, WEB, index));
  const handshakes = track([...flood, ...quiet].flat(), 250);
  expect(handshakes.filter(({ outcome }) => outcome !== 'answered')).toMatchObject(
    Array(10).fill({ client: POD[0], weight: 1 }),
  );
  expect(handshakes.length).toBeLessThan(1200);
  const weights = handshakes.reduce((sum, { weight = 1 }) => sum + weight, 0);
  expect(Math.abs(weights - 20_000)).toBeLessThan(5000);
});

test('where requests go on unseen, one to a server that has never answered may have gone on too', () => {
  const hidden: Sighting[] = [
    [0, 'a', 'in', request(POD, WEB, 1)],
    [1, 'eth0', 'in', answer(POD, WEB, 1)],
  ];
  const other: Socket = ['198.51.100.77', 443];
  const vanished: Sighting = [9000, 'a', 'in', request(POD, other, 3)];
  const placesAfter = (...before: Sighting[]) => track([...before, vanished]).at(-1)?.mayHaveReached;
  expect(placesAfter(...hidden)).toEqual(['network']);
  expect(placesAfter()).toBeUndefined();
});

test('where IPsec hides a translation, a silent backend is not a drop by the node', () => {
  const worked: Sighting[] = [
    [0, 'a', 'in', request(POD, VIP, 1)],
    [1, 'eth0', 'in', answer(POD, WEB, 1)],
    [1, 'a', 'out', answer(POD, VIP, 1)],
  ];
  expect(track([...worked, [5000, 'a', 'in', request(POD, VIP, 2)]])).toMatchObject([
    { outcome: 'answered', backend: { address: WEB[0] } },
  ]);
});
