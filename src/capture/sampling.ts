// How much of the node's traffic the agent can afford to see.

/** Each has a socket of its own, since a locked filter cannot change. The first ring takes 1 MiB. */
export const SAMPLES = [
  { oneIn: 1, ringFrames: 5900 },
  { oneIn: 4, ringFrames: 2200 },
  { oneIn: 32, ringFrames: 1400 },
];

const LIMITS = {
  /**
   * `packets`: while the socket listens, every packet on every device costs the node a little, though the filter drops it.
   * `leastDuty`: at worst that is a seventh of the node's rate, and this share of the time keeps it under 2%.
   * `frames`: what the agent reads in a second, on average. `attempts`: what it follows in a second while it listens.
   */
  calm: { packets: 30_000, leastDuty: 0.1, frames: 14_000, attempts: 150 },
  close: { packets: 45_000, leastDuty: 0.125, frames: 20_000, attempts: 300 },
};
/** A ring must outlast a pause of the agent of about 40 ms. */
const MOST_RINGS_A_SECOND = 24;
/** A change interrupts an agent that listens all the time, so then a larger sample must fit with room to spare. */
const ROOM_TO_GROW = 0.6;

/** Both in a second. */
export interface TrafficLoad {
  /** On all devices together. */
  packets: number;
  /** What the filter would pass if it took every handshake. */
  frames: number;
}

export interface Sampling {
  /** As in one of `SAMPLES`. */
  oneIn: number;
  /** The share of the time to listen. */
  duty: number;
  attemptsASecond: number;
}

export function samplingFor(load: TrafficLoad, isClose: boolean, lastOneIn = 1): Sampling {
  const limits = isClose ? LIMITS.close : LIMITS.calm;
  const duty = Math.min(1, Math.max(limits.leastDuty, limits.packets / Math.max(1, load.packets)));
  const fitting = SAMPLES.find(({ oneIn, ringFrames }) => {
    const mostFrames = Math.min(ringFrames * MOST_RINGS_A_SECOND, limits.frames / duty);
    return load.frames / oneIn <= mostFrames * (duty === 1 && oneIn < lastOneIn ? ROOM_TO_GROW : 1);
  });
  const oneIn = fitting?.oneIn ?? Math.max(...SAMPLES.map((sample) => sample.oneIn));
  const affordable = (limits.frames * oneIn) / Math.max(1, load.frames);
  return { oneIn, duty: Math.min(duty, Math.max(limits.leastDuty, affordable)), attemptsASecond: limits.attempts };
}
