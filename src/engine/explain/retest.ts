// Steps that send what a check sends, from where the check sends it.
import { isIP } from 'node:net';
import type { Evidence, Observed } from '../evidence.ts';
import { isLimitedTo, type Fault } from '../fault.ts';
import { command, fromSource, needing, type Step } from './commands.ts';

/** With the tool that speaks the check's protocol. */
export function retest(check: Observed, evidence: Evidence, why?: string): Step {
  const step = check.definition.retest?.(check, evidence) ?? stepFor(check);
  const withReasons = { ...step, why: [why, step.why].filter(Boolean).join('; ') || undefined };
  return isIP(check.address) ? withReasons : needing('resolver', withReasons);
}

function stepFor(check: Observed): Step {
  const { protocol, address } = check;
  if (protocol === 'icmp') return fromSource(check, `ping${familyFlag(check)} ${command`-c 3 -w 5 ${address}`}`);
  // The responder ignores a datagram that is no echo, so only the way to it can be tested.
  return protocol === 'udp' ? fromSource(check, command`mtr -nr -c 3 -u ${address}`) : connect(check);
}

/** A name may have addresses in both families. */
export const familyFlag = ({ address, family }: Observed): string => {
  if (isIP(address)) return '';
  return family === 'ipv6' ? ' -6' : ' -4';
};

export function connect(check: Observed, timeoutMs = 2000): Step {
  const rest = command`-w ${Math.ceil(timeoutMs / 1000)} ${check.address} ${check.port}`;
  return fromSource(check, `nc${familyFlag(check)} -vz ${rest}`);
}

export function dig(check: Observed, name: string, type: string): Step {
  const { address, port, protocol } = check;
  const words = [
    command`dig ${`@${address}`}`,
    port !== 53 && `-p ${port}`,
    command`${name}`,
    type !== 'A' && command`${type}`,
    protocol === 'tcp' && '+tcp',
  ];
  return fromSource(check, words.filter(Boolean).join(' '));
}

/** mtr prints at its end. The first hops of traceroute would be gone before kubectl has attached. */
export function traceRoute(fault: Fault, check: Observed, why: string): Step {
  const rounds = fault.symptom === 'down' ? '-c 3' : '-c 50 -i 0.2';
  return fromSource(check, `mtr -nr ${rounds}${traceProtocol(fault, check)} ${command`${check.address}`}`, why);
}

function traceProtocol(fault: Fault, { protocol, port }: Observed): string {
  if (isLimitedTo(fault, 'udp')) return ' -u';
  // TCP would send a lost SYN again, and so hide the loss.
  if (fault.symptom === 'loss' && !isLimitedTo(fault, 'tcp')) return '';
  return protocol === 'udp' || protocol === 'icmp' ? '' : ` -T -P ${port}`;
}
