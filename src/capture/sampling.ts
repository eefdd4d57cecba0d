// How much of the node's traffic the agent can afford to see.

/** Each has a socket of its own, since a locked filter cannot change. */
export const SAMPLES = [1, 4, 32];

const LIMITS = {
  /**
   * `packets`: while the socket listens, every packet on every device costs the node a little, though the filter drops it.
   * `leastDuty`: at worst that is a seventh of the node's rate, and this share of the time keeps it under 2%.
   * `frames`: what the agent reads in a second, on average. `attempts`: what it follows in a second while it listens.
   */
  calm: { packets: 30_000, leastDuty: 0.08, frames: 12_000, attempts: 250 },
  close: { packets: 45_000, leastDuty: 0.11, frames: 24_000, attempts: 400 },
};
/** The ring holds a few hundredths of a second of these. */
const MOST_FRAMES_A_SECOND = 40_000;
/** A change costs some seconds of listening, so a larger sample must fit with room to spare. */
const ROOM_TO_GROW = 0.6;

/** Both in a second. */
export interface TrafficLoad {
  /** On all devices together. */
  packets: number;
  /** What the filter would pass if it took every handshake. */
  frames: number;
}

export interface Sampling {
  /** One of `SAMPLES`. */
  oneIn: number;
  /** The share of the time to listen. */
  duty: number;
  attemptsASecond: number;
}

export function samplingFor(load: TrafficLoad, isClose: boolean, lastOneIn = 1): Sampling {
  const limits = isClose ? LIMITS.close : LIMITS.calm;
  const duty = Math.min(1, Math.max(limits.leastDuty, limits.packets / Math.max(1, load.packets)));
  const mostFrames = Math.min(MOST_FRAMES_A_SECOND, limits.frames / duty);
  const fits = (oneIn: number): boolean => load.frames / oneIn <= mostFrames * (oneIn < lastOneIn ? ROOM_TO_GROW : 1);
  const oneIn = SAMPLES.find(fits) ?? Math.max(...SAMPLES);
  const affordable = (limits.frames * oneIn) / Math.max(1, load.frames);
  return { oneIn, duty: Math.min(duty, Math.max(limits.leastDuty, affordable)), attemptsASecond: limits.attempts };
}
