// The platform and the blind spots in words, for the text and the pages alike.
import type { NotChecked } from '../model/not-checked.ts';
import type { Platform } from '../model/platform.ts';
import { APPLICATION } from '../paths/applications/index.ts';
import { distinct, groupBy } from '../util/groups.ts';
import { listOf } from '../util/text.ts';
import { safe } from './words.ts';

const KUBE_PROXY_MODES = ['iptables', 'ipvs', 'nftables'];

export function platformSentence({
  distribution,
  plugin,
  tunnel,
  bridge,
  proxy,
  dnsCache,
  dnsService,
}: Platform): string {
  const parts = [
    distribution,
    plugin ? `network plugin ${plugin}` : 'network plugin not recognised',
    bridge && 'pods on a bridge',
    tunnel && `${tunnel.kind} tunnel${tunnel.device ? ` ${tunnel.device}` : ''}${tunnel.missing ? ' (missing)' : ''}`,
    proxy && (KUBE_PROXY_MODES.includes(proxy) ? `kube-proxy in ${proxy} mode` : `Services by ${proxy}`),
    dnsService && `DNS Service ${dnsService}`,
    dnsCache && `DNS on the node at ${dnsCache}`,
  ];
  return safe(`Platform: ${parts.filter(Boolean).join(', ')}.`);
}

/** As `node_ip udp v4 v6 from host and pod`. */
function whatOf(lines: NotChecked[]): string {
  const all = (part: (line: NotChecked) => string): string[] => distinct(lines.map(part)).sort();
  const protocols = all(({ protocol }) => protocol).filter((protocol) => protocol !== 'any');
  const words = [
    ...protocols,
    ...all(({ family }) => family.slice(2)),
    'from',
    all(({ variant }) => variant).join(' and '),
  ];
  return words.join(' ');
}

/** Empty in a node's own report. */
function whereOf({ nodes = [], nodeCount = 0 }: NotChecked): string {
  if (nodes.length === 0) return '';
  const more = nodeCount - nodes.length;
  return `, on ${more > 0 ? `${nodes.join(', ')} and ${more} more` : listOf(nodes)}`;
}

/** The list of applications says the same, and stays short. */
export const isAboutOneApplication = ({ path, reason }: NotChecked): boolean =>
  path === APPLICATION.name && reason === 'hop';

/** One entry for each reason. Paths that are alike in all else share their words. */
export function blindSpots(lines: NotChecked[] = []): { what: string; why: string }[] {
  const general = lines.filter((line) => !isAboutOneApplication(line));
  return groupBy(general, ({ message }) => message).map((group) => {
    const paths = groupBy(group, (line) => line.path + whereOf(line)).map((alike) => ({
      path: alike[0].path,
      ways: whatOf(alike) + whereOf(alike[0]),
    }));
    const parts = groupBy(paths, ({ ways }) => ways).map(
      (alike) => `${alike.map(({ path }) => path).join(', ')}: ${alike[0].ways}`,
    );
    return { what: safe(parts.join('; ')), why: safe(group[0].message) };
  });
}
