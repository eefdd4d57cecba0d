import { familyOf } from '../../../model/address.ts';
import type { Evidence } from '../../../engine/evidence.ts';
import { onNode, subjectOf, type Cause, type Subject } from '../../../engine/explain/cause.ts';
import { command, fromSource, onHost } from '../../../engine/explain/commands.ts';
import { hitsOnlyPods, isAt, nodesOf, type Fault } from '../../../engine/fault.ts';
import { isTcpEcho, streakOf } from '../../../engine/observations.ts';
import { contrast, interfaceTo, over, placeName } from '../../../engine/explain/words.ts';

/** IP and ICMP headers, which ping's size leaves out. */
const PING_HEADERS = { ipv4: 28, ipv6: 48 };

export default {
  name: 'mtu_black_hole',
  layer: 'node',
  breaks: 'large-packets',
  traceSymptoms: ['size'],
  explain(fault, evidence) {
    if (fault.symptom !== 'size') return undefined;
    const sizes = fault.failing.flatMap((check) => {
      const largest = check.failure?.details?.largestPacket;
      return largest === undefined ? [] : [{ check, largest }];
    });
    // A search that chance cut short finds too small a size, and never too large a one.
    const [measured] = sizes.sort((a, b) => b.largest - a.largest);
    if (!measured) return undefined;

    const { check, largest } = measured;
    const place = commonEnd(fault, evidence) ?? subjectOf(fault, evidence);
    const self = evidence.inventory.node;
    const device = interfaceTo(evidence, check.address);
    const ownMtu = device?.mtu ? `; ${device.name} on ${self} has MTU ${device.mtu}` : '';
    const way = place.subjectKind === 'link' ? 'on' : 'to or from';
    const ping = `ping -c 3 -w 5 -M do -s ${largest + 1 - PING_HEADERS[check.family]}`;
    // Its kubelet then gets no large answer from the API, and so hears of no new pod.
    const isHostHit = place.subjectKind === 'node' && !hitsOnlyPods(fault);
    const ownAddress = evidence.inventory.nodeAddresses.find((own) => familyOf(own) === check.family);
    const fromPeer =
      isHostHit && place.subject === self && check.node && ownAddress
        ? [onHost(check.node, `${ping} ${command`${ownAddress}`}`, 'the same, from the other end')]
        : [];
    return {
      ...place,
      outOfReach: isHostHit ? [place.subject] : [],
      summary: `Packets of more than ${largest} bytes vanish ${way} ${placeName(place)}${over(fault)}, while small ones pass.`,
      evidence: [
        `The largest IP packet that passes to ${check.target} is ${largest} bytes${ownMtu}`,
        ...contrast(
          fault,
          evidence,
          (other) => isTcpEcho(other) && other.address === check.address && other.variant === check.variant,
        ),
      ],
      next: [
        fromSource(check, `${ping} ${command`${check.address}`}`, 'one byte too many'),
        ...fromPeer,
        onHost(
          place.subjectKind === 'node' ? place.subject : self,
          'ip link show',
          "compare the MTUs with the network's",
        ),
      ],
    };
  },
} satisfies Cause;

/**
 * A peer that sends smaller packets gets through, and so seems to clear the node. Its black hole then looks like one on
 * each of its other links.
 */
function commonEnd(fault: Fault, { observations }: Evidence): Subject | undefined {
  if (!isAt(fault, 'link')) return undefined;
  const links = observations
    .filter((check) => streakOf(check).some(({ reason }) => reason === 'too_big'))
    .map(({ source, node }) => [source, node]);
  const ends = nodesOf(fault);
  const leadsElsewhere = (link: (string | undefined)[]): boolean => link.some((node) => node && !ends.includes(node));
  const [end, other] = ends.filter((node) => links.some((link) => link.includes(node) && leadsElsewhere(link)));
  return end && !other ? onNode(end) : undefined;
}
