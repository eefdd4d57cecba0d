import { runProbe, type ProbeTarget } from '../../../src/engine/run-probe.ts';
import type { ProbeContext } from '../../../src/net/context.ts';
import { heartbeatSender } from '../../../src/net/heartbeat.ts';
import { openPinger } from '../../../src/net/icmp.ts';
import { PORTS } from './addresses.ts';
import type { RealAgent } from './agents.ts';
import { every } from './processes.ts';
import { REGISTRY } from '../../../src/registry.ts';

/** How often one calm peer sends each. */
const EVERY_MS = { heartbeat: 4250, tcp: 25_000, udp: 75_000, mtu: 80_000, icmp: 100_000 };
const SWEEP_MS = 5000;
/** Both agents of 8 nodes. */
const PROBERS = 16;

/** Sends each agent the probes that its stand-in peers would, each peer at its own offset, until the result is called. */
export function visit(agents: RealAgent[]): () => void {
  const pinger = openPinger();
  if (typeof pinger === 'string') throw new Error(`ICMP is unavailable: ${pinger}`);
  const context = { connectTimeout: 900, replyTimeout: 1000, pinger, mtuFor: () => 1500 } as unknown as ProbeContext;

  const sendHeartbeat = heartbeatSender();
  const stops = agents.flatMap(({ address, node, variant, installation }) => {
    const expect = { node, variant };
    const send = (protocol: ProbeTarget['protocol'], probe: ProbeTarget['probe']): Promise<unknown> =>
      runProbe(
        {
          definition: REGISTRY.path(probe.kind === 'mtu' ? 'mtu' : 'pod'),
          address,
          port: PORTS.echo,
          family: 'ipv4',
          protocol,
          probe,
        },
        context,
      );
    const beat = (): void => sendHeartbeat({ address, port: PORTS.echo }, () => undefined);
    const peer = (): (() => void)[] => [
      every(EVERY_MS.heartbeat, beat),
      every(EVERY_MS.tcp, () => void send('tcp', { kind: 'echo', expect })),
      every(EVERY_MS.udp, () => void send('udp', { kind: 'echo', expect })),
      every(EVERY_MS.mtu, () => void send('udp', { kind: 'mtu', expect })),
      every(EVERY_MS.icmp, () => void send('icmp', { kind: 'icmp' })),
    ];
    const realProbers = agents.filter((other) => other.peers().includes(node)).length;
    // On average an agent is swept as often as it sweeps.
    const sweeps = Math.min(5, Math.max(1, (installation.size - 9) / 20));
    return [
      ...Array.from({ length: PROBERS - realProbers }, peer).flat(),
      every(SWEEP_MS / sweeps, beat),
      every(EVERY_MS.tcp / sweeps, () => void send('tcp', { kind: 'echo', expect })),
    ];
  });
  return () => {
    for (const stop of stops) stop();
    pinger.close();
  };
}
