// Steps that send what a check sends, from where the check sends it.
import { isIP } from 'node:net';
import { familyOf } from '../../model/address.ts';
import type { Observation } from '../../model/observation.ts';
import { recordTypeOf } from '../../paths/dns/checks.ts';
import { listOf } from '../../util/text.ts';
import { command, fromSource, needing, type Step } from './commands.ts';
import type { Evidence } from '../evidence.ts';
import type { CustomCheckFacts } from '../../model/diagnosis-settings.ts';
import { isLimitedTo, type Fault } from '../fault.ts';
import { addressOf } from './words.ts';

const SAFE_METHODS = ['GET', 'HEAD', 'OPTIONS'];

/** With the tool that speaks the check's protocol. */
export function retest(check: Observation, evidence: Evidence, why?: string): Step {
  const step = stepFor(check, evidence);
  const reasons = [why, step.why].filter(Boolean).join('; ');
  return needing(needsOf(check), { ...step, why: reasons || undefined });
}

function needsOf({ path, address }: Observation): 'agent' | 'resolver' | undefined {
  if (path === 'service_hairpin') return 'agent';
  return isIP(address) ? undefined : 'resolver';
}

function stepFor(check: Observation, evidence: Evidence): Step {
  const { path, target, protocol, address } = check;
  const custom = path === 'custom' ? evidence.settings.custom.find(({ name }) => name === target) : undefined;
  if (path === 'dns' || path === 'dns_endpoint') return clusterLookup(check, evidence);
  // The only custom checks over UDP are lookups. Older recordings do not hold their question.
  if (path === 'custom' && protocol === 'udp') return dig(check, custom?.query ?? '.', custom?.recordType ?? 'NS');
  if (protocol === 'http' || protocol === 'https') return path === 'custom' ? request(check, custom) : reachApi(check);
  if (protocol === 'icmp') return fromSource(check, `ping${familyFlag(check)} ${command`-c 3 -w 5 ${address}`}`);
  // The responder ignores a datagram that is no echo, so only the way to it can be tested.
  if (protocol === 'udp') return fromSource(check, command`mtr -nr -c 3 -u ${address}`);
  return connect(check, custom?.timeout);
}

/** A name may have addresses in both families. */
const familyFlag = ({ address, family }: Observation): string => {
  if (isIP(address)) return '';
  return family === 'ipv6' ? ' -6' : ' -4';
};

export function connect(check: Observation, timeoutMs = 2000): Step {
  const rest = command`-w ${Math.ceil(timeoutMs / 1000)} ${check.address} ${check.port}`;
  return fromSource(check, `nc${familyFlag(check)} -vz ${rest}`);
}

export function dig(check: Observation, name: string, type: string): Step {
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

function clusterLookup(check: Observation, { inventory: { dns, api } }: Evidence): Step {
  const { path, target, family } = check;
  const name =
    path === 'dns' ? target.slice(0, target.lastIndexOf('@')) : `kubernetes.default.svc.${dns.clusterDomain}.`;
  return dig(check, name, recordTypeOf(api.vip ? familyOf(api.vip.address) : family));
}

export const readyzUrl = (check: Observation): string => `https://${addressOf(check)}/readyz`;

/** Needs no credentials. */
export const reachApi = (check: Observation): Step =>
  fromSource(check, command`curl -ksS -m 10 ${readyzUrl(check)}`, 'a 401 too means that it gets through');

function request(check: Observation, custom: CustomCheckFacts | undefined): Step {
  const { url = `${check.protocol}://${addressOf(check)}/`, method = 'GET', timeout = 10_000 } = custom ?? {};
  const { leftOut = [], readsBody } = custom ?? {};
  const words = [
    `curl${familyFlag(check)} -sS -m ${Math.ceil(timeout / 1000)}`,
    method === 'HEAD' && '-I',
    method !== 'HEAD' && (readsBody ? '-i' : '-D - -o /dev/null'),
    method !== 'HEAD' && method !== 'GET' && command`-X ${method}`,
    command`${url}`,
  ];
  const why = leftOut.length > 0 ? `add the check's ${listOf(leftOut, 8)}` : undefined;
  const step = fromSource(check, words.filter(Boolean).join(' '), why);
  return SAFE_METHODS.includes(method) ? step : { ...step, changes: `what a ${method} changes` };
}

/** mtr prints at its end. The first hops of traceroute would be gone before kubectl has attached. */
export function traceRoute(fault: Fault, check: Observation, why: string): Step {
  const rounds = fault.symptom === 'down' ? '-c 3' : '-c 50 -i 0.2';
  return fromSource(check, `mtr -nr ${rounds}${traceProtocol(fault, check)} ${command`${check.address}`}`, why);
}

function traceProtocol(fault: Fault, { protocol, port }: Observation): string {
  if (isLimitedTo(fault, 'udp')) return ' -u';
  // TCP would send a lost SYN again, and so hide the loss.
  if (fault.symptom === 'loss' && !isLimitedTo(fault, 'tcp')) return '';
  return protocol === 'udp' || protocol === 'icmp' ? '' : ` -T -P ${port}`;
}
