import { subjectOf, type Cause } from '../cause.ts';
import { command, ssh } from '../commands.ts';
import { isTcpEcho } from '../observations.ts';
import { contrast, interfaceTo, over, placeName } from '../words.ts';

/** IP and ICMP headers, which ping's size leaves out. */
const PING_HEADERS = { ipv4: 28, ipv6: 48 };

export default {
  name: 'mtu_black_hole',
  layer: 'node',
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
    const place = subjectOf(fault, evidence);
    const self = evidence.inventory.node;
    const device = interfaceTo(evidence, check.address);
    const ownMtu = device?.mtu ? `; ${device.name} on ${self} has MTU ${device.mtu}` : '';
    const way = place.subjectKind === 'link' ? 'on' : 'to or from';
    return {
      ...place,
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
        ssh(
          self,
          command`ping -c 3 -M do -s ${largest + 1 - PING_HEADERS[check.family]} ${check.address}`,
          'one byte too many',
        ),
        ssh(place.subjectKind === 'node' ? place.subject : self, 'ip link show', "compare the MTUs with the network's"),
      ],
    };
  },
} satisfies Cause;
