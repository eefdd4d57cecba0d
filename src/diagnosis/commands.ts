// Commands for an operator to paste.
import type { Observation } from '../model/observation.ts';
import { shellWord } from '../util/text.ts';
import { platformIn, type Evidence } from './evidence.ts';

/** Whatever is interpolated becomes one quoted word. */
export function command(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return parts.reduce((text, part, index) => text + shellWord(String(values[index - 1] ?? '')) + part);
}

/** Runs `line` on a node. It is quoted as a whole, since ssh hands it to a second shell. */
export function ssh(node: string, line: string, why?: string): string {
  const quoted = /^[\w@%+=:,./ -]+$/.test(line) ? line : `'${line.replaceAll("'", `'\\''`)}'`;
  return `ssh ${shellWord(node)} ${quoted}${why ? `  # ${why}` : ''}`;
}

/** Talos has no ssh and no shell, so there a command runs in a pod on the node's network. */
export function forPlatform(line: string, evidence: Evidence): string {
  if (platformIn(evidence).distribution !== 'talos') return line;
  const [, node, rest = ''] = /^ssh (\S+) (.*)$/.exec(line) ?? [];
  if (!node) return line;
  // A line that `ssh` left unquoted has no quote and no "#" in it.
  const script = rest.startsWith("'") ? rest : rest.replace(/^[^#]*[^# ]/, "'$&'");
  return `kubectl -n kube-system debug node/${node} -it --profile=sysadmin --image=nicolaka/netshoot -- sh -c ${script}`;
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
