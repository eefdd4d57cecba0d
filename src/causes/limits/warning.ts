// What the warnings about a node's limits share. The host agent has already decided that each shortage lasts.
import type { Evidence } from '../../engine/evidence.ts';
import { onNode, type Cause, type Explanation } from '../../engine/explain/cause.ts';
import { command, onHost, type Step } from '../../engine/explain/commands.ts';
import { percent } from '../../engine/explain/words.ts';
import type { Resource, Usage } from '../../model/shortage.ts';
import type { Group } from '../../util/groups.ts';
import { withCommas } from '../../util/text.ts';

type Words = Pick<Explanation, 'summary' | 'evidence' | 'next' | 'severity'>;

const shareOf = ({ used, limit }: Usage): number => (limit > 0 ? used / limit : 0);

/** The gravest first. */
export const shortagesOf = ({ readings }: Evidence, resources: Resource[]): Usage[] =>
  (readings?.shortages ?? [])
    .filter(({ resource }) => resources.includes(resource))
    .sort((a, b) => (b.refused?.count ?? 0) - (a.refused?.count ?? 0) || shareOf(b) - shareOf(a));

/** The fields of a cause that warns of these resources. */
export function warningOf(
  warnsOf: Resource[],
  describe: (shortages: Group<Usage>, node: string) => Words,
): Omit<Cause, 'name' | 'layer'> {
  return {
    warnsOf,
    breaks: undefined,
    traceSymptoms: [],
    explain: () => undefined,
    withoutProbes(evidence) {
      const [gravest, ...others] = shortagesOf(evidence, warnsOf);
      const { node } = evidence.inventory;
      return gravest && { ...onNode(node), severity: 'warning', ...describe([gravest, ...others], node) };
    },
  };
}

/** `900 of 1,000 entries (90%)`. */
export const figure = (usage: Usage, things: string): string =>
  `${withCommas(usage.used)} of ${withCommas(usage.limit)} ${things} (${percent(shareOf(usage))})`;

/** `12 packets in 30 s`. */
export const lately = ({ count, seconds }: NonNullable<Usage['refused']>, thing: string): string =>
  `${withCommas(count)} ${thing}${count === 1 ? '' : 's'} in ${seconds} s`;

export const showAllowances = (node: string, device: string): Step =>
  onHost(node, `${command`ethtool -S ${device}`} | grep allowance`);
