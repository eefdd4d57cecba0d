// The two ways from the API server to an agent, and when to try the other.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../util/errors.ts';

const WAYS = ['pod proxy', 'port-forward'] as const;
export type Way = (typeof WAYS)[number];

/** A firewall makes the proxy hang, not fail. The other way starts after this long, and the first one goes on. */
const HEAD_START_MS = 2000;

/** The agent itself has answered, so the other way would only bring the same. */
const isFromAgent = (error: unknown): boolean =>
  /^HTTP 40[14]|wants a token|could not find the requested resource|is not JSON/.test(messageOf(error));

/** The first answer by either way. The attempt that is still running is then stopped. */
export async function askEitherWay(
  first: Way,
  signal: AbortSignal,
  ask: Record<Way, (stop: AbortSignal) => Promise<unknown>>,
): Promise<{ way: Way; answer: unknown }> {
  signal.throwIfAborted();
  const done = new AbortController();
  const stop = (): void => done.abort();
  const failures = new Map<Way, unknown>();

  const attempt = async (way: Way): Promise<{ way: Way; answer: unknown }> => {
    done.signal.throwIfAborted();
    try {
      const answer = await ask[way](done.signal);
      stop();
      return { way, answer };
    } catch (error) {
      failures.set(way, error);
      if (isFromAgent(error)) stop();
      throw error;
    }
  };

  signal.addEventListener('abort', stop);
  const leading = attempt(first);
  const following = Promise.race([leading, sleep(HEAD_START_MS, undefined, { signal: done.signal })])
    .catch(() => {})
    .then(() => attempt(first === 'pod proxy' ? 'port-forward' : 'pod proxy'));
  try {
    return await Promise.any([leading, following]);
  } catch (error) {
    signal.throwIfAborted();
    const refusal = [...failures.values()].find(isFromAgent);
    const reasons = WAYS.map((way) => `${way}: ${messageOf(failures.get(way))}`);
    throw new Error(refusal ? messageOf(refusal) : reasons.join('; '), { cause: error });
  } finally {
    signal.removeEventListener('abort', stop);
    stop();
  }
}
