// When the agent listens, on a virtual clock and with rings that behave as the kernel's do.
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Capture, type Tap } from '../../src/capture/capture.ts';
import { SAMPLES, samplingFor } from '../../src/capture/sampling.ts';
import type { Handshake } from '../../src/model/handshake.ts';
import type { Socket } from './packets.ts';
import { inOrder, load, NODE, outbound, type Sighting } from './sightings.ts';

const POD: Socket = ['10.1.0.2', 40_000];
const [WEB, DNS]: Socket[] = [
  ['10.2.0.9', 80],
  ['10.2.0.9', 53],
];

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'performance'] }));
afterEach(() => void vi.useRealTimers());

/** `missed` are times at which the ring was full. */
async function watch(seconds: number, traffic: Sighting[], { packets = 0, missed = [0, 0] } = {}) {
  const sightings = inOrder(traffic);
  let [readAt, listenedMs, dropped, closed] = [0, 0, 0, 0];
  const tap: Tap = {
    capacity: 1000,
    listen: async () => void (readAt = performance.now()),
    park: async () => {},
    close: () => void closed++,
    dropped: () => dropped,
    read(packet, take) {
      const now = performance.now();
      const waiting = sightings.filter(([at]) => at >= readAt && at < now);
      const kept = waiting.filter(([at]) => at < missed[0] || at >= missed[1]);
      for (const sighting of kept) if (load(packet, sighting)) take();
      [listenedMs, readAt, dropped] = [listenedMs + now - readAt, now, waiting.length - kept.length];
      return kept.length;
    },
  };
  const capture = new Capture({
    taps: new Map(SAMPLES.map(({ oneIn }) => [oneIn, tap])),
    node: { ...NODE, refresh: () => {} },
    readCounters: () => new Map([['eth0', { received: (packets * performance.now()) / 1000, sent: 0 }]]),
    onError: (error) => expect.unreachable(String(error)),
  });
  const handshakes: Handshake[] = [];
  capture.onHandshake = (handshake) => handshakes.push(handshake);
  await vi.advanceTimersByTimeAsync(1000 * seconds);
  capture.stop();
  await vi.advanceTimersByTimeAsync(0);
  expect(closed).toBe(SAMPLES.length);
  return { handshakes, share: capture.share(), duty: listenedMs / 1000 / seconds };
}

const twiceASecond = (seconds: number, to: Socket, answerMs?: number): Sighting[] =>
  Array.from({ length: 2 * seconds }, (_, index) => outbound(1 + 500 * index, POD, to, index, answerMs)).flat();

test('on a quiet node it sees every handshake', async () => {
  const { handshakes, share } = await watch(130, twiceASecond(120, WEB, 5));
  expect([handshakes.length, share]).toEqual([240, 1]);
});

test('on a saturated node it listens for a tenth of the time, and still sees a failing pod each minute', async () => {
  const { handshakes, share, duty } = await watch(900, twiceASecond(900, WEB), { packets: 1e6 });
  expect(duty).toBeLessThan(0.12);
  expect(share).toBeGreaterThan(0.03);
  expect(share).toBeLessThan(0.1);
  expect(handshakes.length).toBeGreaterThan(80);
  expect(Math.max(...handshakes.map(({ at }, index) => at - (handshakes[index - 1]?.at ?? 0)))).toBeLessThan(60_000);
});

test('the end of a window loses no answer, however slow', async () => {
  const traffic = [...twiceASecond(600, WEB, 900), ...twiceASecond(600, DNS, 4500)];
  const { handshakes, duty } = await watch(610, traffic, { packets: 1e6 });
  expect(new Set(handshakes.map(({ protocol, outcome }) => `${protocol} ${outcome}`))).toEqual(
    new Set(['tcp answered', 'udp answered']),
  );
  expect(duty).toBeLessThan(0.125);
});

test('what a full ring has missed is not lost', async () => {
  const { handshakes } = await watch(30, twiceASecond(20, WEB, 700), { missed: [5100, 7300] });
  expect(new Set(handshakes.map(({ outcome }) => outcome))).toEqual(new Set(['answered']));
  expect(handshakes.length).toBeGreaterThan(25);
});

test.each([1e3, 1e4, 1e5, 1e6, 4e6])('at %d frames a second it reads at most 20,000 on average', (frames) => {
  for (const isClose of [false, true]) {
    const { oneIn, duty } = samplingFor({ frames, packets: frames }, isClose);
    expect((frames / oneIn) * duty).toBeLessThanOrEqual(20_000);
  }
});
