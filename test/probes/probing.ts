import { createSecureContext } from 'node:tls';
import { runProbe as run, type ProbeTarget } from '../../src/engine/run-probe.ts';
import { familyOf, type Endpoint } from '../../src/model/address.ts';
import type { Outcome, Probe } from '../../src/model/check.ts';
import type { Protocol } from '../../src/model/terms.ts';
import type { ProbeContext } from '../../src/net/context.ts';
import { REGISTRY } from '../../src/registry.ts';

export const contextWith = (changes: Partial<ProbeContext> = {}): ProbeContext => ({
  connectTimeout: 20_000,
  replyTimeout: 20_000,
  httpTimeout: 20_000,
  credentials: {
    serverName: 'kubernetes.default.svc',
    secureContext: () => createSecureContext(),
    token: () => undefined,
  },
  pinger: undefined,
  // No test may ask the machine's resolver.
  nameSettings: () => ({ nameservers: [{ address: '127.0.0.1', port: 4 }], search: [], ndots: 1, hosts: '' }),
  mtuFor: () => undefined,
  ...changes,
});

/** For a test that waits for silence. */
export const IMPATIENT = { replyTimeout: 400, httpTimeout: 400 };

export const targetAt = ({ address, port }: Endpoint, protocol: Protocol, probe: Probe): ProbeTarget => ({
  address,
  port,
  protocol,
  probe,
  family: familyOf(address),
});

/** A busy test machine stalls too. As the agent would, take another sample then. */
export async function unstalled(sample: () => Promise<Outcome>): Promise<Outcome> {
  for (let tries = 1; ; tries++) {
    const outcome = await sample();
    if (outcome.ok || outcome.discard !== 'stall' || tries === 10) return outcome;
  }
}

/** Sends it as a path that has its kind of probe would. */
export function runProbe(target: ProbeTarget, context: ProbeContext): Promise<Outcome> {
  const { kind } = target.probe;
  const isOwnPath = kind !== 'dns' && REGISTRY.path(kind);
  return run(
    { definition: REGISTRY.path(isOwnPath ? kind : kind === 'readyz' ? 'api_endpoint' : 'custom'), ...target },
    context,
  );
}

export const probe = (target: ProbeTarget, changes?: Partial<ProbeContext>): Promise<Outcome> =>
  unstalled(() => runProbe(target, contextWith(changes)));

export const blockEventLoop = (ms: number): void =>
  void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

export const FUZZ = { numRuns: Number(process.env.FUZZ_RUNS ?? 200), seed: Number(process.env.FUZZ_SEED ?? 1) };

/** A xorshift generator, for loss that is the same in every run. */
export function seededRandom(seed: number): () => number {
  let state = Math.imul(seed, 0x9e3779b1) || 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}
