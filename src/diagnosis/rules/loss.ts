import { isTroubled, type Observation } from '../../model/observation.ts';
import { FAMILIES } from '../../model/terms.ts';
import { assignBlame, byPeer, nameOf, ownNode, symptomsOf, WHOLE_CLUSTER } from '../blame.ts';
import { PARTIAL_HOLD_MS, type Evidence, type Rule, type Verdict } from '../evidence.ts';
import { interfaceErrorLines } from '../fact-words.ts';
import { on } from '../peers.ts';
import { crossesPodNetwork, isDown, isEcho, wasLost } from '../select.ts';
import { isLossy, lately, losesMore, lossRate, tally } from '../statistics.ts';
import { command, measurements, onNode, overFamily, percent } from '../words.ts';

/** The peers that lose clearly more than the rest; all of them, when they all lose alike; else none. */
function lossyPeers(peers: Map<string, Observation[]>): string[] {
  const ranked = [...peers]
    .map(([node, checks]) => ({ node, checks, counts: tally(checks) }))
    .sort((a, b) => lossRate(b.counts) - lossRate(a.counts));
  for (let count = ranked.length - 1; count > 0; count--) {
    const [worst, rest] = [ranked.slice(0, count), tally(ranked.slice(count).flatMap(({ checks }) => checks))];
    const together = tally(worst.flatMap(({ checks }) => checks));
    const alike = worst.every(({ counts }) => isLossy(counts) && lossRate(counts) > lossRate(together) / 4);
    // When this node itself loses, a few lucky peers are likelier than several lossy ones.
    const standOut =
      count === 1 ||
      (lossRate(rest) < lossRate(together) / 8 && losesMore(together, lately(rest, together.firstLossAge)));
    if (alike && standOut && !isLossy(rest) && losesMore(together, rest)) return worst.map(({ node }) => node);
  }
  const all = tally([...peers.values()].flat());
  const sharing = ranked.filter(({ counts }) => counts.lost >= 2 && lossRate(counts) > lossRate(all) / 5);
  return isLossy(all) && sharing.length >= ranked.length - Math.floor(ranked.length / 8) ? [...peers.keys()] : [];
}

/** When most peers also find that they lose to everyone, it is nobody's own fault. */
function isEverywhere({ notes, inventory }: Evidence, peers: number): boolean {
  const alike = [...notes].filter(([node, { ownCause }]) => node !== inventory.node && ownCause === 'packet_loss');
  return peers === 1 || alike.length > peers / 2;
}

export const packetLoss: Rule = (evidence, open) =>
  FAMILIES.flatMap((family) => {
    const checks = open.filter((o) => isEcho(o) && o.family === family && !isDown(o) && (!isTroubled(o) || wasLost(o)));
    const peers = byPeer(evidence, checks);
    const bad = lossyPeers(peers);
    const good = [...peers.keys()].filter((node) => !bad.includes(node));

    return assignBlame(evidence, bad, good, () =>
      isEverywhere(evidence, peers.size) ? WHOLE_CLUSTER : ownNode(evidence),
    ).map((blame): Verdict => {
      const own = on(blame.peers, checks);
      const losing = own.filter(({ lost }) => lost > 0);
      const podsOnly = losing.every(crossesPodNetwork) && own.some((o) => !crossesPodNetwork(o));
      const counts = tally(podsOnly ? own.filter(crossesPodNetwork) : own);
      const rest = tally(on(good, checks));
      const address = losing[0]?.address ?? '';
      const self = evidence.inventory.node;
      return {
        cause: 'packet_loss',
        subject: blame.subject,
        subjectKind: blame.subjectKind,
        severity: 'critical',
        holdMs: PARTIAL_HOLD_MS,
        explains: symptomsOf(evidence, blame, family),
        summary: `About ${percent(lossRate(counts))} of round trips to or from ${nameOf(blame)} are lost${overFamily(evidence, family)}${podsOnly ? ', on the pod network only' : ''}.`,
        evidence: [
          `${counts.lost} of ${counts.tried} echoes from ${self} failed${good.length > 0 ? `, against ${rest.lost} of ${rest.tried} to other nodes` : ', spread over its peers'}`,
          ...measurements(losing),
          ...interfaceErrorLines(evidence, address),
        ],
        next: [
          onNode(blame.subjectKind === 'node' ? blame.subject : self, 'ip -s link show', 'errors and drops'),
          onNode(self, command`mtr -n -r -c 100 ${address}`, 'the hop that loses'),
        ],
      };
    });
  });
