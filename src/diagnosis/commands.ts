// Commands for an operator to paste.
import type { Observation } from '../model/observation.ts';
import { shellWord } from '../util/text.ts';
import type { Evidence } from './evidence.ts';

/** Whatever is interpolated becomes one quoted word. */
export function command(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return parts.reduce((text, part, index) => text + shellWord(String(values[index - 1] ?? '')) + part);
}

/** Runs `line` on a node. It is quoted as a whole, since ssh hands it to a second shell. */
export function ssh(node: string, line: string, why?: string): string {
  const quoted = /^[\w@%+=:,./ -]+$/.test(line) ? line : `'${line.replaceAll("'", `'\\''`)}'`;
  return `ssh ${shellWord(node)} ${quoted}${why ? `  # ${why}` : ''}`;
}

export const podsOn = (node: string): string =>
  command`kubectl get pods -A -o wide --field-selector spec.nodeName=${node}`;

export const describeNode = (node: string): string => command`kubectl describe node ${node}`;

export const iptablesFor = ({ family }: Observation): string => (family === 'ipv6' ? 'ip6tables' : 'iptables');

export function dig({ inventory }: Evidence, { path, target, address, port, protocol }: Observation): string {
  const name =
    path === 'dns'
      ? target.slice(0, target.lastIndexOf('@'))
      : `kubernetes.default.svc.${inventory.dns.clusterDomain}.`;
  return command`dig ${`@${address}`} -p ${port} ${name}` + (protocol === 'tcp' ? ' +tcp' : '');
}
