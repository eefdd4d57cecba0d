import type { DnsProbe, EchoProbe, Outcome, ProbeAddress } from '../model/check.ts';
import type { ProbeContext } from './context.ts';
import { probeDnsTcp, probeDnsUdp } from './dns.ts';
import { probeEchoTcp, probeEchoUdp } from './echo.ts';
import { failure } from './failure.ts';
import { probeConnect } from './tcp.ts';

/** The probes that several paths send. */
export type CommonProbe = { kind: 'connect' } | { kind: 'icmp' } | EchoProbe | DnsProbe;

export function probeCommon(to: ProbeAddress, probe: CommonProbe, context: ProbeContext): Promise<Outcome> | Outcome {
  switch (probe.kind) {
    case 'connect':
      return probeConnect(to, context);
    case 'echo':
      return (to.protocol === 'udp' ? probeEchoUdp : probeEchoTcp)(to, probe, context);
    case 'dns':
      return (to.protocol === 'udp' ? probeDnsUdp : probeDnsTcp)(to, probe, context);
    case 'icmp':
      return (
        context.pinger?.ping(to.address, context.replyTimeout) ?? failure('other', 'ICMP is unavailable in this agent')
      );
  }
}
