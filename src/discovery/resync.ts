import { jittered } from './context.ts';

const FIRST_GAP_MS = 10_000;
const MOST_GAP_MS = 120_000;

/** Acts soon after a request, and then ever more rarely while requests go on, since all agents may be making them. */
export function resyncWithBackoff(stretch: () => number, act: () => void): { request(): void; stop(): void } {
  let timer: NodeJS.Timeout | undefined;
  let notBefore = -Infinity;
  let gapMs = FIRST_GAP_MS;
  return {
    request() {
      const overdue = performance.now() - notBefore;
      if (timer || overdue < 0) return;
      gapMs = overdue > gapMs ? FIRST_GAP_MS : Math.min(gapMs * 2, MOST_GAP_MS);
      timer = setTimeout(
        () => {
          timer = undefined;
          notBefore = performance.now() + jittered(gapMs * stretch());
          act();
        },
        Math.random() * (1000 + 5000 * (stretch() - 1)),
      );
    },
    stop: () => clearTimeout(timer),
  };
}
