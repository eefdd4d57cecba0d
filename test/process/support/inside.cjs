// Loaded into each agent under test, and driven over IPC: what only the process itself can do or see.
let offsetMs = 0;

const commands = {
  /** For this process alone. The monotonic clock goes on as it was, as in a real step. */
  stepClock(ms) {
    if (!Date.stepped) {
      const RealDate = Date;
      const now = () => RealDate.now() + offsetMs;
      globalThis.Date = new Proxy(RealDate, {
        construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
        get: (target, key) => (key === 'now' ? now : key === 'stepped' || target[key]),
      });
    }
    offsetMs += ms;
  },
  vitals: () => ({
    rss: process.memoryUsage.rss(),
    timers: process.getActiveResourcesInfo().filter((type) => type === 'Timeout').length,
  }),
  liveHeap() {
    // Buffers are freed only after the collection that finds them dead.
    globalThis.gc();
    globalThis.gc();
    const { heapUsed, external } = process.memoryUsage();
    return heapUsed + external;
  },
};

process.on('message', ({ id, name, argument }) => process.send({ id, result: commands[name](argument) }));
// No agent outlives the test that started it, however that ends.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
