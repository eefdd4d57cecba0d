// Failing is not leaving: the membership keeps an agent that went silent before it vanished.
import type { Observed } from '../engine/evidence.ts';
import { isSilence, isTcpEcho, streakOf } from '../engine/observations.ts';
import { FAMILIES } from '../model/terms.ts';
import { familyBit, nameCode } from '../peers/note.ts';
import type { Prober } from './prober.ts';

const isGoingSilent = (check: Observed): boolean =>
  isTcpEcho(check) && streakOf(check).length > 1 && isSilence(check.failure?.reason);

/** The instances that are silent, by the probes of this node's agents. */
export function silentAgents({ inventory, results, peerInbox }: Prober, observations: Observed[]): Set<string> {
  const silent = observations.filter(isGoingSilent);
  const keys = new Set(silent.map(({ key }) => key));
  const seen =
    keys.size === 0
      ? []
      : [...results.series.values()]
          .filter(({ check }) => keys.has(results.keyOf(check)))
          .flatMap(({ check }) => check.instance ?? []);

  // A new agent cannot know by itself whether one that seems to be coming or going has been silent.
  const unsettled = inventory.agents.filter(
    ({ node, ready, terminating }) => node !== inventory.node && (terminating || !ready),
  );
  const notes = unsettled.length > 0 ? peerInbox.peerNotes(inventory.node) : [];
  const isCutOff = (node: string): boolean =>
    FAMILIES.some((family) => {
      const saying = (result: 'works' | 'fails'): Set<string> =>
        new Set(
          notes
            .filter(({ note }) =>
              note.reach.some((entry) => entry.target === nameCode(node) && entry[result] & familyBit(family)),
            )
            .map((heard) => heard.node),
        );
      return saying('fails').size > 1 && saying('works').size === 0;
    });
  const known = unsettled.filter(
    ({ node, addresses }) => silent.some(({ address }) => addresses.includes(address)) || isCutOff(node),
  );
  return new Set([...seen, ...known.map(({ instance }) => instance)]);
}
