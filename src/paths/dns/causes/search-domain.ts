// The part of dns_wrong_answer that is about the search list.
import type { Evidence, Observed } from '../../../engine/evidence.ts';
import { subjectOf, type Explanation } from '../../../engine/explain/cause.ts';
import { command, onHost } from '../../../engine/explain/commands.ts';
import { dig } from '../../../engine/explain/retest.ts';
import { contrast, placeName } from '../../../engine/explain/words.ts';
import type { Fault } from '../../../engine/fault.ts';
import { apiName } from '../checks.ts';
import { isClusterDns } from '../observations.ts';

/** By then every peer has tried its own search list, and said how that went. */
const HOLD_MS = 18_000;
const OPENING = 'The search domain';

export const isAboutSearchDomain = (summary: string): boolean => summary.includes(OPENING);

/** glibc and Go go on to the next search domain after an empty answer or an error, and musl gives up. */
const stopsOnlyMusl = ({ failure }: Observed): boolean => failure?.reason === 'dns_rcode';

function harmOf(check: Observed): string {
  const { reason, details } = check.failure ?? {};
  if (reason === 'wrong_answer') return 'answers for any name, so outside names and full Service names get its address';
  if (!stopsOnlyMusl(check))
    return 'gets no answer in time, so lookups of outside names and full Service names stall or fail';
  const answer = details?.rcode === 'NOERROR' ? 'an empty answer' : (details?.rcode ?? 'an error');
  return `gives ${answer} in place of NXDOMAIN, so programs with musl, as on Alpine, cannot resolve outside names and full Service names`;
}

export function explainSearchDomain(fault: Fault, evidence: Evidence): Explanation | undefined {
  const [check] = fault.failing;
  const domain = check.failure?.details?.searchDomain;
  if (!domain) return undefined;
  const { node, dns } = evidence.inventory;
  const place = subjectOf(fault, evidence);
  const name = apiName(evidence.inventory);
  return {
    ...place,
    holdMs: HOLD_MS,
    // Where it has always been so, there may be no such program. A finding that was critical before a restart stays so.
    ...(stopsOnlyMusl(check) && check.neverPassed && { severity: 'warning', escalateAfterMs: Infinity }),
    summary: `${OPENING} ${domain} of the pods on ${placeName(place)} ${fault.partial ? 'often ' : ''}${harmOf(check)}. Names that end in a dot are spared.`,
    evidence: [
      `Pods on ${node} try a name with fewer than ${dns.ndots} dots under each of these first: ${dns.search?.join(' ')}`,
      ...contrast(fault, evidence, (other) => isClusterDns(other) && other.variant === check.variant),
    ],
    next: [
      { ...dig(check, `${name}${domain}.`, 'A'), why: 'it must give NXDOMAIN' },
      onHost(node, command`grep search /etc/resolv.conf`, "the kubelet adds the node's search domains to its pods'"),
    ],
  };
}
