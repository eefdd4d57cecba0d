import { familyName, hostPort } from '../model/address.ts';
import { groupBy } from '../util/groups.ts';
import type { Observation } from '../model/observation.ts';
import { shellWord } from '../util/text.ts';
import type { Evidence } from './evidence.ts';
import { isDown } from './select.ts';
import { tally } from './statistics.ts';

const MOST_LINES = 2;

export const percent = (share: number): string => `${Math.round(share * 100)}%`;

export const addressOf = (o: Observation): string => (o.port ? hostPort(o) : o.address);

/** One line of evidence for each target, up to a few. */
export function measurements(observations: Observation[]): string[] {
  const targets = groupBy(observations, (o) => `${o.variant}|${o.path}|${o.target}|${o.family}`);
  const lines = targets.slice(0, MOST_LINES).flatMap((checks) => {
    const sample = checks.find(isDown) ?? checks.find(({ lost }) => lost > 0) ?? checks[0];
    if (!sample) return [];
    const protocols = (isDown(sample) ? checks.filter(isDown) : checks).map(({ protocol }) => protocol).join('+');
    const place = sample.target.includes(sample.address) ? '' : ` (${sample.address})`;
    return [
      `${sample.path} ${sample.target}${place}, ${protocols} from ${sample.variant}: ${resultOf(sample, checks)}`,
    ];
  });
  const more = targets.length - MOST_LINES;
  return more > 0 ? [...lines.slice(0, -1), `${lines.at(-1)}; ${more} more alike`] : lines;
}

function resultOf(sample: Observation, checks: Observation[]): string {
  if (isDown(sample)) return `the last ${sample.streak} failed: ${sample.message}`;
  const { tried, lost } = tally(checks);
  if (lost > 0) return `${lost} of ${tried} failed: ${sample.message}`;
  return tried > 0 ? `${tried} of ${tried} passed` : 'passed';
}

/** ` over IPv6` in a dual-stack cluster; nothing where there is no other family. */
export function overFamily({ observations }: Evidence, family: Observation['family']): string {
  return observations.some((o) => o.family !== family) ? ` over ${familyName(family)}` : '';
}

/** A command to paste. Whatever is interpolated becomes one quoted word. */
export function command(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return parts.reduce((text, part, index) => text + shellWord(String(values[index - 1] ?? '')) + part);
}

/** Runs `line` on a node. It is quoted as a whole, since ssh hands it to a second shell. */
export function onNode(node: string, line: string, why?: string): string {
  const quoted = /^[\w@%+=:,./ -]+$/.test(line) ? line : `'${line.replaceAll("'", `'\\''`)}'`;
  return `ssh ${shellWord(node)} ${quoted}${why ? `  # ${why}` : ''}`;
}

export const podsOn = (node: string): string =>
  command`kubectl get pods -A -o wide --field-selector spec.nodeName=${node}`;
export const describeNode = (node: string): string => command`kubectl describe node ${node}`;
export const dnsPods = ({ settings }: Evidence): string =>
  command`kubectl -n ${settings.dnsNamespace} get pods -o wide -l ${settings.dnsSelector}`;
export const iptablesFor = ({ family }: Pick<Observation, 'family'>): string =>
  family === 'ipv6' ? 'ip6tables' : 'iptables';
