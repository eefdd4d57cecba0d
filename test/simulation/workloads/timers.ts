// Workloads draw from a random stream of their own, so a trial's other draws are the same with and without them.

/** The network and the faults draw from `world.random`, so that is swapped while `work` runs. */
export function asWorkload(world, work) {
  const { random } = world;
  world.random = world.workloads.random;
  try {
    return work();
  } finally {
    world.random = random;
  }
}

/** The timer belongs to no agent, so it outlasts them all. */
export const later = (world, ms, work) => world.clock.after(ms, () => asWorkload(world, work), null);

/** About every `everyMs`, for as long as `goesOn()`. */
export function repeat(world, everyMs, work, goesOn = () => true) {
  const { random } = world.workloads;
  const turn = () => {
    if (!goesOn()) return;
    work();
    later(world, everyMs * (0.8 + 0.4 * random.next()), turn);
  };
  later(world, 1 + everyMs * random.next(), turn);
}
