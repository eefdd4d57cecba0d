import type { Observation } from '../../model/observation.ts';
import { FAMILIES } from '../../model/terms.ts';
import { assignBlame, hearsay, nameOf, ownOrCluster, symptomsOf } from '../blame.ts';
import { HEARSAY_HOLD_MS, type Reservation, type Rule, type Verdict } from '../evidence.ts';
import { interfaceTo } from '../fact-words.ts';
import { on, splitPeers } from '../peers.ts';
import { isDown, isEcho, workedSince } from '../select.ts';
import { command, measurements, onNode, overFamily } from '../words.ts';

/** IP and ICMP headers, which ping's size leaves out. */
const PING_HEADERS = { ipv4: 28, ipv6: 48 };

const isTooBig = (o: Observation): boolean => o.reason === 'too_big' && o.state !== 'up';
/** A certificate, or a web page, needs full-size packets too. */
const needsLargePackets = (o: Observation): boolean =>
  o.path === 'mtu' || o.protocol === 'https' || o.protocol === 'http';

/** Small against large. */
export const mtuBlackHole: Rule = (evidence, open) =>
  FAMILIES.flatMap((family): (Verdict | Reservation)[] => {
    const checks = open.filter((o) => o.path === 'mtu' && o.family === family);
    // A peer is good only when every kind of check that fails elsewhere has passed to it.
    const kindOf = (o: Observation): string => `${o.variant}|${o.target.split('/')[0]}`;
    const kinds = new Set(checks.filter(isTooBig).map(kindOf));
    const comparable = checks.filter((o) => kinds.has(kindOf(o)) && (isTooBig(o) || !isDown(o)));
    const passes = (o: Observation, failing: Observation[]): boolean =>
      workedSince(o, failing) && !on([o.node ?? ''], comparable).some(isTooBig);
    const { bad, good, unsure, failing } = splitPeers(evidence, comparable, (o) => isDown(o) && isTooBig(o), passes);
    if (unsure) return [{ explains: needsLargePackets }];

    return assignBlame(evidence, bad, good, () => ownOrCluster(evidence, 'mtu', family)).map((blame): Verdict => {
      const own = on(blame.peers, failing).sort((a, b) => Number(b.detail) - Number(a.detail));
      const { address, detail, target } = own[0] as Observation;
      const largest = Number(detail);
      const link = interfaceTo(evidence, address);
      const follows = symptomsOf(evidence, blame, family);
      const self = evidence.inventory.node;
      return {
        cause: 'mtu_black_hole',
        subject: blame.subject,
        subjectKind: blame.subjectKind,
        severity: 'critical',
        holdMs: blame.here ? HEARSAY_HOLD_MS : undefined,
        explains: (o) => needsLargePackets(o) && follows(o),
        summary: `Packets of more than ${largest} bytes vanish to or from ${nameOf(blame)}${overFamily(evidence, family)}, while small ones pass.`,
        evidence: [
          `The largest IP packet that passes to ${target} is ${largest} bytes${link?.mtu ? `; ${link.name} on ${self} has MTU ${link.mtu}` : ''}`,
          ...measurements(own),
          ...measurements(open.filter((o) => isEcho(o) && o.address === address).slice(0, 1)),
          ...hearsay(evidence, blame, 'mtu', family),
        ],
        next: [
          onNode(
            self,
            command`ping -c 3 -M do -s ${largest + 1 - PING_HEADERS[family]} ${address}`,
            'one byte too many',
          ),
          onNode(
            blame.subjectKind === 'node' ? blame.subject : self,
            'ip link show',
            "compare the MTUs with the network's",
          ),
        ],
      };
    });
  });
